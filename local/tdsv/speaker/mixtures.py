"""Gaussian mixtures, one for each HMM state, and their sufficient statistics."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# Stands in for log 0, and keeps exp() away from the slow subnormal numbers.
LOG_TINY = np.float32(-80)


@dataclass(frozen=True, eq=False)
class Mixtures:
    """A phone HMM's output distributions.

    A text-independent model has one state, which serves for all. A tied-mixture model has one
    codebook, which all states weight in their own way; otherwise each state has its codebook.
    """

    weights: np.ndarray  # (states, gaussians)
    means: np.ndarray  # (codebooks, gaussians, dimensions)
    variances: np.ndarray  # (codebooks, gaussians, dimensions)

    def own_states(self, states: np.ndarray) -> np.ndarray:
        return states % len(self.weights)

    def codebook(self, state: int) -> int:
        return state % len(self.means)

    @cached_property
    def state_means(self) -> np.ndarray:
        """(states, dimensions)"""
        return (self.weights[:, None] @ self.means)[:, 0]

    @cached_property
    def coefficients(self) -> np.ndarray:
        """(states, gaussians, 1 + 2 dimensions): see `log_density_coefficients`."""
        return log_density_coefficients(self.weights, self.means, self.variances)


def expand(frames: np.ndarray) -> np.ndarray:
    """(frames, dimensions) to the rows [1, x, x^2], in which a Gaussian's log is linear."""
    dimensions = frames.shape[1]
    rows = np.empty((len(frames), 1 + 2 * dimensions), frames.dtype)
    rows[:, 0], rows[:, 1 : 1 + dimensions], rows[:, 1 + dimensions :] = 1, frames, frames * frames
    return rows


def linear_coefficients(
    weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """The part of `log_density_coefficients` that goes with [1, x]."""
    linear = means / variances
    log_weights = np.where(weights > 0, np.log(np.maximum(weights, 1e-30)), -1e6)
    normalizer = np.log(2 * np.pi * variances).sum(-1) + np.einsum("...d,...d", means, linear)
    constant = log_weights - 0.5 * normalizer
    result = np.empty((*constant.shape, 1 + means.shape[-1]), np.float32)
    result[..., 0], result[..., 1:] = constant, linear
    return result


def log_density_coefficients(
    weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """The vectors c with log(w N(x; mean, variance)) = c . [1, x, x^2], along the last axis."""
    linear = linear_coefficients(weights, means, variances)
    quadratic = np.broadcast_to(-0.5 / variances, linear[..., 1:].shape)
    return np.concatenate([linear, quadratic], axis=-1, dtype=np.float32)


def exp_below_peak(terms: np.ndarray, axis: int = 0) -> np.ndarray:
    """Replace `terms` by exp(terms - peak), and give the peak along `axis`."""
    peak = terms.max(axis, keepdims=True)
    terms -= peak
    np.exp(terms.clip(LOG_TINY, np.float32(0), out=terms), out=terms)
    return peak.squeeze(axis)


def group_by_state(states: np.ndarray) -> tuple[np.ndarray, list[tuple[int, slice]]]:
    """An order that brings equal states together, and each state's stretch in that order."""
    counts = np.bincount(states).tolist()
    ends = np.cumsum(counts).tolist()
    stretches = [(s, slice(ends[s] - count, ends[s])) for s, count in enumerate(counts) if count]
    return np.argsort(states.astype(np.int16), kind="stable"), stretches


def pieces(count: int, size: int) -> Iterator[slice]:
    """Cover range(count) in nearly equal slices of at most `size`."""
    number = -(-count // size)
    return (slice(count * k // number, count * (k + 1) // number) for k in range(number))


def accumulate(
    model: Mixtures, frames: np.ndarray, states: np.ndarray, occupancy: np.ndarray | None = None
) -> np.ndarray:
    """Sufficient statistics: the sum of posterior * [1, x, x^2], (states, gaussians, 1 + 2 dim).

    Frame t belongs to states[t], with the probability occupancy[t] if that is given.
    """
    statistics = np.zeros(model.coefficients.shape, np.float32)
    for piece in pieces(len(frames), 1 << 14):
        order, stretches = group_by_state(model.own_states(states[piece]))
        rows = expand(frames[piece].take(order, 0))
        posteriors = np.empty((model.weights.shape[1], len(rows)), np.float32)
        for state, stretch in stretches:
            posteriors[:, stretch] = model.coefficients[state] @ rows[stretch].T
        exp_below_peak(posteriors)
        posteriors[posteriors < 1e-10] = 0
        posteriors *= (1 if occupancy is None else occupancy[piece][order]) / posteriors.sum(0)
        for state, stretch in stretches:
            statistics[state] += posteriors[:, stretch] @ rows[stretch]
    return statistics


def moments(model: Mixtures, statistics: np.ndarray) -> list[np.ndarray]:
    """Counts, sums and sums of squares by codebook: (codebooks, gaussians, 1 or dimensions)."""
    if len(model.means) < len(statistics):
        statistics = statistics.sum(0, keepdims=True)
    return np.split(statistics, [1, 1 + model.means.shape[-1]], axis=-1)
