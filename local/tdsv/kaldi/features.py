"""Front ends. Everything is per utterance, so no score depends on who else was recorded."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from tdsv.config.acoustic import FrontEnd, Mfcc
from tdsv.kaldi.binding import Binding
from tdsv.kaldi.lpc import lpc_cepstra
from tdsv.kaldi.pauses import near_sound
from tdsv.kaldi.voicing import voiced_s

FULL_SCALE = 32768  # Kaldi works on 16-bit sample values
FRAMES_MS = {"mfcc": (25, 10), "lpcc": (32, 8)}  # length and shift
MIN_DURATION_S = 0.05
PREEMPHASIS = 0.97
ROUNDING_NOISE = 12**-0.5  # the deviation that rounding to 16 bits adds


def frame_shift_s(settings: FrontEnd) -> float:
    return FRAMES_MS[settings.kind][1] / 1000


def kept_positions(samples: np.ndarray, sample_rate: int, settings: FrontEnd) -> np.ndarray:
    """Which samples the features are made from."""
    margin_s = settings.pause_margin_s
    return near_sound(samples, sample_rate, margin_s) if margin_s else np.arange(len(samples))


def is_silent(samples: np.ndarray, sample_rate: int, settings: FrontEnd) -> bool:
    """Too short for a few frames, never moving by more than dither does, or without a voice."""
    if len(samples) < MIN_DURATION_S * sample_rate or np.ptp(samples) * FULL_SCALE <= 4:
        return True
    needed_s = settings.min_voiced_s
    return bool(needed_s) and voiced_s(samples, sample_rate, needed_s) < needed_s


@cache
def _white_noise() -> np.ndarray:
    """Of unit variance. Kaldi's own dither is random, which would make scores vary."""
    return np.random.default_rng(0).uniform(-(3**0.5), 3**0.5, 1 << 16).astype(np.float32)


def mfcc_options(settings: Mfcc, sample_rate: int) -> dict[str, Any]:
    """Fields of Kaldi's MfccOptions."""
    length_ms, shift_ms = FRAMES_MS["mfcc"]
    return {
        "frame_opts.samp_freq": float(sample_rate),
        "frame_opts.frame_length_ms": float(length_ms),
        "frame_opts.frame_shift_ms": float(shift_ms),
        "frame_opts.window_type": "hamming",
        "frame_opts.preemph_coeff": PREEMPHASIS,
        "frame_opts.dither": 0.0,
        "mel_opts.num_bins": settings.mel_bands,
        "num_ceps": settings.cepstra,
        "use_energy": False,
    }


def _cepstra(binding: Binding, samples: np.ndarray, rate: int, settings: FrontEnd) -> np.ndarray:
    signal, noise = samples * np.float32(FULL_SCALE), ROUNDING_NOISE
    if settings.noise_floor_db is not None:
        # Masks the faint background, which tells of the room and not of the voice.
        noise = max(noise, float(signal.std()) * 10 ** (-settings.noise_floor_db / 20))
    signal += noise * np.resize(_white_noise(), len(signal))
    warp = float(settings.warp)
    if settings.kind == "mfcc":
        return binding.mfcc(signal, mfcc_options(settings, rate), warp)
    length, shift = (rate * ms // 1000 for ms in FRAMES_MS["lpcc"])
    emphasized = signal[1:] - PREEMPHASIS * signal[:-1]
    # Scaled to the range of MFCCs, for which Kaldi's variance floor is made.
    return 100 * lpc_cepstra(emphasized, settings.cepstra, length, shift, warp)


def _normalize(cepstra: np.ndarray, method: str) -> np.ndarray:
    result = cepstra.astype(np.float32)
    if method == "mean":
        result -= cepstra.mean(0, np.float64)
    elif method == "level":  # of the loud frames, so that pauses do not count
        energy = result[:, 0]
        quiet = np.sort(energy)[len(energy) // 20]
        energy -= energy[energy >= (energy.max() + quiet) / 2].mean()
    return result


@dataclass(frozen=True, eq=False)
class Sound:
    """An utterance's samples, of full scale 1. Each front end's features are computed once."""

    samples: np.ndarray
    sample_rate: int
    binding: Binding
    _cepstra: dict[FrontEnd, np.ndarray] = field(default_factory=dict, init=False)
    _features: dict[FrontEnd, np.ndarray] = field(default_factory=dict, init=False)

    def is_silent(self, front_end: FrontEnd) -> bool:
        return is_silent(self.samples, self.sample_rate, front_end)

    def features(self, front_end: FrontEnd) -> np.ndarray:
        """(frames, dimensions), of a sound that is not silent."""
        if front_end not in self._features:
            # Front ends often differ only in what follows the cepstra.
            analysis = front_end.but(normalize="none", deltas=0, min_voiced_s=0)
            if analysis not in self._cepstra:
                kept = self.samples[kept_positions(self.samples, self.sample_rate, analysis)]
                self._cepstra[analysis] = _cepstra(self.binding, kept, self.sample_rate, analysis)
            normalized = _normalize(self._cepstra[analysis], front_end.normalize)
            self._features[front_end] = self.binding.add_deltas(normalized, front_end.deltas)
        return self._features[front_end]
