"""Frame log-likelihoods of many models at once: one matrix product for each state."""

from collections.abc import Sequence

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

    def loglikes(self, frames: np.ndarray, states: np.ndarray) -> np.ndarray:
        """log p(frames[n] | states[n], model), as (n, models)."""
        order, stretches = group_by_state(self.models[0].own_states(states))
        rows = expand(frames[order])
        result = np.empty((len(frames), len(self)), np.float32)
        size = max(BLOCK_FRAMES, BLOCK_TERMS // (self.models[0].weights.shape[1] * len(self)))
        for state, stretch in stretches:
            coefficients = self._coefficients(state)
            for piece in pieces(stretch.stop - stretch.start, size):
                block = rows[stretch][piece].T
                if self._shares_variances:
                    loglikes = _with_shared_variances(coefficients[0], coefficients[1], block)
                else:
                    loglikes = _log_sums(coefficients[0], block)
                result[order[stretch][piece]] = loglikes.T
        return result


def _log_sums(coefficients: np.ndarray, block: np.ndarray) -> np.ndarray:
    """(mixtures, gaussians, k) coefficients and (k, frames) to (mixtures, frames)."""
    mixtures, gaussians, width = coefficients.shape
    result = np.empty((mixtures, block.shape[1]), np.float32)
    for some in pieces(mixtures, max(1, BLOCK_TERMS // (gaussians * block.shape[1]))):
        terms = coefficients[some].reshape(-1, width) @ block
        terms = terms.reshape(-1, gaussians, block.shape[1])
        result[some] = exp_below_peak(terms, axis=1) + np.log(terms.sum(1))
    return result


def _with_shared_variances(
    linear: np.ndarray, quadratic: np.ndarray, block: np.ndarray
) -> np.ndarray:
    """`_log_sums` in half the time, for models that differ in their means and weights alone.

    The x^2 terms are computed once, and the first model's peak keeps the exponentials of all in
    range. The rare frames for which it does not are done again the careful way.
    """
    models, gaussians, width = linear.shape
    common = quadratic @ block[width:]
    peak = (linear[0] @ block[:width] + common).max(0)
    common -= peak
    sums, ones = np.empty((models, len(peak)), np.float32), np.ones(gaussians, np.float32)
    for some in pieces(models, max(1, BLOCK_TERMS // common.size)):
        terms = (linear[some].reshape(-1, width) @ block[:width]).reshape(-1, *common.shape)
        terms += common
        np.exp(np.clip(terms, LOG_TINY, -LOG_TINY, out=terms), out=terms)
        np.matmul(ones, terms, out=sums[some])
    result = np.log(sums, out=sums)
    doubtful = np.flatnonzero((np.abs(result) > SAFE_RANGE).any(0))
    result += peak
    if len(doubtful):
        whole = np.concatenate([linear, np.broadcast_to(quadratic, (models, *quadratic.shape))], 2)
        result[:, doubtful] = _log_sums(whole, block[:, doubtful])
    return result


def all_state_loglikes(
    model: Mixtures, frames: np.ndarray, states: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """log p(frame | state) for every frame in each of the `states`, as (frames, states)."""
    weights, tied = model.weights[states], len(model.means) < len(model.weights)
    result = np.empty((len(frames), len(weights)), np.float32)
    if not tied:
        coefficients = model.coefficients[states]
        for piece in pieces(len(frames), BLOCK_FRAMES):
            result[piece] = _log_sums(coefficients, expand(frames[piece]).T).T
        return result
    (codebook,) = log_density_coefficients(np.ones(1), model.means, model.variances)
    for piece in pieces(len(frames), BLOCK_FRAMES):
        terms = codebook @ expand(frames[piece]).T
        peak = exp_below_peak(terms)
        # The offset keeps the product of two tiny numbers from being subnormal.
        result[piece] = (peak + np.log(weights @ (terms + np.float32(1e-20)))).T
    return result
