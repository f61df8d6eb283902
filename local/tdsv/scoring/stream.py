"""A stream: one kind of evidence about who is speaking. A fusion takes any number of them."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from tdsv.config.systems import StreamSpec
from tdsv.data.filters import quantile
from tdsv.data.transcript import Transcript
from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.sound import Excerpt, Sound
from tdsv.scoring.quality import measure_quality
from tdsv.scoring.rivals import Place, places


@dataclass(frozen=True)
class Heard:
    """An utterance aligned with a text. `sound` has its samples, and any front end's features."""

    sound: Sound
    excerpt: Excerpt  # the samples that were aligned
    transcript: Transcript
    alignment: Alignment
    spellings: Sequence[str]  # of the words on the alignment

    @cached_property
    def places(self) -> list[Place]:
        return places(self.transcript, self.alignment)

    @cached_property
    def levels_db(self) -> np.ndarray:
        """Of each aligned frame, against the loud ones."""
        samples, frames = self.excerpt.samples, len(self.alignment.states)
        starts = np.arange(frames) * len(samples) // frames
        power = np.convolve(np.add.reduceat(samples * samples, starts), np.ones(3))[1:-1] + 1e-20
        return 10 * np.log10(power / quantile(power, 0.95))

    @property
    def quality(self) -> np.ndarray:
        samples, rate = self.excerpt.noisy, self.sound.sample_rate
        return self.sound.once("quality", lambda: measure_quality(samples, rate))


@dataclass(frozen=True)
class Question:
    """Is this utterance by each of these enrolled speakers?"""

    heard: Heard
    claims: Sequence[str]
    excluded: frozenset[str] = frozenset()  # speakers to leave out of the cohort


class Stream[R](Protocol):
    """Subclass it, write `enroll` and `score`, and name the class in `streams/kinds.py`."""

    Settings: ClassVar[type[StreamSpec]]
    Record: ClassVar[Any]  # R: a NamedTuple of arrays, whose shapes are the same for all speakers
    settings: Any

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @abstractmethod
    def enroll(self, utterances: Sequence[Heard], earlier: R | None) -> R:
        """What is kept of a speaker, as if these utterances had come with the `earlier` ones."""

    @abstractmethod
    def score(self, questions: Sequence[Question], records: Mapping[str, R]) -> list[np.ndarray]:
        """For each question a score for each claim, or its terms as (claims, phones or states)."""

    def state_loglikes(self, heard: Heard, record: R | None) -> np.ndarray | None:
        """A stream that knows phones helps to check the words with this, (frames, states)."""
        return None

    def with_cohort(self, people: Mapping[str, Sequence[Heard]]) -> Self:
        """A stream that has a cohort gives a copy in which these people have joined it."""
        return self

    def fitted_without(self, speakers: Collection[str]) -> Self:
        """For calibration, a stream that learnt from these speakers gives a copy that has not."""
        return self

    def save(self, folder: Path) -> None:
        """Write what was trained, if anything was."""

    @classmethod
    def load(cls, settings: Any, folder: Path) -> Self:
        """Read what `save` wrote."""
        return cls(settings)
