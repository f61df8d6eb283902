"""Frame log-likelihoods of many models at once: one matrix product for each state."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tdsv.speaker.mixtures import (
    LOG_TINY,
    Mixtures,
    exp_below_peak,
    expand,
    group_by_state,
    linear_coefficients,
    log_density_coefficients,
    pieces,
)

# Terms in one block of work: few enough to stay in the processor's cache between passes.
BLOCK_TERMS = 1 << 17
BLOCK_FRAMES = 256
SAFE_RANGE = 60  # of a log sum, within which terms clipped at LOG_TINY do not show

ExpSums = Callable[[np.ndarray, np.ndarray, np.ndarray], None]


def exp_sums(terms: np.ndarray, common: np.ndarray, sums: np.ndarray) -> None:
    """sums[m, t] = the sum over g of exp(terms[m, g, t] + common[g, t]), clipped at LOG_TINY.

    It may overwrite `terms`.
    """
    terms += common
    np.exp(terms.clip(LOG_TINY, -LOG_TINY, out=terms), out=terms)
    np.matmul(np.ones(len(common), np.float32), terms, out=sums)


class Part(NamedTuple):
    """Some frames of one state, and the coefficients for them: see `Panel._coefficients`."""

    coefficients: tuple[np.ndarray, ...]
    rows: np.ndarray  # (frames, 1 + 2 dimensions)


class Panel:
    """Models adapted from one base, which are evaluated together.

    A panel that serves again and again should `remember` each state's coefficients.
    """

    def __init__(self, models: Sequence[Mixtures], *, remember: bool = False) -> None:
        self.models = models
        self._known: dict[int, tuple[np.ndarray, ...]] | None = {} if remember else None
        self._shares_variances = len(models) > 1 and len({id(m.variances) for m in models}) == 1

    def __len__(self) -> int:
        return len(self.models)

    def _coefficients(self, state: int) -> tuple[np.ndarray, ...]:
        """(models, gaussians, 1 + 2 dimensions); with shared variances, the x^2 part apart."""
        if len(self) == 1:
            return (self.models[0].coefficients[state][None],)
        if self._known is not None and state in self._known:
            return self._known[state]
        codebook = self.models[0].codebook(state)
        weights = np.array([model.weights[state] for model in self.models])
        means = np.array([model.means[codebook] for model in self.models])
        coefficients: tuple[np.ndarray, ...]
        if self._shares_variances:
            variances = self.models[0].variances[codebook]
            coefficients = linear_coefficients(weights, means, variances), -0.5 / variances
        else:
            variances = np.array([model.variances[codebook] for model in self.models])
            coefficients = (log_density_coefficients(weights, means, variances),)
        if self._known is not None:
            self._known[state] = coefficients
        return coefficients

    def loglikes(
        self, frames: np.ndarray, states: np.ndarray, add_up: ExpSums = exp_sums
    ) -> np.ndarray:
        """log p(frames[n] | states[n], model), as (n, models)."""
        order, stretches = group_by_state(self.models[0].own_states(states))
        result = np.empty((len(frames), len(self)), np.float32)
        shared = partial(_with_shared_variances, add_up=add_up)
        evaluate = shared if self._shares_variances else _log_sums
        size = max(BLOCK_FRAMES, BLOCK_TERMS // (self.models[0].weights.shape[1] * len(self)))
        block = list[Part]()
        # A state with many frames takes several blocks, and states with few share one.
        for state, stretch in stretches:
            coefficients = self._coefficients(state)
            for start in range(stretch.start - stretch.start % size, stretch.stop, size):
                if not block:
                    places = order[start : start + size]
                    rows = expand(frames.take(places, 0))
                first = max(0, stretch.start - start)
                block.append(Part(coefficients, rows[first : stretch.stop - start]))
                if stretch.stop >= start + len(places):
                    result[places], block = evaluate(block).T, []
        return result


def _products(
    pairs: Sequence[tuple[np.ndarray, np.ndarray]], some: slice = slice(None)
) -> np.ndarray:
    """Pairs of (mixtures, gaussians, k) and (k, frames) to (some mixtures, gaussians, frames)."""
    mixtures, gaussians, width = pairs[0][0][some].shape
    terms = np.empty((mixtures * gaussians, sum(x.shape[1] for _, x in pairs)), np.float32)
    end = 0
    for coefficients, columns in pairs:
        start, end = end, end + columns.shape[1]
        np.matmul(coefficients[some].reshape(-1, width), columns, out=terms[:, start:end])
    return terms.reshape(mixtures, gaussians, end)


def _log_sums(block: Sequence[Part]) -> np.ndarray:
    """(mixtures, frames)"""
    pairs = [(coefficients, rows.T) for (coefficients,), rows in block]
    (mixtures, gaussians, _), frames = pairs[0][0].shape, sum(len(part.rows) for part in block)
    result, ones = np.empty((mixtures, frames), np.float32), np.ones(gaussians, np.float32)
    for some in pieces(mixtures, max(1, BLOCK_TERMS // (gaussians * frames))):
        terms = _products(pairs, some)
        result[some] = exp_below_peak(terms, axis=1) + np.log(ones @ terms)
    return result


def _with_shared_variances(block: Sequence[Part], add_up: ExpSums) -> np.ndarray:
    """`_log_sums` in half the time, for models that differ in their means and weights alone.

    The x^2 terms are computed once, and the first model's peak keeps the exponentials of all in
    range. The few sums for which it does not are done again, each below its own peak.
    """
    models, _, width = block[0].coefficients[0].shape
    pairs = [(linear, rows.T[:width]) for (linear, _), rows in block]
    (common,) = _products([(quadratic[None], rows.T[width:]) for (_, quadratic), rows in block])
    peak = (_products(pairs, slice(1))[0] + common).max(0)
    common -= peak
    result = np.empty((models, len(peak)), np.float32)
    for some in pieces(models, max(1, BLOCK_TERMS // common.size)):
        add_up(_products(pairs, some), common, result[some])
    doubtful = np.abs(np.log(result, out=result)) > SAFE_RANGE
    for model in np.flatnonzero(doubtful.any(1)):
        frames = doubtful[model]
        again = (_products(pairs, slice(model, model + 1))[0] + common)[:, frames]
        result[model, frames] = exp_below_peak(again) + np.log(again.sum(0))
    result += peak
    return result


def all_state_loglikes(
    model: Mixtures, frames: np.ndarray, states: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """log p(frame | state) for every frame in each of the `states`, as (frames, states)."""
    weights, tied = model.weights[states], len(model.means) < len(model.weights)
    result = np.empty((len(frames), len(weights)), np.float32)
    if not tied:
        coefficients = model.coefficients[states]
        for piece in pieces(len(frames), 2 * BLOCK_FRAMES):
            result[piece] = _log_sums([Part((coefficients,), expand(frames[piece]))]).T
        return result
    (codebook,) = log_density_coefficients(np.ones(1), model.means, model.variances)
    for piece in pieces(len(frames), BLOCK_FRAMES):
        terms = codebook @ expand(frames[piece]).T
        peak = exp_below_peak(terms)
        # The offset keeps the product of two tiny numbers from being subnormal.
        result[piece] = (peak + np.log(weights @ (terms + np.float32(1e-20)))).T
    return result
