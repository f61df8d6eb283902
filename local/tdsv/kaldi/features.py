"""Front ends. Everything is per utterance, so no score depends on who else was recorded."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from tdsv.kaldi.binding import Binding
from tdsv.kaldi.lpc import lpc_cepstra

FULL_SCALE = 32768  # Kaldi works on 16-bit sample values
FRAMES_MS = {"mfcc": (25, 10), "lpcc": (32, 8)}  # length and shift
MIN_DURATION_S = 0.05
PREEMPHASIS = 0.97


def frame_shift_s(settings: Mapping[str, Any]) -> float:
    return FRAMES_MS[settings["kind"]][1] / 1000


def is_silent(samples: np.ndarray, sample_rate: int) -> bool:
    """Too short for a few frames, or never moving by more than dither does."""
    return len(samples) < MIN_DURATION_S * sample_rate or np.ptp(samples) * FULL_SCALE <= 4


@cache
def _dither() -> np.ndarray:
    """Kaldi's dither is random. This one is as strong as 16-bit rounding, and always the same."""
    return np.random.default_rng(0).uniform(-0.5, 0.5, 1 << 16).astype(np.float32)


def mfcc_options(settings: Mapping[str, Any], sample_rate: int) -> dict[str, Any]:
    """Fields of Kaldi's MfccOptions."""
    length_ms, shift_ms = FRAMES_MS["mfcc"]
    return {
        "frame_opts.samp_freq": float(sample_rate),
        "frame_opts.frame_length_ms": float(length_ms),
        "frame_opts.frame_shift_ms": float(shift_ms),
        "frame_opts.window_type": "hamming",
        "frame_opts.preemph_coeff": PREEMPHASIS,
        "frame_opts.dither": 0.0,
        "mel_opts.num_bins": settings["mel_bands"],
        "num_ceps": settings["cepstra"],
        "use_energy": False,
    }


def compute_features(
    binding: Binding, samples: np.ndarray, sample_rate: int, settings: Mapping[str, Any]
) -> np.ndarray:
    """(frames, dimensions) for samples of full scale 1 that are not silent."""
    signal = samples * np.float32(FULL_SCALE) + np.resize(_dither(), len(samples))
    if settings["kind"] == "mfcc":
        cepstra = binding.mfcc(signal, mfcc_options(settings, sample_rate))
    else:
        length, shift = (sample_rate * ms // 1000 for ms in FRAMES_MS["lpcc"])
        emphasized = signal[1:] - PREEMPHASIS * signal[:-1]
        # Scaled to the range of MFCCs, for which Kaldi's variance floor is made.
        cepstra = 100 * lpc_cepstra(emphasized, settings["cepstra"], length, shift)
    if settings["normalize"] == "mean":
        cepstra -= cepstra.mean(0)
    return binding.add_deltas(cepstra.astype(np.float32), settings["deltas"])
