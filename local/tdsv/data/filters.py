"""Filtering and short-time spectra, by the FFT."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

RINGING_S = 0.25  # no filter here rings for longer


def fft_size(samples: int) -> int:
    """At least `samples`, with only small prime factors."""
    step = 1 << max(0, samples.bit_length() - 4)
    return next(k * step for k in (8, 9, 10, 12, 15, 16) if k * step >= samples)


def filtered(
    samples: np.ndarray, rate: int, gain: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Apply a gain, given as a function of frequency in Hz, without delay."""
    size = fft_size(len(samples) + round(RINGING_S * rate))
    spectrum = np.fft.rfft(samples, size)
    spectrum *= gain(np.fft.rfftfreq(size, 1 / rate))
    return np.fft.irfft(spectrum, size)[: len(samples)]


def frames_of(samples: np.ndarray, length: int, shift: int) -> np.ndarray:
    """A view of (frames, length)."""
    return np.lib.stride_tricks.sliding_window_view(samples, length)[::shift]


@cache
def hann(length: int) -> np.ndarray:
    """The periodic window, whose copies add up to 1 when they overlap by half."""
    window = np.hanning(length + 1)[:-1].astype(np.float32)
    window.flags.writeable = False
    return window


def power_spectra(frames: np.ndarray, size: int) -> np.ndarray:
    """(frames, size // 2 + 1), under a Hann window."""
    window = hann(frames.shape[1])
    # NumPy transforms several rows at once only if it need not pad them itself.
    padded = np.zeros((len(frames), size), np.result_type(frames, window))
    padded[:, : len(window)] = (frames * window)[:, :size]
    spectra = np.fft.rfft(padded)
    return spectra.real**2 + spectra.imag**2


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """As `np.quantile` along the first axis, which takes ten times as long for a few hundred."""
    ordered, place = np.sort(values, axis=0), share * (len(values) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return low + (high - low) * (place % 1)
