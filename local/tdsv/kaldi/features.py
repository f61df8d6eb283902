"""Front ends. Everything is per utterance, so no score depends on who else was recorded."""

from functools import cache
from typing import Any

import numpy as np

from tdsv.config.acoustic import MEL_CORNER_HZ, FrontEnd, Mfcc
from tdsv.kaldi.binding import Binding
from tdsv.kaldi.lpc import lpc_cepstra

FULL_SCALE = 32768  # Kaldi works on 16-bit sample values
FRAMES_MS = {"mfcc": (25, 10), "lpcc": (32, 8)}  # length and shift
PREEMPHASIS = 0.97
LOWEST_HZ = 20.0  # Kaldi's
BAND_CEPSTRA_SCALE = 10  # about what liftering gives, for which Kaldi's variance floor is made
ROUNDING_NOISE = 12**-0.5  # the deviation that rounding to 16 bits adds


def frame_shift_s(settings: FrontEnd) -> float:
    return FRAMES_MS[settings.kind][1] / 1000


@cache
def _white_noise() -> np.ndarray:
    """Of unit variance. Kaldi's own dither is random, which would make scores vary."""
    return np.random.default_rng(0).uniform(-(3**0.5), 3**0.5, 1 << 16).astype(np.float32)


def mfcc_options(settings: Mfcc, sample_rate: int) -> dict[str, Any]:
    """Fields of Kaldi's MfccOptions.

    The corner of Kaldi's mel scale is fixed, so to move it Kaldi is told of a slower recording.
    """
    slowness = settings.corner_hz / MEL_CORNER_HZ
    # Kaldi rounds lengths down to whole samples, so half a sample keeps them as they were.
    spare_ms = 0 if slowness == 1 else 500 / sample_rate
    length_ms, shift_ms = ((ms + spare_ms) * slowness for ms in FRAMES_MS["mfcc"])
    highest_hz = settings.highest_hz or 0  # to Kaldi, 0 is half the rate
    return {
        "frame_opts.samp_freq": sample_rate / slowness,
        "frame_opts.frame_length_ms": length_ms,
        "frame_opts.frame_shift_ms": shift_ms,
        "frame_opts.window_type": "hamming",
        "frame_opts.preemph_coeff": PREEMPHASIS,
        "frame_opts.dither": 0.0,
        "mel_opts.num_bins": settings.mel_bands,
        "mel_opts.low_freq": LOWEST_HZ / slowness,
        "mel_opts.high_freq": (highest_hz if highest_hz < sample_rate / 2 else 0) / slowness,
        "num_ceps": settings.cepstra,
        "use_energy": False,
    }


@cache
def _dct(bands: int) -> np.ndarray:
    """The orthogonal (bands, bands) matrix by which Kaldi turns log energies into cepstra."""
    n = np.arange(bands)
    cosines = np.cos(np.pi / bands * (n[:, None] + 0.5) * n)
    return (cosines * np.sqrt(np.where(n, 2, 1) / bands)).astype(np.float32)


def log_bands(
    binding: Binding, signal: np.ndarray, options: dict[str, Any], warp: float
) -> np.ndarray:
    """Kaldi's filter bank, (frames, bands), from a full set of its cepstra."""
    bands = options["mel_opts.num_bins"]
    every_cepstrum = options | {"num_ceps": bands, "cepstral_lifter": 0.0}
    return binding.mfcc(signal, every_cepstrum, warp) @ _dct(bands).T


def _loud(energy: np.ndarray) -> np.ndarray:
    """Which frames are nearer to the peak than to the background, by a logarithmic measure."""
    return energy >= (energy.max() + np.sort(energy)[len(energy) // 20]) / 2


def _with_band_floor(bands: np.ndarray, floor_db: float) -> np.ndarray:
    """No filter changes the result but for a constant, since the floor moves with each band."""
    energies = np.exp(bands)
    return np.log(energies + energies[_loud(bands.sum(1))].mean(0) * 10 ** (-floor_db / 10))


def cepstra(binding: Binding, samples: np.ndarray, rate: int, settings: FrontEnd) -> np.ndarray:
    """(frames, cepstra), from samples of full scale 1."""
    signal, noise = samples * np.float32(FULL_SCALE), ROUNDING_NOISE
    if settings.noise_floor_db is not None:
        # Masks the faint background, which tells of the room and not of the voice.
        noise = max(noise, float(signal.std()) * 10 ** (-settings.noise_floor_db / 20))
    signal += noise * np.resize(_white_noise(), len(signal))
    warp = float(settings.warp)
    if settings.kind == "mfcc":
        options = mfcc_options(settings, rate)
        if settings.band_floor_db is None:
            return binding.mfcc(signal, options, warp)
        bands = _with_band_floor(log_bands(binding, signal, options, warp), settings.band_floor_db)
        return BAND_CEPSTRA_SCALE * bands @ _dct(settings.mel_bands)[:, : settings.cepstra]
    length, shift = (rate * ms // 1000 for ms in FRAMES_MS["lpcc"])
    emphasized = signal[1:] - PREEMPHASIS * signal[:-1]
    # Scaled to the range of MFCCs, for which Kaldi's variance floor is made.
    return 100 * lpc_cepstra(emphasized, settings.cepstra, length, shift, warp)


def normalized(cepstra: np.ndarray, method: str) -> np.ndarray:
    result = cepstra.astype(np.float32)
    if method == "mean":
        result -= cepstra.mean(0, np.float64)
    elif method == "loud-mean":
        result -= cepstra[_loud(cepstra[:, 0])].mean(0, np.float64)
    elif method == "level":  # of the loud frames, so that pauses do not count
        energy = result[:, 0]
        energy -= energy[_loud(energy)].mean()
    return result
