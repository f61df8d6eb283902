"""Detection metrics over arrays of target and non-target scores.

A trial is accepted when its score is at least the threshold t. FR(t) is the share of target
trials rejected, FA(t) the share of non-target trials accepted. Rates are fractions, scores are
finite, and neither array is empty.
"""

from typing import NamedTuple

import numpy as np

TARGET_PRIOR = 0.01


class Curve(NamedTuple):
    """Operating points by rising threshold, from accepting all trials to rejecting all."""

    thresholds: np.ndarray
    fa: np.ndarray
    fr: np.ndarray


def error_curve(targets: np.ndarray, nontargets: np.ndarray) -> Curve:
    """The corners of the curve (FA(t), FR(t)); every other threshold lies on a line between two.

    FR only moves at a target score, so the corners are at and just above each of those.
    """
    targets, nontargets = (np.sort(np.asarray(each, float)) for each in (targets, nontargets))
    steps = np.unique(targets)
    corners = np.column_stack([steps, np.nextafter(steps, np.inf)]).ravel()
    thresholds = np.concatenate([[-np.inf], corners, [np.inf]])
    fa = (len(nontargets) - np.searchsorted(nontargets, thresholds)) / len(nontargets)
    return Curve(thresholds, fa, np.searchsorted(targets, thresholds) / len(targets))


def crossing(fa: np.ndarray, fr: np.ndarray) -> np.ndarray:
    """Where curves of shape (points, ...), joined by straight lines, meet FA = FR."""
    after = np.argmax(fr >= fa, axis=0)[None]
    fa0, fr0, fa1, fr1 = (
        np.take_along_axis(rate, point, 0)[0] for point in (after - 1, after) for rate in (fa, fr)
    )
    short, beyond = fa0 - fr0, fr1 - fa1
    return fr0 + (fr1 - fr0) * short / (short + beyond)


def eer(targets: np.ndarray, nontargets: np.ndarray) -> float:
    """Equal error rate: FR(t) where FR(t) = FA(t).

    Tied scores move both rates at once. The curve is a straight line there, as if ties were
    broken at random, so a system that gives every trial the same score has an EER of 1/2.
    """
    curve = error_curve(targets, nontargets)
    return float(crossing(curve.fa, curve.fr))


def fr_at_fa(targets: np.ndarray, nontargets: np.ndarray, fa: float = 0.01) -> float:
    """min FR(t) over the thresholds with FA(t) <= `fa`."""
    curve = error_curve(targets, nontargets)
    return float(curve.fr[curve.fa <= fa].min())


def error_rates(
    targets: np.ndarray, nontargets: np.ndarray, threshold: float
) -> tuple[float, float]:
    """(FA(t), FR(t)) at one threshold."""
    return float(np.mean(nontargets >= threshold)), float(np.mean(targets < threshold))


def min_dcf(targets: np.ndarray, nontargets: np.ndarray, prior: float = TARGET_PRIOR) -> float:
    """min over t of DCF(t) = (prior FR(t) + (1 - prior) FA(t)) / min(prior, 1 - prior)."""
    curve = error_curve(targets, nontargets)
    return float(np.min(prior * curve.fr + (1 - prior) * curve.fa) / min(prior, 1 - prior))


def actual_dcf(targets: np.ndarray, nontargets: np.ndarray, prior: float = TARGET_PRIOR) -> float:
    """DCF(t) at t = ln((1 - prior) / prior), Bayes' threshold for log-likelihood ratios."""
    fa, fr = error_rates(targets, nontargets, np.log((1 - prior) / prior))
    return (prior * fr + (1 - prior) * fa) / min(prior, 1 - prior)


def cllr(targets: np.ndarray, nontargets: np.ndarray) -> float:
    """(mean log2(1 + e^-s) over targets + mean log2(1 + e^s) over non-targets) / 2, in bits."""
    target_cost = np.sum(np.logaddexp(0, -targets) / (2 * len(targets)))
    nontarget_cost = np.sum(np.logaddexp(0, nontargets) / (2 * len(nontargets)))
    return float((target_cost + nontarget_cost) / np.log(2))


def min_cllr(targets: np.ndarray, nontargets: np.ndarray) -> float:
    """min of Cllr(f(s)) over non-decreasing maps f, found by pooling adjacent violators."""
    from scipy.optimize import isotonic_regression  # slow to import, and rarely needed

    curve = error_curve(targets, nontargets)
    masses = np.stack([np.diff(curve.fr), -np.diff(curve.fa)])
    masses = masses[:, masses.any(axis=0)]
    total = masses.sum(axis=0)
    pools = isotonic_regression(masses[0] / total, weights=total).blocks[:-1]
    masses = np.add.reduceat(masses, pools, axis=1)
    posteriors = masses / masses.sum(axis=0)
    seen = masses > 0
    return float(np.sum(masses[seen] * np.log2(1 / posteriors[seen])) / 2)


def d_prime(
    target_mean: np.ndarray,
    target_variance: np.ndarray,
    nontarget_mean: np.ndarray,
    nontarget_variance: np.ndarray,
) -> np.ndarray:
    """d' = (target mean - non-target mean) / sqrt((target variance + non-target variance) / 2)."""
    return (target_mean - nontarget_mean) / np.sqrt((target_variance + nontarget_variance) / 2)
