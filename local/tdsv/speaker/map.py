"""Maximum a posteriori adaptation."""

from dataclasses import replace

import numpy as np

from tdsv.speaker.mixtures import Mixtures, moments


def map_means(prior: Mixtures, statistics: np.ndarray, relevance: float) -> Mixtures:
    """mean = (sum of frames + relevance * prior mean) / (count + relevance)."""
    counts, sums, _ = moments(prior, statistics)
    return replace(prior, means=(sums + relevance * prior.means) / (counts + relevance))


def map_weights(prior: Mixtures, statistics: np.ndarray, relevance: float) -> Mixtures:
    """weight = (count + relevance * prior weight) / (the state's count + relevance)."""
    smoothed = statistics[..., 0] + relevance * prior.weights
    return replace(prior, weights=smoothed / smoothed.sum(1, keepdims=True))
