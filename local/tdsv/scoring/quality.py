"""What a channel did to a recording, as measures that depend little on the voice or words."""

from typing import NamedTuple, Self

import numpy as np

from tdsv.data.filters import frames_of, power_spectra, quantile

WINDOW_S, SHIFT_S, SPECTRUM_S = 0.025, 0.01, 0.032
BAND_EDGES_HZ = (62, 219, 406, 812, 1500, 2250, 3000, 3500, 3906)
VOICE_BANDS, MIDDLE_BANDS = slice(1, 6), slice(2, 5)
NOISE_BANDS, TEXTURE_BANDS = [1, 3, 5, 7], [2, 3, 4, 5, 6]
DYNAMIC_RANGE_DB = 40  # less noise than this makes no difference
# Echoes and ripples show in finer bands than those above.
FINE_RANGE_HZ, ECHO_BANDS, RIPPLE_BANDS = (250, 3250), 12, 24
SLOPE_FRAMES = 4
SKEW_SCALE = 4  # gives the skewness about the spread of the measures in dB

# For each measure, the problem that it shows when it is unusually low, and unusually high.
PROBLEMS = (
    *(
        (f"too little sound from {low} to {high} Hz", f"too much sound from {low} to {high} Hz")
        for low, high in zip(BAND_EDGES_HZ, BAND_EDGES_HZ[1:], strict=False)
    ),
    *[("too much noise", "pauses cut to silence")] * len(NOISE_BANDS),
    *[("a blurred spectrum, as from distortion", "holes in the spectrum, as from a codec")]
    * len(TEXTURE_BANDS),
    ("sounds that break off, as with a noise gate", "too much reverberation"),
    ("sounds that break off, as with a noise gate", "too much reverberation"),
    ("too much reverberation", "sounds that start abruptly, as with a noise gate"),
    ("an unnaturally even spectrum", "peaks and dips in the spectrum, as from a poor microphone"),
    ("clipping", "crackle"),
    ("clipping or a limiter", "bursts far louder than the speech"),
)


class Quality(NamedTuple):
    """Of an enrolment, as sums to which more recordings can be added."""

    speech_s: np.ndarray = np.zeros(())
    total: np.ndarray = np.zeros(len(PROBLEMS))  # of each recording's measures times its seconds

    @property
    def mean(self) -> np.ndarray:
        return self.total / max(float(self.speech_s), 1e-9)

    def plus(self, speech_s: float, measures: np.ndarray) -> Self:
        return type(self)(np.asarray(self.speech_s + speech_s), self.total + speech_s * measures)


def _db(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power)


def _fine_bands(spectra: np.ndarray, count: int) -> np.ndarray:
    first, end = (round(hertz * SPECTRUM_S) for hertz in FINE_RANGE_HZ)
    return spectra[..., first:end].reshape(*spectra.shape[:-1], count, -1).mean(-1)


def _echoes(power: np.ndarray, loud: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How fast sounds die away in each band, and how much more abruptly they rise than fall."""
    bands = _fine_bands(power, ECHO_BANDS)
    levels = _db(bands + 1e-3 * bands[loud].mean(0))
    slopes = np.pad(levels, ((0, SLOPE_FRAMES), (0, 0)), "edge")[SLOPE_FRAMES:] - levels
    squares = slopes * slopes
    skewness = (squares * slopes).mean() / (squares.mean() + 1e-6) ** 1.5
    return quantile(slopes[loud].ravel(), 0.05), SKEW_SCALE * skewness


def measure_quality(samples: np.ndarray, rate: int) -> np.ndarray:
    """One value for each of PROBLEMS."""
    frames = frames_of(samples, round(WINDOW_S * rate), round(SHIFT_S * rate))
    frames = np.pad(frames, ((0, max(0, 2 * SLOPE_FRAMES - len(frames))), (0, 0)), "wrap")
    edges = np.round(np.array(BAND_EDGES_HZ) * SPECTRUM_S).astype(int)
    power = power_spectra(frames, round(SPECTRUM_S * rate))[:, : edges[-1]]
    power += 1e-7 * power.mean() + 1e-20

    def by_band(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)

    bands = by_band(power)
    loudness = _db(bands[:, VOICE_BANDS] @ np.diff(edges)[VOICE_BANDS])
    background, peak = quantile(loudness, 0.05), quantile(loudness, 0.97)
    loud = loudness >= np.clip((background + peak) / 2, peak - 22, peak - 8)

    levels = _db(bands[loud].mean(0))
    noise = _db(quantile((bands[:-2] + bands[1:-1] + bands[2:]) / 3, 0.1))
    spectrum = _db(power[loud]).mean(0, keepdims=True)
    unevenness = _db(bands[loud]).mean(0) - by_band(spectrum)[0]
    envelope = np.pad(np.maximum(loudness, peak - 35), (SLOPE_FRAMES, 0), "edge")
    slopes = envelope[SLOPE_FRAMES:] - envelope[:-SLOPE_FRAMES]
    swings = np.abs(frames[loud]).max(1) + 1e-10
    return np.r_[
        levels - levels[MIDDLE_BANDS].mean(),
        np.minimum(levels - noise, DYNAMIC_RANGE_DB)[NOISE_BANDS],
        unevenness[TEXTURE_BANDS],
        _echoes(power, loud),
        quantile(slopes[loud], 0.9),  # how fast sounds rise
        np.abs(np.diff(_fine_bands(spectrum, RIPPLE_BANDS), 2)).mean(),
        _db(swings**2 / (frames[loud].var(1) + 1e-20)).mean(),
        2 * _db(swings.max() / quantile(swings, 0.5)),
    ]
