"""The result of a forced alignment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdsv.kaldi.topology import STATES_PER_PHONE, state_of


@dataclass(frozen=True)
class Alignment:
    """A segment is one stay in one state; every phone, and every pause, has three."""

    transition_ids: np.ndarray  # (frames,)
    word_lengths: np.ndarray  # (words,) in phones

    @cached_property
    def states(self) -> np.ndarray:
        """(frames,)"""
        return state_of(self.transition_ids)

    @cached_property
    def segment_starts(self) -> np.ndarray:
        """(segments,) the first frame of each."""
        return np.flatnonzero(self.transition_ids % 2 == 0)

    @cached_property
    def segment_frames(self) -> np.ndarray:
        return np.append(self.segment_starts[1:], len(self.transition_ids)) - self.segment_starts

    @cached_property
    def segment_states(self) -> np.ndarray:
        return self.states[self.segment_starts]

    @cached_property
    def is_speech(self) -> np.ndarray:
        """(frames,)"""
        return self.states >= STATES_PER_PHONE

    @cached_property
    def speech_states(self) -> np.ndarray:
        """The state of each segment that is not silence."""
        return self.segment_states[self.segment_states >= STATES_PER_PHONE]

    @cached_property
    def speech_frames(self) -> np.ndarray:
        """The length of each segment that is not silence."""
        return self.segment_frames[self.segment_states >= STATES_PER_PHONE]

    @cached_property
    def phone_frames(self) -> np.ndarray:
        return self.speech_frames.reshape(-1, STATES_PER_PHONE).sum(1)

    @property
    def speech_phones(self) -> np.ndarray:
        return self.speech_states[::STATES_PER_PHONE] // STATES_PER_PHONE
