"""How well the aligner's models fit an utterance: is it speech, and how clear is each phone?"""

from dataclasses import dataclass

import numpy as np

from tdsv.kaldi.alignment import Alignment
from tdsv.speaker.mixtures import exp_below_peak

MIN_SPEECH_S = 0.15


@dataclass(frozen=True)
class Fit:
    speech_s: float
    phones: np.ndarray  # (phones,) the mean log posterior of the aligned states in each
    best_state: float  # per frame of speech, the log-likelihood of the best state

    def is_speech(self, lowest_fit: float) -> bool:
        return self.speech_s >= MIN_SPEECH_S and self.best_state >= lowest_fit


def measure_fit(loglikes: np.ndarray, alignment: Alignment, shift_s: float) -> Fit:
    """From the aligner's (frames, states) log-likelihoods."""
    speech, states = loglikes[alignment.is_speech], alignment.states[alignment.is_speech]
    aligned = speech[np.arange(len(speech)), states]
    best = exp_below_peak(speech, axis=1)
    log_posteriors = aligned - best - np.log(speech.sum(1))
    frames = alignment.phone_frames
    sums = np.add.reduceat(log_posteriors, np.cumsum(frames) - frames, dtype=np.float64)
    return Fit(float(len(speech) * shift_s), sums / frames, float(best.mean()))
