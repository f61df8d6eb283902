"""From raw measures to log-likelihood ratios, and a threshold that is set beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdsv.scoring.coverage import Assessment, Coverage, Sides, Spread
from tdsv.scoring.words import Tolerance

FLOOR = -10.0  # the lowest score, and that of a trial which cannot be scored
# With this much speech, a measure has half the weight that it has in a long utterance.
HALF_WEIGHT_S = 0.5
VOICE_RIDGE, OFFSET_RIDGE = 3e-4, 1e-5
# The words limit the score: to the threshold for this rate where their margin is just enough, and
# by this slope from there.
TEXT_PERCENT, TEXT_ENOUGH, TEXT_SLOPE = 1.0, 0.5, 1.5
# However far apart the cohort's voices are, a trial at the floor is never accepted.
MIN_THRESHOLD = -3.0
MIN_TAIL_TRIALS = 10


def _reliability(speech_s: np.ndarray) -> np.ndarray:
    return speech_s / (speech_s + HALF_WEIGHT_S)


def _design(measures: np.ndarray, speech_s: np.ndarray) -> np.ndarray:
    weight = _reliability(speech_s)
    return np.column_stack([measures * weight[:, None], weight, np.ones(len(measures))])


@dataclass(frozen=True)
class Ratio:
    """LLR = w (a . x + b) + c for measures x, where w = T / (T + HALF_WEIGHT_S) for T of speech.

    It is not extrapolated: beyond the durations that it was fitted on, it stays as at the
    longest, or shrinks from the shortest towards no evidence.
    """

    weights: list[float]  # a, b, c
    shortest_s: float
    longest_s: float

    def __call__(self, measures: np.ndarray, speech_s: np.ndarray | float) -> np.ndarray:
        """(trials, measures) to (trials,)."""
        duration_s = np.broadcast_to(speech_s, len(measures))
        known_s = np.clip(duration_s, self.shortest_s, self.longest_s)
        shrink = np.minimum(1, _reliability(duration_s) / _reliability(known_s))
        return _design(measures, known_s) @ self.weights * shrink


def fit_logistic(rows: np.ndarray, is_true: np.ndarray, offsets: int) -> np.ndarray:
    """Logistic regression in which both classes count alike. The last columns are `offsets`.

    Labels are softened as in Platt's method, so that a cohort which is told apart without error
    does not give infinite ratios.
    """
    from scipy.optimize import minimize  # slow to import, and the verifier fits nothing
    from scipy.special import expit

    class_size = np.where(is_true, is_true.sum(), (~is_true).sum())
    doubt = 1 / (class_size + 2)
    labels, share = np.where(is_true, 1 - doubt, doubt), 0.5 / class_size
    penalty = np.diag([VOICE_RIDGE] * (rows.shape[1] - offsets) + [OFFSET_RIDGE] * offsets)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        ratios = rows @ weights
        entropy = share @ (np.logaddexp(0, ratios) - labels * ratios)
        gradient = rows.T @ (share * (expit(ratios) - labels)) + penalty @ weights
        return entropy + weights @ penalty @ weights / 2, gradient

    start, tolerance = np.zeros(rows.shape[1]), {"gtol": 1e-10}
    return minimize(loss, start, jac=True, method="BFGS", options=tolerance).x


def fit_ratio(measures: np.ndarray, speech_s: np.ndarray, is_true: np.ndarray) -> Ratio:
    shortest_s, longest_s = np.quantile(speech_s, [0.02, 0.98]).tolist()
    mean, deviation = measures.mean(0), measures.std(0) + 1e-6
    rows = _design((measures - mean) / deviation, np.clip(speech_s, shortest_s, longest_s))
    weights = fit_logistic(rows, is_true, offsets=2)
    slopes = weights[:-2] / deviation
    unscaled = np.append(slopes, [weights[-2] - slopes @ mean, weights[-1]])
    return Ratio(unscaled.tolist(), shortest_s, longest_s)


def fit_tail(crowds: Sequence[np.ndarray]) -> tuple[list[float], list[float]]:
    """Rising false-accept rates, from the lowest that the trials can show, and their thresholds.

    Each threshold lets no more than its rate pass, of any crowd of impostors.
    """
    rates = np.geomspace(min(0.5, MIN_TAIL_TRIALS / sum(map(len, crowds))), 1, 100)
    thresholds = [np.quantile(scores, 1 - rates) for scores in crowds]
    return rates.tolist(), np.max(thresholds, axis=0).tolist()


@dataclass(frozen=True)
class Calibration:
    weights: list[float]  # of each stream in the fused score
    coverage: Coverage | None  # None: the channels are taken to make no difference
    speaker: Ratio  # of the margin that `coverage` gives the fused score, less its discount
    tolerance: Tolerance  # of the check of the words
    lowest_fit: float  # audio that the aligner's models explain worse than this is not speech
    rates: list[float]
    thresholds: list[float]

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Calibration":
        speaker, tolerance = Ratio(**stored["speaker"]), Tolerance(**stored["tolerance"])
        if coverage := stored["coverage"]:
            spreads = {
                key: Spread(**coverage[key]) for key in ("recorded", "enrolments", "attempts")
            }
            coverage = Coverage(**coverage | spreads)
        return cls(**{**stored, "coverage": coverage, "speaker": speaker, "tolerance": tolerance})

    def assess(self, fused: np.ndarray, sides: Sides) -> Assessment:
        if self.coverage:
            return self.coverage.assess(fused, sides)
        nothing = np.zeros(len(sides.attempt))
        return Assessment(fused, nothing, nothing > 0, nothing > 0)

    def combine(self, speaker: np.ndarray, text: np.ndarray) -> np.ndarray:
        """The voice's ratio, unless the words are in doubt: no voice makes up for wrong words."""
        limit = self.threshold(TEXT_PERCENT) + TEXT_SLOPE * (text - TEXT_ENOUGH)
        return np.maximum(np.minimum(speaker, limit), FLOOR)

    def threshold(self, false_accept_percent: float) -> float:
        """Below the measured rates, by the bound P(LLR > t | impostor) < e^-t."""
        log_rate, known = np.log(false_accept_percent / 100), np.log(self.rates)
        measured = np.interp(log_rate, known, self.thresholds)
        return float(max(measured + max(0, known[0] - log_rate), MIN_THRESHOLD))
