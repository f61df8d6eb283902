"""The one way in for audio: any file, command or array becomes mono samples at the model's rate."""

import io
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from tdsv.data.channels import are_separate, mix
from tdsv.data.containers import Memory, archived_wav, is_plain
from tdsv.data.decode import AudioError, Decoded, cut, decode, decode_raw, decode_span, too_long
from tdsv.data.effects import Channel, through
from tdsv.data.source import Audio, Location, locate
from tdsv.errors import InputError

MAX_DURATION_S = 600
MAX_RECORDING_S = 4 * 3600  # of a recording that must be decoded whole to cut segments from it
MAX_RATE = 768_000
MAX_CHANNELS = 64
MAX_PEAK = 100.0  # float audio may overshoot full scale, but not by 40 dB


def read_audio(path: Path, sample_rate: int) -> NDArray[np.float32]:
    """A file's samples: mono, at `sample_rate`, with full scale at 1. Never runs a command."""
    return conform(*read_native(Path(path), str(path)), sample_rate, str(path))


def read_native(source: Path | BinaryIO, name: str, limit_s: float = MAX_DURATION_S) -> Decoded:
    """The samples and rate of a file, or of the rest of an open one, for `conform`."""
    with _named(name):
        if isinstance(source, Path):
            return _decode_file(locate(str(source)), limit_s)
        return decode(Memory(source.read()), limit_s)


def load(audio: Audio, sample_rate: int) -> NDArray[np.float32]:
    """Like `read_audio`, for a row of a data directory. Runs the source if it is a command."""
    source = str(audio.source)
    with _named(source):
        if audio.is_segment:
            samples, rate = _segment(audio)
            samples = _side(samples, rate, audio.channel)
        else:
            samples, rate = _decode_source(source, MAX_DURATION_S)
    recorded = conform(samples, rate, sample_rate, source)
    if audio.effect:
        return through(recorded, sample_rate, Channel((audio.effect,), audio.effect_seed))
    return recorded


def conform(
    samples: ArrayLike, rate: int, sample_rate: int, name: str = "the recording"
) -> NDArray[np.float32]:
    """Check samples, (frames,) or (frames, channels) at `rate`, and convert them as files are."""
    with _named(name):
        mono = _mono(samples, rate, sample_rate)
    if rate != sample_rate:
        mono = soxr.resample(mono, rate, sample_rate)
    if not len(mono):
        raise InputError(f"{name} is empty: it holds no samples")
    return mono


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        raise InputError(f"{name} {error}") from None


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
        array = array / _half_range(array) - (array.dtype.kind == "u")
    peak = max(float(array.max()), -float(array.min()))
    if not np.isfinite(peak):
        raise AudioError("holds samples that are NaN or infinite")
    if peak > MAX_PEAK:
        raise AudioError(f"peaks at {peak:.3g} times full scale: scale it to between -1 and 1")
    array = array.astype(np.float32, copy=False)
    return mix(array.reshape(len(array), -1))


def _half_range(integers: np.ndarray) -> float:
    """Integers of 32 and 64 bits often hold narrower samples: Python's own arrive as 64."""
    if integers.itemsize < 4:
        return 2.0 ** (8 * integers.itemsize - 1)
    unsigned = integers.dtype.kind == "u"
    peak = max(int(integers.max()), -int(integers.min())) >> unsigned
    if integers.itemsize == 8 or peak <= 1 << 15:
        return 2.0**15
    if peak <= 1 << 23 and (integers & 0xFF).any():
        raise AudioError(
            "holds 32-bit integers that fill only 24 bits, so their scale is unclear: "
            "give floats between -1 and 1"
        )
    return 2.0**31


def _side(samples: NDArray[np.float32], rate: int, channel: int | None) -> NDArray[np.float32]:
    count = samples.shape[1]
    if channel is None:
        with np.errstate(all="ignore"):  # NaN and infinity are reported later, by name
            if not are_separate(samples, rate):
                return samples
        raise AudioError(
            "has a different sound on each channel, as a call has: "
            f"give the segment's channel, 0 to {count - 1}, as a fifth field in `segments`"
        )
    if channel >= count:
        raise AudioError(f"has no channel {channel}: it has {count}, and they count from 0")
    return samples[:, channel]


def _segment(audio: Audio) -> Decoded:
    source = str(audio.source)
    version = None
    if not audio.is_command:
        location = locate(source)
        with _open_file(location.path) as file:
            version = os.fstat(file.fileno()).st_ctime_ns
            can_enter = location.path == source and _is_plain(source, version)
            if can_enter and (
                span := decode_span(file, audio.start_s, audio.end_s, MAX_DURATION_S)
            ):
                return span
    samples, rate = _whole_recording(source, version)
    first, last = cut(len(samples), rate, audio.start_s, audio.end_s)
    return samples[first:last].copy(), rate


@lru_cache(maxsize=4096)
def _is_plain(path: str, version: int) -> bool:
    with _open_file(path) as file:
        return is_plain(file)


@lru_cache(maxsize=2)
def _whole_recording(source: str, version: int | None) -> Decoded:
    """Kept for the next segment, since this source cannot be entered in the middle."""
    return _decode_source(source, MAX_RECORDING_S)


def _decode_source(source: str, limit_s: float) -> Decoded:
    if not source.endswith("|"):
        return _decode_file(locate(source), limit_s)
    done = subprocess.run(source[:-1], shell=True, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split())[-300:]
        raise AudioError(f"failed with status {done.returncode}: {cause}")
    return decode(Memory(done.stdout), limit_s)


def _decode_file(location: Location, limit_s: float) -> Decoded:
    with _open_file(location.path) as file:
        if location.raw:
            return decode_raw(file, location.raw, limit_s)
        if location.offset is None:
            return decode(file, limit_s)
        if wav := archived_wav(file, location.offset):
            return decode(wav, limit_s)
    raise AudioError(
        "points at no WAV file within the archive: write wav.scp again with `wav-copy`. "
        "For audio without a header, give coding and rate, as in call.raw:mulaw:8000"
    )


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
        return Memory(file.read())
