"""Shortening long pauses, so that no score depends on how long the microphone was left open."""

import numpy as np

BLOCK_S = 0.01
DIGITAL_SILENCE = 2 / 32768
# Sound is what rises this share of the way from the background to the peak, in dB,
# and in any case what comes close to the peak.
RISE, CLOSE_DB, FAR_DB = 0.4, 12, 35


def between_zeros(samples: np.ndarray) -> slice:
    """All but the digital silence at either end."""
    alive = np.abs(samples) > DIGITAL_SILENCE
    return slice(int(alive.argmax()), len(alive) - int(alive[::-1].argmax()))


def near_sound(samples: np.ndarray, sample_rate: int, margin_s: float) -> np.ndarray:
    """The positions of the samples within `margin_s` of sound, without zeros at either end."""
    first, end, _ = between_zeros(samples).indices(len(samples))
    size = round(BLOCK_S * sample_rate)
    count = (end - first) // size
    if count < 10:
        return np.arange(len(samples))
    power = samples[first : first + count * size].reshape(count, size).var(1)
    level_db = 10 * np.log10(np.convolve(power, np.ones(3) / 3, "same") + 1e-12)
    peak, background = level_db.max(), np.sort(level_db)[count // 20]
    threshold = np.clip(background + RISE * (peak - background), peak - FAR_DB, peak - CLOSE_DB)
    reach = round(margin_s / BLOCK_S)
    near = np.convolve(level_db >= threshold, np.ones(2 * reach + 1))[reach : reach + count] > 0
    return first + np.flatnonzero(near.repeat(size))
