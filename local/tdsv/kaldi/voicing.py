"""Whether a recording holds a voice at all. A forced alignment finds the words in anything."""

import numpy as np

WINDOW_S, SHIFT_S = 0.04, 0.02
PITCH_HZ = (60, 500)
VOICE_BAND_HZ = (80, 2000)
MIN_PERIODICITY = 0.4
MIN_CONTRAST_DB = 6  # over the quietest frames: steady hum and tones have none
BLOCK_FRAMES = 16


def voiced_s(samples: np.ndarray, sample_rate: int, enough_s: float = np.inf) -> float:
    """The time for which the signal is periodic and stands out; counting stops at `enough_s`."""
    length, shift = round(WINDOW_S * sample_rate), round(SHIFT_S * sample_rate)
    frames = np.lib.stride_tricks.sliding_window_view(samples, length)[::shift]
    energy = frames.var(1)
    floor = np.sort(energy)[len(energy) // 20] * 10 ** (MIN_CONTRAST_DB / 10)
    loudest = np.argsort(-energy)[: np.count_nonzero(energy > floor)]

    hertz = np.fft.rfftfreq(2 * length, 1 / sample_rate)
    # The weights rise with frequency, or rumble would correlate with itself like a voice.
    weights = np.where((hertz >= VOICE_BAND_HZ[0]) & (hertz <= VOICE_BAND_HZ[1]), hertz, 0)
    lags = np.arange(sample_rate // PITCH_HZ[1], sample_rate // PITCH_HZ[0])
    voiced = 0
    for start in range(0, len(loudest), BLOCK_FRAMES):
        block = frames[loudest[start : start + BLOCK_FRAMES]]
        power = np.abs(np.fft.rfft(block - block.mean(1, keepdims=True), 2 * length)) ** 2
        correlation = np.fft.irfft(power * weights)
        peak = (correlation[:, lags] * length / (length - lags)).max(1)
        voiced += int(np.count_nonzero(peak > MIN_PERIODICITY * correlation[:, 0]))
        if voiced * SHIFT_S >= enough_s:
            break
    return voiced * SHIFT_S
