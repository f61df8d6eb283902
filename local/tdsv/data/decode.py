"""Audio formats: libsndfile for the lossless ones, FFmpeg for the rest.

Both libraries return the first part of a truncated file without complaint, so what they give is
held against what the header promises.
"""

import io
import os
import re
from typing import Any, BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from tdsv.data.containers import has_header, parts

Decoded = tuple[NDArray[np.float32], int]  # samples, (frames, channels), and their rate

# FFmpeg also reads playlists, which would make it open other files and addresses.
CONTAINERS = "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,w64,wav,wv"
HEADER_BYTES = 4096
MAX_OGG_PAGE_BYTES = 65307
BLOCK_FRAMES = 1 << 16
UNKNOWN_SIZE = 0x7F00_0000  # programs that write to a pipe declare about 2 or 4 GB
OVERSHOOT_S = 0.5  # a segment may end this far past its recording, as in Kaldi
SPARE_BYTES = 256  # a header may promise this much more than there is
RAW_CODINGS = {
    **{"s16le": ("PCM_16", "LITTLE"), "s16be": ("PCM_16", "BIG")},
    **{"s24le": ("PCM_24", "LITTLE"), "s32le": ("PCM_32", "LITTLE"), "f32le": ("FLOAT", "LITTLE")},
    **{"u8": ("PCM_U8", "FILE"), "mulaw": ("ULAW", "FILE"), "alaw": ("ALAW", "FILE")},
}
RAW_FORM = (
    "add its coding and rate to the path, as in call.raw:mulaw:8000 or call.raw:s16le:16000 "
    f"(codings: {', '.join(RAW_CODINGS)})"
)


class AudioError(Exception):
    """What is wrong with a recording, worded to follow its name."""


class _NoSamples(AudioError):
    def __init__(self) -> None:
        super().__init__("is empty: it holds no samples")


def too_long(limit_s: float) -> AudioError:
    return AudioError(f"is longer than the limit of {limit_s} s: cut it into shorter utterances")


def _truncated() -> AudioError:
    return AudioError("is truncated or damaged: copy or record it again")


def _unknown_format() -> AudioError:
    return AudioError(
        "is not audio in a known format (WAV, FLAC, SPHERE, MP3, M4A, Ogg, WebM), or its header "
        f"is damaged. If it has no header, {RAW_FORM}"
    )


def decode(file: BinaryIO, limit_s: float) -> Decoded:
    """All of a seekable file, also if it is several files joined end to end."""
    found = parts(file)
    if len(found) == 1:
        return _decode_part(found[0], limit_s)
    joined = f"is {len(found)} files joined end to end"
    blocks, forms, frames = [], set(), 0
    for number, part in enumerate(found, 1):
        try:
            samples, rate = _decode_part(part, limit_s)
        except _NoSamples:
            continue
        except AudioError as error:
            raise AudioError(f"{joined}, and part {number} {error}") from None
        blocks.append(samples)
        forms.add((rate, samples.shape[1]))
        frames += len(samples)
        if len(forms) > 1:
            raise AudioError(f"{joined}, with different rates or channels: convert them to one")
        if frames > limit_s * rate:
            raise too_long(limit_s)
    if not blocks:
        raise _NoSamples
    return np.concatenate(blocks), rate


def _decode_part(file: BinaryIO, limit_s: float) -> Decoded:
    return decode_span(file, 0.0, None, limit_s) or _decode_with_ffmpeg(file, limit_s)


def decode_raw(file: BinaryIO, form: str, limit_s: float) -> Decoded:
    """Samples without a header. `form` is "coding:rate" or "coding:rate:channels"."""
    coding, rate, channels = [*form.lower().split(":"), "1"][:3]
    if coding not in RAW_CODINGS or not int(rate) or not int(channels):
        raise AudioError(f"has no known coding and rate: {RAW_FORM}")
    if has_header(file):
        raise AudioError("has a header, which gives its coding and rate: leave them out")
    _header(file)  # refuses an empty file
    subtype, endian = RAW_CODINGS[coding]
    with soundfile.SoundFile(file, "r", int(rate), int(channels), subtype, endian, "RAW") as sound:
        if sound.frames > limit_s * sound.samplerate:
            raise too_long(limit_s)
        return _read_frames(sound, 0, sound.frames), sound.samplerate


def cut(frames: int, rate: int, start_s: float, end_s: float | None) -> tuple[int, int]:
    """The first frame of a segment, and the one after its last."""
    duration_s = frames / rate
    if start_s >= duration_s or (end_s or 0) > duration_s + OVERSHOOT_S:
        raise AudioError(f"lasts {duration_s:.2f} s, and the segment lies past its end")
    return round(start_s * rate), frames if end_s is None else min(frames, round(end_s * rate))


def decode_span(
    file: BinaryIO, start_s: float, end_s: float | None, limit_s: float
) -> Decoded | None:
    """Read part of a lossless file without decoding the rest. None for other formats."""
    size = file.seek(0, os.SEEK_END)
    header = _header(file)
    if not header.startswith((b"RIF", b"RF64", b"riff", b"fLaC", b"NIST", b"FORM", b".snd")):
        return None
    if b"embedded-shorten" in header:
        return None
    try:
        # Through a Python file, a damaged header prints tracebacks from libsndfile's callbacks.
        sound = soundfile.SoundFile(os.dup(file.fileno()) if isinstance(file, io.FileIO) else file)
    except soundfile.LibsndfileError:
        return None
    with sound:
        if not 0 < sound.frames < 1 << 62 or not sound.seekable():
            return None  # written as a stream, or with a telephone codec
        sizes = re.search(r"(?:data|SSND|Data Size) *: (\d+) \(should be (\d+)", sound.extra_info)
        if sizes:
            promised, present = int(sizes[1]), int(sizes[2])
            # Some recorders count the header as samples.
            spare = max(SPARE_BYTES, min(size - present, HEADER_BYTES))
            if present + spare < promised < UNKNOWN_SIZE:
                raise _truncated()
        if sound.frames < _sphere_frames(header):
            raise _truncated()
        first, last = cut(sound.frames, sound.samplerate, start_s, end_s)
        if last - first > limit_s * sound.samplerate:
            raise too_long(limit_s)
        return _read_frames(sound, first, last), sound.samplerate


def _read_frames(sound: soundfile.SoundFile, first: int, last: int) -> NDArray[np.float32]:
    blocks = [np.zeros((0, sound.channels), np.float32)]
    try:
        sound.seek(first)
        for start in range(first, last, BLOCK_FRAMES):
            wanted = min(BLOCK_FRAMES, last - start)
            block = sound.read(wanted, dtype="float32", always_2d=True)
            if len(block) < wanted:
                raise _truncated()
            blocks.append(block)
    except soundfile.LibsndfileError:
        raise _truncated() from None
    samples = np.concatenate(blocks)
    if sound.subtype == "PCM_32" and abs(samples).max(initial=0) <= 2**-16:
        samples *= 2**16  # 16-bit values, saved from an array of 32-bit integers
    return samples


def _header(file: BinaryIO) -> bytes:
    file.seek(0)
    header = file.read(HEADER_BYTES)
    file.seek(0)
    if not header:
        raise AudioError("is empty")
    return header


def _sphere_frames(header: bytes) -> int:
    count = re.search(rb"\nsample_count -i (\d{1,18})", header)
    return int(count[1]) if count and header.startswith(b"NIST") else 0


def _decode_with_ffmpeg(file: BinaryIO, limit_s: float) -> Decoded:
    import av  # slow to import, and most audio never needs it

    header = _header(file)
    if header.startswith(b"OggS") and _ends_inside_a_page(file):
        raise _truncated()
    # Before version 19, PyAV refuses tags that are not UTF-8 unless told otherwise.
    tags: Any = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        container = av.open(file, "r", options={"format_whitelist": CONTAINERS}, **tags)
    except (av.FFmpegError, OSError):
        raise _unknown_format() from None
    with container:
        if not container.streams.audio:
            raise AudioError("has no audio track")
        # Asked to decode such a stream, PyAV takes the whole process down.
        if container.streams.audio[0].codec_context is None:
            if coding := re.search(rb"sample_coding -s\d+ ([!-~]+)", header):
                raise AudioError(
                    f"is SPHERE with the coding {coding[1].decode()}, which cannot be read: "
                    "convert it with `sph2pipe -p -f wav`"
                )
            raise AudioError("has an unknown codec: convert it to WAV or FLAC")
        promised_s = _promised_s(container, header)
        if promised_s > limit_s + 1:
            raise too_long(limit_s)
        try:
            samples, rate = _read_stream(container, limit_s)
        except (av.FFmpegError, OSError, ValueError):
            # Samples without a header can look like MP3 to FFmpeg, until it decodes them.
            guessed = container.format.name in ("mp3", "aac") and not header.startswith(b"ID3")
            raise (_unknown_format() if guessed else _truncated()) from None
    # Lossy encoders pad, so their headers promise a little more than there is.
    if len(samples) < _sphere_frames(header) or len(samples) / rate < 0.95 * promised_s - 0.25:
        raise _truncated()
    return samples, rate


def _ends_inside_a_page(ogg: BinaryIO) -> bool:
    """Ogg states no total length, but each page lists the sizes of its parts."""
    ogg.seek(max(0, ogg.seek(0, os.SEEK_END) - MAX_OGG_PAGE_BYTES))
    tail = ogg.read()
    ogg.seek(0)
    page = tail[tail.rfind(b"OggS") :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _promised_s(container: Any, header: bytes) -> float:
    """The duration that the file states; 0 where FFmpeg only guesses it from the bit rate."""
    name, stream = container.format.name, container.streams.audio[0]
    if name == "mp3" and (b"Xing" in header or b"Info" in header) or name.startswith("mov"):
        return float((stream.duration or 0) * stream.time_base)
    if name.startswith(("matroska", "flac")) and len(container.streams) == 1:
        return (container.duration or 0) / 1e6 - (container.start_time or 0) / 1e6
    return 0.0


def _read_stream(container: Any, limit_s: float) -> Decoded:
    import av

    to_float = av.AudioResampler(format="flt")
    blocks, frames, rate = [], 0, 0
    for coded in container.decode(container.streams.audio[0]):
        for frame in to_float.resample(coded):
            rate = frame.sample_rate
            blocks.append(frame.to_ndarray().reshape(frame.samples, -1).astype(np.float32))
            frames += frame.samples
        if frames > limit_s * rate:
            raise too_long(limit_s)
    if not frames:
        raise _NoSamples
    return np.concatenate(blocks), rate
