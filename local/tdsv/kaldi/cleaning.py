"""Taking out of a recording what is plainly no speech: clicks, offsets, hum and steady noise."""

import numpy as np

from tdsv.data.filters import filtered, frames_of, hann

CLICK_BLOCK_S = 0.004
# Speech stays near its peak for longer than this. A click towers over what lasts so long.
LONGEST_CLICK_S, CLICK_RATIO = 0.06, 2.5
RUMBLE_HZ = (62, 82)  # nothing passes below the first, and everything above the second
EDGE_S = 0.1
WINDOW_S = 0.032
# The noise at a frequency is a multiple of the power that it has in the quietest tenth of the time.
NOISE_QUANTILE, NOISE_MULTIPLE = 0.1, 2.0
LEAST_POWER_GAIN = 0.05


def without_clicks(samples: np.ndarray, rate: int) -> np.ndarray:
    """Each click is bridged by a straight line."""
    size, longest = round(CLICK_BLOCK_S * rate), round(LONGEST_CLICK_S / CLICK_BLOCK_S)
    swings = np.ptp(frames_of(samples, size, size), axis=1)
    if len(swings) <= 2 * longest:
        return samples
    too_high = swings > CLICK_RATIO * np.sort(swings)[-longest - 1]
    if not too_high.any():
        return samples
    in_click = np.zeros(len(samples), bool)
    in_click[: len(swings) * size] = (np.convolve(too_high, np.ones(3), "same") > 0).repeat(size)
    result, outside = samples.copy(), np.flatnonzero(~in_click)
    result[in_click] = np.interp(np.flatnonzero(in_click), outside, samples[outside])
    return result


def without_rumble(samples: np.ndarray, rate: int) -> np.ndarray:
    """Removes any offset, and the fundamental of mains hum."""
    # The signal is continued smoothly and faded out, so that an offset makes no step at its ends.
    edge = round(EDGE_S * rate)
    continued, fade = np.pad(samples, edge, "reflect", reflect_type="odd"), hann(2 * edge)
    continued[:edge] *= fade[:edge]
    continued[-edge:] *= fade[edge:]
    return filtered(continued, rate, lambda hertz: np.interp(hertz, RUMBLE_HZ, (0, 1)))[edge:-edge]


def without_noise(samples: np.ndarray, rate: int) -> np.ndarray:
    """Spectral subtraction. Noise that enrolment and attempt share would count as the voice."""
    shift = round(WINDOW_S * rate / 2)
    window, blocks = np.sqrt(hann(2 * shift)), -(-len(samples) // shift) + 1
    padded = np.pad(samples, (shift, blocks * shift - len(samples)), "reflect")
    spectra = np.fft.rfft(frames_of(padded, 2 * shift, shift) * window)

    power = np.pad(spectra.real**2 + spectra.imag**2, 1, "edge")
    power = power[:-2] + power[1:-1] + power[2:]
    power = power[:, :-2] + power[:, 1:-1] + power[:, 2:] + 1e-20
    quiet = int(NOISE_QUANTILE * len(power))
    noise = NOISE_MULTIPLE * np.partition(power, quiet, axis=0)[quiet]
    gains = np.sqrt(np.maximum(1 - noise / power, LEAST_POWER_GAIN))

    frames = np.fft.irfft(spectra * gains) * window
    return (frames[1:, :shift] + frames[:-1, shift:]).ravel()[: len(samples)]
