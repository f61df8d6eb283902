"""Tied-mixture phone HMMs."""

from dataclasses import replace

import numpy as np

from tdsv.speaker.map import map_weights
from tdsv.speaker.mixtures import Mixtures, accumulate

PASSES = 4
SMOOTHING_FRAMES = 5.0  # towards the codebook's own weights, for rare and unseen states


def tie(codebook: Mixtures, frames: np.ndarray, states: np.ndarray, state_count: int) -> Mixtures:
    """Give every state its own weights over the Gaussians of a one-state model."""
    flat = model = replace(codebook, weights=codebook.weights.repeat(state_count, axis=0))
    for _ in range(PASSES):
        model = map_weights(flat, accumulate(model, frames, states), SMOOTHING_FRAMES)
    return model
