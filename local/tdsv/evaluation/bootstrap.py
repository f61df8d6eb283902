"""Intervals for error rates from a bootstrap over speakers.

Trials that share a speaker are not independent, so speakers are resampled, not trials. When a
resample holds the claimed speaker m times and the test speaker n times, their trial counts m n
times; a trial within one speaker counts m times.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from tdsv.evaluation.conditions import Condition
from tdsv.evaluation.metrics import crossing, error_curve

RESAMPLES = 1000
MIN_SPEAKERS = 5
_ROWS_AT_ONCE = 512
# A long curve is sampled where its resamples are read: densely around FR - FA = 0 and FA = 1%.
_GAPS = np.sinh(np.linspace(-7, 7, 81)[1:-1]) / np.sinh(7)
_FA_LEVELS = 0.01 * np.exp(np.sinh(np.linspace(-2, 2, 61)) / 2)
_SHORT_CURVE = 200


class ScoredTrials(NamedTuple):
    """Scores with the indices of their claimed and test speakers, each of shape (trials,)."""

    scores: np.ndarray
    claimed: np.ndarray
    speaker: np.ndarray


def draw_speakers(speakers: int, seed: int, resamples: int = RESAMPLES) -> np.ndarray:
    """How often each speaker is in each resample: (speakers, resamples)."""
    shares = np.ones(speakers) / speakers
    counts = np.random.default_rng(seed).multinomial(speakers, shares, resamples)
    return np.ascontiguousarray(counts.T, np.float32)


class Resampler:
    """The same resamples of a trial table's speakers, for any scores and any condition."""

    def __init__(self, trials: pd.DataFrame, seed: int) -> None:
        # A trial whose test speaker is unknown is drawn with its claimed speaker.
        tested = trials["speaker"].mask(trials["speaker"] == "", trials["model_speaker"])
        # Sorted, so that the draws do not depend on the order of the trials.
        codes, speakers = pd.factorize(pd.concat([trials["model_speaker"], tested]), sort=True)
        self._claimed, self._speaker = codes.reshape(2, -1)
        self._draws = draw_speakers(len(speakers), seed)

    def rates(
        self, scores: np.ndarray, condition: Condition
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """As `resampled_rates`; None with too few speakers."""
        if len(pd.unique(self._claimed[condition.targets])) < MIN_SPEAKERS:
            return None
        targets, nontargets = (
            ScoredTrials(scores[mask], self._claimed[mask], self._speaker[mask])
            for mask in (condition.targets, condition.nontargets)
        )
        return resampled_rates(targets, nontargets, self._draws)


def resampled_rates(
    targets: ScoredTrials, nontargets: ScoredTrials, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The EER, and FR at FA = 1%, of each resample that has both kinds of trial.

    Which ones those are does not depend on the scores, so two systems' results pair up.
    """
    curve = error_curve(targets.scores, nontargets.scores)
    thresholds = curve.thresholds
    if len(thresholds) > _SHORT_CURVE:
        after = np.searchsorted(curve.fr - curve.fa, _GAPS)
        kept = [[0, -1], after - 1, after, np.searchsorted(-curve.fa, -_FA_LEVELS)]
        thresholds = np.unique(thresholds[np.concatenate(kept)])
    missed = _counts_below(thresholds, targets, draws)
    refused = _counts_below(thresholds, nontargets, draws)
    usable = (missed[-1] > 0) & (refused[-1] > 0)
    missed, refused = missed[:, usable], refused[:, usable]
    fa, fr = (refused[-1] - refused) / refused[-1], missed / missed[-1]
    return crossing(fa, fr), np.where(fa <= 0.01, fr, 1).min(axis=0)


def interval(resampled: np.ndarray) -> np.ndarray:
    """The central 95% along the last axis: (2, ...)."""
    return np.percentile(resampled, [2.5, 97.5], axis=-1)


def _counts_below(thresholds: np.ndarray, trials: ScoredTrials, draws: np.ndarray) -> np.ndarray:
    """How many trials of each resample score below each threshold: (thresholds, resamples).

    Trials are first counted by score bin and pair of speakers; a resample w then holds w' C w
    trials of the bin whose counts are C.
    """
    speakers, resamples = draws.shape
    # An extra speaker, drawn once every time, is the partner in trials within one speaker.
    weights = np.vstack([draws, np.ones((1, resamples), np.float32)])
    partner = np.where(trials.claimed == trials.speaker, speakers, trials.speaker)
    row = np.searchsorted(thresholds, trials.scores, side="right") * speakers + trials.claimed
    pairs = sparse.csr_array(
        (np.ones(len(row), np.float32), (row, partner)),
        shape=(len(thresholds) * speakers, speakers + 1),
    )
    occupied = np.flatnonzero(np.diff(pairs.indptr))
    counts = np.zeros((len(thresholds), resamples))
    for start in range(0, len(occupied), _ROWS_AT_ONCE):
        rows = occupied[start : start + _ROWS_AT_ONCE]
        bins, claimed = np.divmod(rows, speakers)
        weighted = pairs[rows] @ weights
        weighted *= weights[claimed]
        present = np.unique(bins)
        counts[present] += (present[:, None] == bins).astype(np.float32) @ weighted
    return counts.cumsum(axis=0)
