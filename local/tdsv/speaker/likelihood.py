"""Frame log-likelihoods of many models at once: one matrix product for each state."""

from collections.abc import Sequence

import numpy as np

from tdsv.speaker.mixtures import (
    Mixtures,
    exp_below_peak,
    expand,
    group_by_state,
    log_density_coefficients,
    pieces,
)

# Terms in one block of work: few enough to stay in the processor's cache between passes.
BLOCK_TERMS = 1 << 17
BLOCK_FRAMES = 256


class Panel:
    """Models adapted from one base, which are evaluated together.

    A panel that serves again and again should `remember` each state's coefficients.
    """

    def __init__(self, models: Sequence[Mixtures], *, remember: bool = False) -> None:
        self.models = models
        self._known: dict[int, np.ndarray] | None = {} if remember else None
        self._shares_variances = all(m.variances is models[0].variances for m in models)

    def __len__(self) -> int:
        return len(self.models)

    def _coefficients(self, state: int) -> np.ndarray:
        """(models, gaussians, 1 + 2 dimensions)"""
        if len(self) == 1:
            return self.models[0].coefficients[state][None]
        if self._known is not None and state in self._known:
            return self._known[state]
        codebook = self.models[0].codebook(state)
        distinct = self.models[:1] if self._shares_variances else self.models
        coefficients = log_density_coefficients(
            np.array([model.weights[state] for model in self.models]),
            np.array([model.means[codebook] for model in self.models]),
            np.array([model.variances[codebook] for model in distinct]),
        )
        if self._known is not None:
            self._known[state] = coefficients
        return coefficients

    def loglikes(self, frames: np.ndarray, states: np.ndarray) -> np.ndarray:
        """log p(frames[n] | states[n], model), as (n, models)."""
        order, stretches = group_by_state(self.models[0].own_states(states))
        result = np.empty((len(frames), len(self)), np.float32)
        gaussians, linear = self.models[0].weights.shape[1], 1 + frames.shape[1]
        block_frames = max(BLOCK_FRAMES, BLOCK_TERMS // (gaussians * len(self)))
        for state, stretch in stretches:
            coefficients = self._coefficients(state)
            for piece in pieces(stretch.stop - stretch.start, block_frames):
                index = order[stretch][piece]
                rows = expand(frames[index]).T
                # With common variances the x^2 terms are computed once, which halves the work.
                once = self._shares_variances and len(self) > 1
                quadratic = coefficients[0, :, linear:] @ rows[linear:] if once else None
                width = linear if once else len(rows)
                block = np.empty((len(self), len(index)), np.float32)
                for some in pieces(len(self), max(1, BLOCK_TERMS // (gaussians * len(index)))):
                    terms = coefficients[some].reshape(-1, len(rows))[:, :width] @ rows[:width]
                    terms = terms.reshape(-1, gaussians, len(index))
                    if once:
                        terms += quadratic
                    peak = exp_below_peak(terms, axis=1)
                    block[some] = peak + np.log(terms.sum(1))
                result[index] = block.T
        return result


def all_state_loglikes(
    model: Mixtures, frames: np.ndarray, states: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """log p(frame | state) for every frame in each of the `states`, as (frames, states)."""
    weights, tied = model.weights[states], len(model.means) < len(model.weights)
    if tied:
        coefficients = log_density_coefficients(np.ones(1), model.means, model.variances)
    else:
        coefficients = model.coefficients[states]
    result = np.empty((len(frames), len(weights)), np.float32)
    for piece in pieces(len(frames), BLOCK_FRAMES):
        rows = expand(frames[piece]).T
        terms = (coefficients.reshape(-1, len(rows)) @ rows).reshape(*coefficients.shape[:2], -1)
        peak = exp_below_peak(terms, axis=1)
        # The offset keeps the product of two tiny numbers from being subnormal.
        sums = weights @ (terms[0] + np.float32(1e-20)) if tied else terms.sum(1)
        result[piece] = (peak + np.log(sums)).T
    return result
