"""LPC cepstra, Matsui and Furui's front end. Kaldi has no plain LPC, so this is NumPy."""

import numpy as np


def levinson(autocorrelation: np.ndarray) -> np.ndarray:
    """(frames, order + 1) to the predictors a, (frames, order): x[n] ~ sum a[k] x[n - k]."""
    r = autocorrelation
    predictors = np.zeros_like(r[:, 1:])
    error = r[:, 0].copy()
    for i in range(predictors.shape[1]):
        known = predictors[:, :i]
        reflection = (r[:, i + 1] - (known * r[:, i:0:-1]).sum(1)) / error
        known -= reflection[:, None] * known[:, ::-1]
        predictors[:, i] = reflection
        error *= 1 - reflection**2
    return predictors


def lpc_to_cepstra(predictors: np.ndarray) -> np.ndarray:
    """c[n] = a[n] + sum over k < n of (k / n) c[k] a[n - k]; both (frames, order), from n = 1."""
    cepstra = predictors.copy()
    for n in range(2, predictors.shape[1] + 1):
        terms = cepstra[:, : n - 1] * predictors[:, n - 2 :: -1]
        cepstra[:, n - 1] += terms @ (np.arange(1, n) / n)
    return cepstra


def lpc_cepstra(
    samples: np.ndarray, order: int, length: int, shift: int, warp: float = 1.0
) -> np.ndarray:
    """(frames, order), by the autocorrelation method on Hamming windows of `length` samples.

    `warp` divides all frequencies, as a longer vocal tract would.
    """
    frames = np.lib.stride_tricks.sliding_window_view(samples, length)[::shift] * np.hamming(length)
    power = np.abs(np.fft.rfft(frames, 2 * length)) ** 2
    if warp != 1:
        power = power[:, np.minimum(np.rint(np.arange(length + 1) * warp), length).astype(int)]
    autocorrelation = np.fft.irfft(power)[:, : order + 1].copy()
    autocorrelation[:, 0] = autocorrelation[:, 0] * (1 + 1e-9) + 1e-9  # keeps pure tones solvable
    return lpc_to_cepstra(levinson(autocorrelation))
