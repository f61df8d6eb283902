"""Recordings as callers give them, and what can be said of one without a model."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdsv.data.audio import conform, read_native
from tdsv.data.decode import too_long
from tdsv.data.filters import frames_of, power_spectra
from tdsv.errors import BadAudio, InputError

PathLike = str | os.PathLike[str]
# A file, its content, or samples and their rate.
Recording = PathLike | bytes | BinaryIO | tuple[ArrayLike, int]

WINDOW_S, SHIFT_S = 0.032, 0.01
LOUD_RANGE_DB, BAND_RANGE_DB, DIGITAL_SILENCE_DB = 15, 45, -110
# Where a recording that is refused for its words is past one of these, that is the likelier cause.
MAX_CLIPPED_PERCENT, MIN_SNR_DB, MIN_BANDWIDTH_HZ, MIN_LEVEL_DB = 1.0, 15, 2500, -60


class Samples(NamedTuple):
    """Mono, at the rate of the recording."""

    samples: np.ndarray
    rate: int

    def at(self, rate: int, label: str) -> np.ndarray:
        try:
            return conform(self.samples, self.rate, rate, label)
        except InputError as error:
            raise BadAudio(*error.problems) from None


@dataclass(frozen=True)
class Report:
    """What enrolment got from one recording."""

    label: str
    speech_s: float
    level_db: float  # of the loud frames, against full scale
    snr_db: float  # how far the pauses are below them
    bandwidth_hz: int  # within the band that the bundle hears
    clipped_percent: float  # of the samples
    problem: str = ""  # why it is refused

    @property
    def flaw(self) -> str:
        """What was done to the sound that may keep its words from being heard."""
        if self.clipped_percent > MAX_CLIPPED_PERCENT:
            return f"is clipped ({self.clipped_percent:.0f}% of it): turn the microphone down"
        if self.level_db < MIN_LEVEL_DB:
            return f"is too quiet ({self.level_db:.0f} dB): turn the microphone up, or come closer"
        if self.snr_db < MIN_SNR_DB:
            return f"is too noisy ({self.snr_db:.0f} dB above the noise): find a quieter place"
        if self.bandwidth_hz < MIN_BANDWIDTH_HZ:
            return f"is muffled (little above {self.bandwidth_hz} Hz): try another microphone"
        return ""

    def __str__(self) -> str:
        return (
            f"{self.label}: {self.speech_s:.1f} s of speech, level {self.level_db:.0f} dB, "
            f"{self.snr_db:.0f} dB above the noise, up to {self.bandwidth_hz} Hz, "
            f"{self.clipped_percent:.1f}% clipped"
        )


def label_of(recording: Recording, otherwise: str = "The recording") -> str:
    return str(recording) if isinstance(recording, str | os.PathLike) else otherwise


def read(recording: Recording, label: str, limit_s: float) -> Samples:
    if isinstance(recording, bytes | bytearray | memoryview):
        recording = io.BytesIO(recording)
    try:
        if isinstance(recording, str | os.PathLike):
            recording = read_native(Path(recording), label, limit_s)
        elif hasattr(recording, "read") and not isinstance(recording, io.TextIOBase):
            recording = read_native(recording, label, limit_s)  # type: ignore[arg-type]
        if not isinstance(recording, tuple) or len(recording) != 2:
            raise InputError(
                "A recording is a path, bytes, a binary file, or a pair (samples, sample_rate)."
            )
        samples, rate = recording
        mono = conform(samples, rate, rate, label)
        if len(mono) > limit_s * rate:
            raise InputError(f"{label} {too_long(limit_s)}")
    except InputError as error:
        raise BadAudio(*error.problems) from None
    return Samples(mono, rate)


def measure(label: str, given: Samples, rate: int) -> Report:
    """All but the seconds of speech, which take a model."""
    length, samples = round(WINDOW_S * rate), given.at(rate, label)
    samples = np.pad(samples, (0, max(0, length - len(samples))))
    frames = frames_of(samples, length, round(SHIFT_S * rate))
    levels = 10 * np.log10(frames.var(1) + 1e-12)
    loud = levels >= np.quantile(levels, 0.97) - LOUD_RANGE_DB
    level = 10 * np.log10(frames[loud].var(1).mean() + 1e-12)
    sounding = levels[(levels > DIGITAL_SILENCE_DB) | loud]  # recorders often start with zeros
    spectrum = power_spectra(frames[loud], length).mean(0)
    audible = np.flatnonzero(spectrum >= spectrum.max() / 10 ** (BAND_RANGE_DB / 10))
    # Clipping piles samples up at the extremes, also if the level was lowered afterwards.
    raw = given.samples
    margin = 0.01 * np.ptp(raw)
    at_extremes = (raw > raw.max() - margin) | (raw < raw.min() + margin)
    return Report(
        label,
        speech_s=0.0,
        level_db=round(float(level), 1),
        snr_db=round(float(level - np.quantile(sounding, 0.05)), 1),
        bandwidth_hz=int(round(audible[-1] / WINDOW_S, -2)),
        clipped_percent=round(100 * float(at_extremes.mean()), 1),
    )
