"""From several channels to one. `samples` is always (frames, channels)."""

import numpy as np
from numpy.typing import NDArray

INVERTED_BELOW = -0.1  # correlation with the loudest channel
RELATED_ABOVE = 0.3
MAX_DELAY_S = 0.005  # between microphones; a telephone line's echo comes later


def mix(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of the channels, after turning over those that would cancel the others."""
    if samples.shape[1] == 1:
        return np.ascontiguousarray(samples[:, 0])
    centred = samples - samples.mean(axis=0, dtype=float).astype(np.float32)
    products = centred.T @ centred
    norms = np.sqrt(products.diagonal())
    loudest = norms.argmax()
    inverted = products[loudest] < INVERTED_BELOW * norms[loudest] * norms
    if inverted.any():
        samples = np.where(inverted == inverted[0], samples, -samples)  # the first keeps its sign
    return samples.mean(axis=1)


def are_separate(samples: NDArray[np.float32], rate: int) -> bool:
    """Whether the channels hold different sounds, as the two sides of a call do."""
    if samples.shape[1] == 1 or not len(samples):
        return False
    # Differences whiten the sound, so that hum or an offset on both sides does not relate them.
    changes, lags = np.diff(samples, axis=0, prepend=samples[:1]), round(MAX_DELAY_S * rate)
    norms = np.linalg.norm(changes, axis=0)
    loudest = np.pad(changes[:, norms.argmax()], lags)
    peaks = np.array([abs(np.correlate(loudest, channel)).max() for channel in changes.T])
    return bool((peaks < RELATED_ABOVE * norms.max() * norms).any())
