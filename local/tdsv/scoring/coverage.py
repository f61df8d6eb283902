"""How the two sides' channels move an impostor's score, and which channels calibration covered.

Scores rise when enrolment and attempt are unusual in the same way, since that passes for a shared
voice. They fall when the two differ. Both stretch the high scores and leave the low ones alone, so
a score is measured from a pivot, as a multiple of the bar that the best impostors reach.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tdsv.scoring.quality import PROBLEMS

MIN_DEVIATION_DB = 0.7
RECORDED_SHRINKAGE, COVERED_SHRINKAGE = 0.3, 0.1
USUAL_DEVIATIONS = 1.0  # within so many, a measure tells of the voice and the words, not a channel
# Quantiles of impostors' scores. For the bar, trials on one channel count more, being fewer.
PIVOT_QUANTILE, BAR_QUANTILE, SHARED_WEIGHT, BAR_SMOOTHING = 0.9, 0.993, 3.0, 0.05
# Another voice alone can make two channels this likely.
USUAL_CHANCE_OF_ANOTHER = 0.3
# The measures miss some channels and overrate others, so only this share of what the regression
# finds for them counts.
CHANNEL_SHARE = 0.6
# Audio is familiar within this quantile of the calibration's distances. Beyond it the score is
# discounted, and from a multiple of it nothing is accepted.
FAMILIAR_QUANTILE, DISCOUNT_PER_DISTANCE, LIMIT_MULTIPLE = 0.95, 0.45, 1.6


class Sides(NamedTuple):
    """Of some trials. See `scoring.quality`."""

    enrolment_s: np.ndarray  # (trials,) of speech
    attempt_s: np.ndarray  # (trials,)
    enrolment: np.ndarray  # (trials, measures)
    attempt: np.ndarray  # (trials, measures)


@dataclass(frozen=True)
class Spread:
    """The mean and covariance of some recordings' measures."""

    mean: list[float]
    deviation: list[float]
    whitening: list[list[float]]

    @classmethod
    def of(cls, measures: np.ndarray, shrinkage: float) -> Self:
        mean, deviation = measures.mean(0), np.maximum(measures.std(0), MIN_DEVIATION_DB)
        standard = (measures - mean) / deviation
        covariance = standard.T @ standard / len(standard)
        np.fill_diagonal(covariance, 1 + shrinkage)
        variances, directions = np.linalg.eigh(covariance)
        # This root keeps each whitened measure close to the one that it came from.
        whitening = directions / np.sqrt(variances) @ directions.T
        return cls(mean.tolist(), deviation.tolist(), whitening.tolist())

    def whitened(self, measures: np.ndarray) -> np.ndarray:
        return (measures - self.mean) / self.deviation @ self.whitening

    def distance(self, measures: np.ndarray) -> np.ndarray:
        """Mahalanobis's."""
        return np.linalg.norm(self.whitened(measures), axis=-1)

    def problem(self, measures: np.ndarray) -> str:
        standard = (measures - self.mean) / self.deviation
        worst = int(np.abs(standard).argmax())
        return PROBLEMS[worst][int(standard[worst] > 0)]


def differences(sides: Sides) -> np.ndarray:
    """(trials, measures + 1), by which to tell two channels apart. Short speech varies more."""
    return np.c_[np.abs(sides.enrolment - sides.attempt), (sides.attempt_s + 0.5) ** -0.5]


def _design(recorded: Spread, detector: np.ndarray, sides: Sides) -> np.ndarray:
    """The terms of the bar's logarithm, (trials, 5).

    They are 1, each side's shortness, how far both are unusual alike, and how surely they differ.
    """
    enrolment, attempt = (
        np.maximum(np.c_[-z, z] - USUAL_DEVIATIONS, 0)
        for z in map(recorded.whitened, (sides.enrolment, sides.attempt))
    )
    # A mild telephone line lifts impostors as far as a narrow one does.
    shared = np.tanh(np.linalg.norm(np.minimum(enrolment, attempt), axis=1))
    lengths = (sides.enrolment_s + 1) ** -0.5, (sides.attempt_s + 0.5) ** -0.5
    chance = 0.5 + 0.5 * np.tanh((differences(sides) @ detector[:-1] + detector[-1]) / 2)
    apart = np.interp(chance, (USUAL_CHANCE_OF_ANOTHER, 1), (0, 1))
    return np.column_stack([np.ones_like(shared), *lengths, shared, apart])


class Assessment(NamedTuple):
    margin: np.ndarray  # (trials,) 0 at the pivot, and 1 at the bar
    discount: np.ndarray  # (trials,) to take off it, for audio that calibration did not cover
    is_outside: np.ndarray  # (trials,) so far that the score means nothing
    is_in_doubt: np.ndarray  # (trials,) one side at least is that far


@dataclass(frozen=True)
class Coverage:
    recorded: Spread  # of enrolments that went through no simulated channel
    enrolments: Spread
    attempts: Spread
    familiar: float
    detector: list[float]  # logistic weights of `differences`, then an offset
    pivot: float
    bar_weights: list[float]  # of `_design`

    def assess(self, fused: np.ndarray, sides: Sides) -> Assessment:
        distances = self.enrolments.distance(sides.enrolment), self.attempts.distance(sides.attempt)
        nearer, farther = np.sort(distances, axis=0)
        limit = LIMIT_MULTIPLE * self.familiar
        terms = _design(self.recorded, np.array(self.detector), sides)
        # A difference of a kind that was never seen may not have lowered the score, so it must
        # not lower the bar. Only what both sides have can raise the score.
        terms[:, -1] *= np.interp(farther, (self.familiar, limit), (1, 0))
        margin = (fused - self.pivot) / np.exp(terms @ self.bar_weights)
        doubt = DISCOUNT_PER_DISTANCE * np.maximum(nearer - self.familiar, 0)
        discount = np.maximum(margin, 0) * doubt / (1 + doubt)
        return Assessment(margin, discount, nearer > limit, farther > limit)

    def problem(self, enrolment: np.ndarray, attempt: np.ndarray) -> str:
        """What is most unusual about the more unusual side, or about both."""
        distances = self.enrolments.distance(enrolment), self.attempts.distance(attempt)
        if min(distances) > self.familiar:
            return f"the enrolment and the attempt have {self.enrolments.problem(enrolment)}"
        if distances[0] > distances[1]:
            return f"the enrolment has {self.enrolments.problem(enrolment)}"
        return f"the attempt has {self.attempts.problem(attempt)}"


def _fit_bar(scores: np.ndarray, terms: np.ndarray, shares_channel: np.ndarray) -> np.ndarray:
    """Quantile regression of scores above the pivot on exp(terms . weights)."""
    from scipy.optimize import minimize  # slow to import, and the verifier fits nothing
    from scipy.special import expit

    share = np.where(shares_channel, SHARED_WEIGHT, 1)
    share /= share.mean()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        bar = np.exp(terms @ weights)
        above = (scores - bar) / BAR_SMOOTHING
        pinball = BAR_SMOOTHING * share @ (BAR_QUANTILE * above + np.logaddexp(0, -above))
        return pinball, -terms.T @ (share * bar * (BAR_QUANTILE - expit(-above)))

    # Sharing never lowers the bar, nor differing raises it. The other bounds keep it finite.
    bounds = [(-3, 3)] * 3 + [(0, 3), (-3, 0)]
    weights = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-12).x
    weights[-2:] *= CHANNEL_SHARE
    return weights


def fit_coverage(
    scores: np.ndarray,
    sides: Sides,
    detector: np.ndarray,
    shares_channel: np.ndarray,
    as_recorded: np.ndarray,
) -> tuple[Coverage, float]:
    """On impostors' trials. `as_recorded` is of their enrolments.

    The coverage is for the scores divided by the second result, which makes the usual bar 1.
    """
    recorded = Spread.of(sides.enrolment[as_recorded], RECORDED_SHRINKAGE)
    pivot, terms = float(np.quantile(scores, PIVOT_QUANTILE)), _design(recorded, detector, sides)
    weights = _fit_bar(scores - pivot, terms, shares_channel)
    usual = float(np.exp(terms[shares_channel].mean(0) @ weights))
    weights[0] -= np.log(usual)

    enrolments, attempts = (Spread.of(m, COVERED_SHRINKAGE) for m in sides[2:])
    nearer = np.minimum(enrolments.distance(sides.enrolment), attempts.distance(sides.attempt))
    # In p dimensions, strangers lie about sqrt(p (1 + p / n)) from the mean of n recordings.
    p, n = len(PROBLEMS), len(np.unique(sides.enrolment[as_recorded], axis=0))
    familiar = max(np.quantile(nearer[shares_channel], FAMILIAR_QUANTILE), (p + p * p / n) ** 0.5)
    fitted = float(familiar), detector.tolist(), pivot / usual, weights.tolist()
    return Coverage(recorded, enrolments, attempts, *fitted), usual
