"""Simulated channels: what a microphone, a line, a codec, noise or a room does to speech.

A channel is drawn from its seed, so two recordings with the same seed share it. Every channel
keeps the length and the timing of the speech.
"""

import io
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from tdsv.config.channels import ChannelKind
from tdsv.data.filters import fft_size, filtered

Effect = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]

TELEPHONE_RATE = 8000
# As libsndfile names them: GSM full rate, and ADPCM at 16 to 32 kbit/s.
CODECS = ("GSM610", "GSM610", "NMS_ADPCM_16", "NMS_ADPCM_24", "G721_32", "IMA_ADPCM")
SMOOTH_POINTS, RIPPLE_POINTS = 7, 24
MAX_EFFECTS = 2


class Channel(NamedTuple):
    kinds: tuple[ChannelKind, ...]
    seed: int


def _band_pass(hertz: np.ndarray, low_hz: float, high_hz: float, order: float) -> np.ndarray:
    """The gain of a Butterworth high-pass and low-pass."""
    rising = (hertz / low_hz) ** order
    return rising / np.sqrt((1 + rising**2) * (1 + (hertz / high_hz) ** (4 * order)))


def _curve(
    rate: int, deviation_db: float, rng: np.random.Generator, points: int = SMOOTH_POINTS
) -> Callable[[np.ndarray], np.ndarray]:
    """A random gain, with finer detail at low frequencies, as microphones have."""
    knots = np.linspace(0, 1, points) ** 1.5 * rate / 2
    gains_db = rng.normal(0, deviation_db, points)
    return lambda hertz: 10 ** (np.interp(hertz, knots, gains_db) / 20)


def _own_generator(samples: np.ndarray) -> np.random.Generator:
    """Recordings that share a channel share the kind of noise, but not its waveform."""
    return np.random.default_rng(zlib.crc32(samples.astype(np.float32).tobytes()))


def _mixed(samples: np.ndarray, added: np.ndarray, snr_db: float) -> np.ndarray:
    return samples + added * samples.std() / (added.std() + 1e-12) * 10 ** (-snr_db / 20)


def _coded(samples: np.ndarray, rate: int, coding: str) -> np.ndarray:
    narrow = soxr.resample(samples, rate, TELEPHONE_RATE) if rate != TELEPHONE_RATE else samples
    scale, file = 2 * np.abs(narrow).max() + 1e-9, io.BytesIO()
    soundfile.write(file, narrow / scale, TELEPHONE_RATE, coding, format="WAV")
    file.seek(0)
    decoded = soundfile.read(file, len(narrow))[0] * scale
    if rate != TELEPHONE_RATE:
        decoded = soxr.resample(decoded, TELEPHONE_RATE, rate)
    return np.resize(decoded, len(samples))


def equalizer(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Another microphone: a curve with ripples, a band, and faint noise of its own."""
    curve = _curve(rate, rng.uniform(3, 6), rng)
    ripple = _curve(rate, rng.uniform(0, 6), rng, RIPPLE_POINTS)
    band = rng.uniform(20, 600), rate * rng.uniform(0.3, 0.8), rng.uniform(1, 4)
    shaped = filtered(samples, rate, lambda f: curve(f) * ripple(f) * _band_pass(f, *band))
    return _mixed(shaped, _own_generator(samples).normal(size=len(samples)), rng.uniform(25, 50))


def telephone(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A handset's curve, a line's band, and 8-bit companding."""
    curve = _curve(rate, rng.uniform(0, 3), rng)
    band = rng.uniform(180, 480), rng.uniform(2800, 3800), rng.uniform(3, 8)
    # Digital links often end the band abruptly, a little above the handset's edge.
    end_hz = band[1] + rng.choice([200, np.inf])
    shaped = filtered(
        samples, rate, lambda f: curve(f) * _band_pass(f, *band) * np.clip((end_hz - f) / 200, 0, 1)
    )
    return _coded(shaped, rate, ("ALAW", "ULAW")[rng.integers(2)])


def codec(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A speech codec of low bit rate."""
    return _coded(samples, rate, CODECS[rng.integers(len(CODECS))])


def noise(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Noise of a random colour, steady or swelling, and at times with a wandering tone."""
    curve, tilt, snr_db = _curve(rate, 5, rng), rng.uniform(0, 1.2), rng.uniform(8, 24)
    swell_hz, swell_db = rng.uniform(0.5, 8), rng.choice([0, 3, 8])
    pitch_hz, tone_share = rng.uniform(90, 600), rng.choice([0, 0, 0, 1, 3])
    own, time_s = _own_generator(samples), np.arange(len(samples)) / rate

    def wandering() -> np.ndarray:
        points = own.normal(size=int(time_s[-1] * swell_hz) + 2)
        return np.interp(time_s * swell_hz, np.arange(len(points)), points)

    source = own.normal(size=len(samples))
    if tone_share:
        cycles = np.cumsum(pitch_hz * 1.1 ** wandering()) / rate
        pulses = np.diff(np.floor(cycles), prepend=0)
        source += tone_share * (pulses - pulses.mean()) / (pulses.std() + 1e-12)
    coloured = filtered(source, rate, lambda f: curve(f) / (1 + f / 200) ** tilt)
    return _mixed(samples, coloured * 10 ** (swell_db * wandering() / 20), snr_db)


def room(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Echoes that grow denser with time, and die away sooner at high frequencies."""
    reverberation_s, direct_db = rng.uniform(0.15, 0.8), rng.uniform(-3, 10)
    time_s = np.arange(int(reverberation_s * rate)) / rate
    arrives = rng.random(len(time_s)) < 0.02 + (time_s / rng.uniform(0.01, 0.06)) ** 2
    echoes = rng.normal(size=len(time_s)) * arrives * (time_s > 0.002)
    low = filtered(echoes, rate, lambda f: 1 / (1 + (f / 1500) ** 2))
    decay = 10 ** (-3 * time_s / reverberation_s)
    response = low * decay + (echoes - low) * decay ** rng.uniform(1, 1.6)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    size = fft_size(len(samples) + len(response))
    spectrum = np.fft.rfft(samples, size) * np.fft.rfft(response, size)
    return np.fft.irfft(spectrum, size)[: len(samples)]


def distortion(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """An overdriven input, or a gain that follows the level, as a compressor's or a gate's does."""
    limit, exponent = samples.std() * rng.uniform(1.5, 5) + 1e-12, rng.uniform(-0.5, 0.7)
    if rng.random() < 0.5:
        return np.clip(samples, -limit, limit)
    power = filtered(samples**2, rate, lambda f: np.exp(-((f / 12) ** 2)))
    return samples * np.clip(power / (samples.var() + 1e-12), 1e-3, 1) ** (exponent / 2)


# In the order in which speech meets them, each with its chance of being in a random channel.
EFFECTS: dict[ChannelKind, tuple[Effect, float]] = {
    "room": (room, 0.3),
    "noise": (noise, 0.3),
    "equalizer": (equalizer, 0.45),
    "distortion": (distortion, 0.12),
    "telephone": (telephone, 0.35),
    "codec": (codec, 0.15),
}


def random_channel(kinds: Sequence[ChannelKind], name: str) -> Channel:
    """One or two of these kinds, drawn for `name`. Without kinds, it changes nothing."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    while True:
        drawn = tuple(
            k for k, (_, chance) in EFFECTS.items() if rng.random() < chance and k in kinds
        )
        if not kinds or 1 <= len(drawn) <= MAX_EFFECTS:
            return Channel(drawn, int(rng.integers(1 << 32)))


def through(samples: np.ndarray, rate: int, channel: Channel) -> np.ndarray:
    """At the level that the samples had, unless that would pass full scale."""
    if not channel.kinds:
        return samples
    result = samples.astype(np.float64)
    for kind, (effect, _) in EFFECTS.items():
        if kind in channel.kinds:
            rng = np.random.default_rng([channel.seed, zlib.crc32(kind.encode())])
            result = effect(result, rate, rng)
    result *= samples.std() / (result.std() + 1e-12)
    return (result / max(1, np.abs(result).max())).astype(np.float32)
