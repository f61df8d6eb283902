"""A small network that tells the aligner's states apart, from a third of a second of cepstra.

It hears through noise and echoes far better than Gaussians on single frames do.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tdsv.files import atomic
from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.speaker.mixtures import exp_below_peak

# The frames that it hears around each one. Echoes come from the past.
CONTEXT = np.array([-20, -15, -11, -8, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6, 8, 11])
HIDDEN_UNITS = 256, 256
PASSES, BATCH_FRAMES, LEAST_STEPS, WARM_UP_STEPS = 2, 512, 300, 100
LEARNING_RATE, WEIGHT_DECAY, MOMENTUM, SQUARES_MOMENTUM = 2e-3, 0.05, 0.9, 0.99
OFFSET_NOISE = 0.15  # added to a whole window's cepstra, in their deviations, as a filter would
PRIOR_FRAMES = 100  # keeps a state that training lacks from becoming likely

Labelled = tuple[np.ndarray, np.ndarray]  # an utterance's (frames, cepstra), and (frames,) states


class PhoneNetwork(NamedTuple):
    """Rectified layers. Each matrix has the biases as its last row."""

    layers: Sequence[np.ndarray]

    def loglikes(self, cepstra: np.ndarray) -> np.ndarray:
        """(frames, states), but for a constant in each frame."""
        frames = np.clip(np.arange(len(cepstra))[:, None] + CONTEXT, 0, len(cepstra) - 1)
        return _activations(self.layers, cepstra[frames])[-1]

    def write(self, path: Path) -> None:
        with atomic(path) as file:
            np.savez(file, *self.layers)

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(list(arrays.values()))


def _activations(layers: Sequence[np.ndarray], windows: np.ndarray) -> list[np.ndarray]:
    """Each layer's input, then the last one's output."""
    values = [windows.reshape(len(windows), -1)]
    for layer in layers:
        sums = values[-1] @ layer[:-1]
        sums += layer[-1]
        values.append(sums if layer is layers[-1] else np.maximum(sums, 0, out=sums))
    return values


def _gradients(
    layers: Sequence[np.ndarray], windows: np.ndarray, states: np.ndarray
) -> list[np.ndarray]:
    """Of the cross-entropy, for each layer."""
    *inputs, error = _activations(layers, windows)
    exp_below_peak(error, axis=1)
    error /= error.sum(1, keepdims=True)
    error[np.arange(len(states)), states] -= 1
    gradients = []
    for layer, below in zip(layers[::-1], inputs[::-1], strict=True):
        gradients.append(np.vstack([below.T @ error, error.sum(0)]))
        if layer is not layers[0]:
            error = (error @ layer[:-1].T) * (below > 0)
    return gradients[::-1]


def train_network(speech: Sequence[Labelled], state_count: int, seed: int) -> PhoneNetwork:
    """By Adam with weight decay, at a rate that falls to 0."""
    rng, reach = np.random.default_rng(seed), int(np.abs(CONTEXT).max())
    cepstra = np.concatenate([np.pad(own, ((reach, reach), (0, 0)), "edge") for own, _ in speech])
    states = np.concatenate([np.pad(own, reach, constant_values=-1) for _, own in speech])
    deviation = cepstra.std(0) + 1e-6
    cepstra /= deviation
    # Half of the silence is enough.
    used = np.flatnonzero(states >= STATES_PER_PHONE * (np.arange(len(states)) % 2))

    sizes = len(CONTEXT) * len(deviation), *HIDDEN_UNITS, state_count
    layers = [rng.standard_normal((a + 1, b), np.float32) * a**-0.5 for a, b in pairwise(sizes)]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    steps = max(LEAST_STEPS, PASSES * len(used) // BATCH_FRAMES)
    for step in range(1, steps + 1):
        frames = rng.choice(used, BATCH_FRAMES)
        windows = cepstra.take(frames[:, None] + CONTEXT, axis=0)
        windows += OFFSET_NOISE * rng.standard_normal(windows[:, :1].shape, np.float32)
        rate = LEARNING_RATE * min(step / WARM_UP_STEPS, 1 - step / steps)
        gradients = _gradients(layers, windows, states[frames])
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += (1 - MOMENTUM) * (gradient - mean)
            square += (1 - SQUARES_MOMENTUM) * (gradient * gradient - square)
            layer -= rate * (mean / np.sqrt(square + 1e-12) + WEIGHT_DECAY * layer)

    layers[0][:-1] /= np.tile(deviation, len(CONTEXT))[:, None]
    layers[-1][-1] -= np.log(np.bincount(states[used], minlength=state_count) + PRIOR_FRAMES)
    return PhoneNetwork(layers)
