"""From trials among strangers to a calibration: weights, ratios and thresholds."""

from collections.abc import Sequence

import numpy as np

from tdsv.errors import InputError
from tdsv.scoring.calibration import FLOOR, Calibration, fit_logistic, fit_ratio, fit_tail
from tdsv.scoring.cohort_trials import Trials
from tdsv.scoring.coverage import Sides, differences, fit_coverage
from tdsv.scoring.words import fit_tolerance

# Audio is no speech when it fits worse than the strangers' by this many of their deviations.
FIT_DEVIATIONS = 8
# A threshold aims at this share of its rate, since more pass on a kind of channel that is new.
HEADROOM = 0.8


def _discriminant(measures: np.ndarray, is_true: np.ndarray) -> np.ndarray:
    """The weight of each column in a logistic regression, then the offset."""
    mean, deviation = measures.mean(0), measures.std(0) + 1e-6
    rows = np.c_[(measures - mean) / deviation, np.ones(len(measures))]
    *slopes, offset = fit_logistic(rows, is_true, offsets=1)
    return np.append(slopes / deviation, offset - slopes / deviation @ mean)


def fit_calibration(parts: Sequence[Trials]) -> Calibration:
    has_impostors = any((p.as_recorded & p.shares_channel & ~p.is_target).any() for p in parts)
    if not has_impostors or not any(len(part.word_checks) for part in parts):
        raise InputError(
            "The cohort gives too few trials to calibrate on: give its speakers more utterances, "
            "with their correct transcripts."
        )
    trials = Trials.joined(parts)
    is_target, impostor, shared = trials.is_target, ~trials.is_target, trials.shares_channel
    # Trials between two simulated channels are most, and would leave little say to the others.
    usual = shared | trials.as_recorded
    weights = _discriminant(trials.scores[usual], is_target[usual])[:-1]
    weights /= (trials.scores[impostor] @ weights).std() + 1e-9
    fused = trials.scores @ weights

    sides = Sides(
        trials.enrolment_s, trials.attempt_s, trials.enrolment_quality, trials.attempt_quality
    )
    of_impostors = Sides(*(column[impostor] for column in sides))
    detector = _discriminant(differences(of_impostors), ~shared[impostor])
    coverage, unit = fit_coverage(
        fused[impostor], of_impostors, detector, shared[impostor], trials.as_recorded[impostor]
    )
    weights /= unit
    assessed = coverage.assess(fused / unit, sides)
    margins = (assessed.margin - assessed.discount)[:, None]
    speaker = fit_ratio(margins[shared], trials.attempt_s[shared], is_target[shared])

    # Impostors are taken to say the right words on the enrolment's channel. The cohort and the
    # training speakers may differ in how alike they sound, and the harder of the two counts.
    scores = np.maximum(speaker(margins, trials.attempt_s), FLOOR)
    crowds = [scores[impostor & shared & (trials.in_cohort == each)] for each in (True, False)]
    rates, thresholds = fit_tail([crowd for crowd in crowds if len(crowd)])
    rates = [rate / HEADROOM for rate in rates]
    lowest_fit = float(trials.fits.mean() - FIT_DEVIATIONS * trials.fits.std())
    tolerance = fit_tolerance(trials.word_checks)
    return Calibration(
        weights.tolist(), coverage, speaker, tolerance, lowest_fit, rates, thresholds
    )
