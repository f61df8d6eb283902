"""Were the prompted words said? Measures of how well their alignment explains the audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.scoring.calibration import Calibration, lowest
from tdsv.speaker.likelihood import all_state_loglikes
from tdsv.speaker.mixtures import Mixtures, exp_below_peak, pieces

MIN_SPEECH_S = 0.15
# A frame holds speech, whatever the alignment says, when silence fits it this much worse.
SPEECH_MARGIN = 3.0
SHUFFLES = 6
SHUFFLED_PHONES = 40  # at a time, which keeps the cost linear


@dataclass(frozen=True)
class Words:
    """What the aligner's models make of an utterance and its prompt."""

    speech_s: float
    measures: np.ndarray  # see `word_measures`
    phones: np.ndarray  # see `phone_fit`
    fit: float  # per frame of speech, the log-likelihood of the best state

    def ratio(self, calibration: Calibration) -> float:
        return lowest(calibration.text, self.measures[None], self.speech_s).item()

    def is_speech(self, calibration: Calibration) -> bool:
        return self.speech_s >= MIN_SPEECH_S and self.fit >= calibration.lowest_fit


def stacked(words: Sequence[Words]) -> tuple[np.ndarray, np.ndarray]:
    """Several utterances' measures and seconds of speech."""
    return np.array([w.measures for w in words]), np.array([w.speech_s for w in words])


def frame_fit(aligner: Mixtures, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """log P(state | frame), (frames, states), and log p(frame | its best state), (frames,)."""
    loglikes = all_state_loglikes(aligner, features)
    terms = loglikes.copy()
    best = exp_below_peak(terms, axis=1)
    return loglikes - (best + np.log(terms.sum(1)))[:, None], best


def phone_fit(log_posteriors: np.ndarray, alignment: Alignment) -> np.ndarray:
    """The mean log posterior of the aligned states in each phone of the prompt, (phones,)."""
    aligned = log_posteriors[np.arange(len(log_posteriors)), alignment.states][alignment.is_speech]
    frames = alignment.phone_frames
    return np.add.reduceat(aligned, np.cumsum(frames) - frames, dtype=np.float64) / frames


@cache
def _orders(phones: int) -> np.ndarray:
    """The right order of so many phones, then fixed shuffles of it: (1 + SHUFFLES, phones)."""
    rng = np.random.default_rng(0)
    return np.array([np.arange(phones), *(rng.permutation(phones) for _ in range(SHUFFLES))])


def best_path_sums(table: np.ndarray, chains: np.ndarray) -> np.ndarray:
    """For each row of states in `chains`, the best sum of table[frame, state] along it."""
    before = np.zeros((table.shape[1], len(table) + 1))  # a state's sum over the first t frames
    np.cumsum(table.T, axis=1, out=before[:, 1:])
    best = np.full((len(chains), len(table) + 1), -np.inf)
    best[:, 0] = 0
    for sums in before[chains.T]:
        entered = np.maximum.accumulate(best - sums, axis=1)
        best[:, 0], best[:, 1:] = -np.inf, entered[:, :-1] + sums[:, 1:]
    return best[:, -1]


def order_margin(log_posteriors: np.ndarray, alignment: Alignment) -> float:
    """Per frame, how much better the prompt's phones fit in their order than shuffled.

    An accent or a channel lowers both alike, so this holds up where the plain fit does not.
    """
    speech = log_posteriors[alignment.is_speech]
    edges = np.append(0, alignment.phone_frames.cumsum())
    states, margin = alignment.speech_states.reshape(-1, STATES_PER_PHONE), 0.0
    for phones in pieces(len(states), SHUFFLED_PHONES):
        chains = states[phones][_orders(phones.stop - phones.start)].reshape(1 + SHUFFLES, -1)
        sums = best_path_sums(speech[edges[phones.start] : edges[phones.stop]], chains)
        margin += sums[0] - sums[1:].mean()
    return margin / len(speech)


def word_measures(log_posteriors: np.ndarray, alignment: Alignment) -> np.ndarray:
    """What calibration weighs into the text score."""
    aligned = log_posteriors[np.arange(len(log_posteriors)), alignment.states]
    silence = log_posteriors[:, :STATES_PER_PHONE].max(1)
    has_speech = alignment.is_speech | (log_posteriors.max(1) - silence > SPEECH_MARGIN)
    phones, lengths = phone_fit(log_posteriors, alignment), alignment.word_lengths
    words = np.add.reduceat(phones, np.cumsum(lengths) - lengths) / lengths
    return np.array(
        [
            aligned[has_speech].mean(),
            1 - alignment.is_speech.sum() / has_speech.sum(),  # speech beyond the prompt
            phones.mean(),  # falls when less is said, since a squeezed phone counts in full
            words.min(),
            order_margin(log_posteriors, alignment),
            (alignment.speech_frames > 1).mean(),  # missing phones are rushed through
            log_posteriors[has_speech, STATES_PER_PHONE:].mean(),  # what any state would get
        ]
    )


def hear_words(
    aligner: Mixtures, features: np.ndarray, alignment: Alignment, shift_s: float
) -> Words:
    log_posteriors, best = frame_fit(aligner, features)
    return Words(
        speech_s=float(alignment.is_speech.sum() * shift_s),
        measures=word_measures(log_posteriors, alignment),
        phones=phone_fit(log_posteriors, alignment),
        fit=float(best[alignment.is_speech].mean()),
    )
