"""The one way in for audio: any file, command or array becomes mono samples at the model's rate."""

import io
import os
import subprocess
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from tdsv.data.decode import AudioError, Decoded, cut, decode, decode_span, too_long
from tdsv.data.source import Audio
from tdsv.errors import InputError

MAX_DURATION_S = 600
MAX_RECORDING_S = 4 * 3600  # of a recording that must be decoded whole to cut segments from it
MAX_RATE = 768_000
MAX_CHANNELS = 64
MAX_PEAK = 100.0  # float audio may overshoot full scale, but not by 40 dB


def read_audio(path: Path, sample_rate: int) -> NDArray[np.float32]:
    """A file's samples: mono, at `sample_rate`, with full scale at 1. Never runs a command."""
    try:
        with _open_file(path) as file:
            samples, rate = decode(file, MAX_DURATION_S)
    except AudioError as error:
        raise InputError(f"{path} {error}") from None
    return conform(samples, rate, sample_rate, str(path))


def load(audio: Audio, sample_rate: int) -> NDArray[np.float32]:
    """Like `read_audio`, for a row of a data directory. Runs the source if it is a command."""
    try:
        if audio.is_segment:
            samples, rate = _segment(audio)
        else:
            with _open(str(audio.source)) as file:
                samples, rate = decode(file, MAX_DURATION_S)
    except AudioError as error:
        raise InputError(f"{audio.source} {error}") from None
    return conform(samples, rate, sample_rate, str(audio.source))


def conform(
    samples: ArrayLike, rate: int, sample_rate: int, name: str = "the recording"
) -> NDArray[np.float32]:
    """Check samples, (frames,) or (frames, channels) at `rate`, and convert them as files are."""
    try:
        mono = _mono(samples, rate, sample_rate)
    except AudioError as error:
        raise InputError(f"{name} {error}") from None
    if rate != sample_rate:
        mono = soxr.resample(mono, rate, sample_rate)
    if not len(mono):
        raise InputError(f"{name} is empty: it holds no samples")
    return mono


def _mono(samples: ArrayLike, rate: int, sample_rate: int) -> NDArray[np.float32]:
    try:
        array = np.asarray(samples)
    except ValueError:
        raise AudioError("has rows of different lengths") from None
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise AudioError("must be an array of numbers, (frames,) or (frames, channels)")
    if array.size == 0:
        raise AudioError("is empty: it holds no samples")
    if array.ndim == 2 and array.shape[1] > MAX_CHANNELS:
        raise AudioError(f"has {array.shape[1]} channels: give it as (frames, channels)")
    if not 0 < rate <= MAX_RATE:
        raise AudioError(f"has an impossible sample rate, {rate} Hz")
    if rate < sample_rate:
        raise AudioError(
            f"is sampled at {rate} Hz, below the model's {sample_rate} Hz, and the missing band "
            "would give wrong scores: record at a higher rate, or train with a lower sample_rate"
        )
    if len(array) > MAX_DURATION_S * rate:
        raise too_long(MAX_DURATION_S)
    if array.dtype.kind != "f":
        # Python's own integers arrive as 64 bits, a width that no recorder writes.
        half_range = 2.0 ** (15 if array.itemsize == 8 else 8 * array.itemsize - 1)
        array = array / half_range - (array.dtype.kind == "u")
    peak = max(float(array.max()), -float(array.min()))
    if not np.isfinite(peak):
        raise AudioError("holds samples that are NaN or infinite")
    if peak > MAX_PEAK:
        raise AudioError(f"peaks at {peak:.3g} times full scale: scale it to between -1 and 1")
    array = array.astype(np.float32, copy=False)
    return np.ascontiguousarray(array.mean(axis=1) if array.ndim == 2 else array)


def _segment(audio: Audio) -> Decoded:
    source = str(audio.source)
    version = None
    if not audio.is_command:
        with _open_file(source) as file:
            if span := decode_span(file, audio.start_s, audio.end_s, MAX_DURATION_S):
                return span
            version = os.fstat(file.fileno()).st_ctime_ns
    samples, rate = _whole_recording(source, version)
    first, last = cut(len(samples), rate, audio.start_s, audio.end_s)
    return samples[first:last].copy(), rate


@lru_cache(maxsize=2)
def _whole_recording(source: str, version: int | None) -> Decoded:
    """Kept for the next segment, since this source cannot be entered in the middle."""
    with _open(source) as file:
        return decode(file, MAX_RECORDING_S)


def _open(source: str) -> BinaryIO:
    if not source.endswith("|"):
        return _open_file(source)
    done = subprocess.run(source[:-1], shell=True, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split())[-300:]
        raise AudioError(f"failed with status {done.returncode}: {cause}")
    return io.BytesIO(done.stdout)


def _open_file(path: Path | str) -> BinaryIO:
    try:
        file = io.FileIO(path)  # unbuffered, since libsndfile moves its position too
    except FileNotFoundError:
        raise AudioError("does not exist") from None
    except OSError as error:
        raise AudioError(f"cannot be read: {error.strerror}") from None
    if file.seekable():
        return file
    with file:  # a pipe, such as /dev/stdin
        return io.BytesIO(file.read())
