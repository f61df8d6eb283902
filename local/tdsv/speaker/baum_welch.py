"""Baum-Welch re-estimation."""

from collections.abc import Collection, Sequence

import numpy as np

from tdsv.kaldi.alignment import Alignment
from tdsv.speaker.mixtures import Mixtures, accumulate, moments

AlignedFeatures = tuple[np.ndarray, Alignment | None]  # a one-state model needs no alignment

# Each guard shortens the step of EM without turning it, so the likelihood still cannot fall.
MIN_FRAMES = 3  # a Gaussian or state with fewer keeps what it had
VARIANCE_FLOOR = 0.3  # as a share of the speaker-independent variance
OLD_WEIGHT_SHARE = 0.01  # no weight becomes zero


def expectation(
    model: Mixtures, utterances: Sequence[AlignedFeatures], self_loops: np.ndarray
) -> tuple[np.ndarray, float]:
    """Statistics over all paths, and the utterances' total log-likelihood."""
    # Imported here because Numba is slow to load.
    from tdsv.speaker.lattice import build_lattice, forward_backward, lattice_loglikes

    statistics, total = np.zeros(model.coefficients.shape, np.float32), 0.0
    for features, alignment in utterances:
        assert alignment is not None
        lattice = build_lattice(alignment, self_loops)
        loglikes = lattice_loglikes(model, features, lattice)
        occupancy, loglike = forward_backward(lattice, loglikes)
        used = occupancy > 1e-6
        cells = features[lattice.frames[used]], lattice.states[used]
        statistics += accumulate(model, *cells, occupancy[used])
        total += loglike
    return statistics, total


def maximization(
    model: Mixtures, statistics: np.ndarray, base: Mixtures, update: Collection[str]
) -> Mixtures:
    """New values for those of "weights", "means" and "variances" that are in `update`."""
    weights, means, variances = model.weights, model.means, model.variances
    counts, sums, squares = moments(model, statistics)
    seen, counts = counts >= MIN_FRAMES, np.maximum(counts, MIN_FRAMES)
    if "means" in update:
        means = np.where(seen, sums / counts, means)
    if "variances" in update:
        scatter = (squares - 2 * means * sums) / counts + means**2
        variances = np.where(seen, np.maximum(scatter, VARIANCE_FLOOR * base.variances), variances)
    if "weights" in update:
        state_counts = statistics[..., 0].sum(1, keepdims=True)
        shares = statistics[..., 0] / np.maximum(state_counts, MIN_FRAMES)
        blend = (1 - OLD_WEIGHT_SHARE) * shares + OLD_WEIGHT_SHARE * weights
        weights = np.where(state_counts >= MIN_FRAMES, blend, weights)
    return Mixtures(weights, means, variances)


def baum_welch(
    base: Mixtures,
    utterances: Sequence[AlignedFeatures],
    self_loops: np.ndarray,
    passes: int,
    update: Collection[str],
) -> Mixtures:
    """Re-estimate from the speaker-independent model. Transitions stay as they are."""
    model = base
    for _ in range(passes):
        if len(base.weights) > 1:
            statistics, _ = expectation(model, utterances, self_loops)
        else:  # with one state there is one path
            statistics = aligned_statistics(model, utterances)
        model = maximization(model, statistics, base, update)
    return model


def aligned_statistics(model: Mixtures, utterances: Sequence[AlignedFeatures]) -> np.ndarray:
    """Statistics along the speaker-independent alignments."""
    states = [a.states if a else np.zeros(len(features), int) for features, a in utterances]
    frames = np.concatenate([features for features, _ in utterances])
    return accumulate(model, frames, np.concatenate(states))
