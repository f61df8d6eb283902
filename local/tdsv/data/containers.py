"""Finding the audio in files that hold more than their first header says.

Decoders stop at the end of what that header describes, and drop the rest without a word.
"""

import io
import os
import re
from itertools import pairwise
from typing import BinaryIO

ID3 = rb"ID3[\x02-\x04]\x00[\x00\x40\x80\xc0][\x00-\x7f]{4}"  # the tag that starts an MP3
# How a file of each format starts. None is short enough to occur in audio by chance.
STARTS = tuple(
    re.compile(start, re.DOTALL)
    for start in (
        rb"RIFF....WAVE",
        rb"RIFX....WAVE",
        rb"RF64....WAVE",
        rb"riff\x2e\x91\xcf\x11",
        rb"FORM....AIF[FC]",
        rb"fLaC[\x00\x80]\x00\x00\x22",
        rb"NIST_1A\n",
        rb"\.snd\x00\x00\x00",
        rb"caff\x00\x01\x00\x00",
        rb"#!AMR[\n-]",
        rb"\x00\x00\x00.ftyp",
        rb"\x1a\x45\xdf\xa3.{1,8}\x42[\x82\x86\xf7]",  # WebM
        ID3,
    )
)
LONGEST_START = 16
SCAN_BYTES = 1 << 20
STRAY_BYTES = 1024  # this much after a WAV file's last chunk is padding, not audio
TAGS = (b"ID3", b"TAG", b"APETAGEX")


class Memory(io.BytesIO):
    """Seeks as a real file does. An exception in libsndfile's callback would print a traceback."""

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        try:
            return super().seek(offset, whence)
        except (ValueError, OverflowError):
            return self.tell()


def has_header(file: BinaryIO) -> bool:
    return _format(file) is not None


def is_plain(file: BinaryIO) -> bool:
    """Whether the first header describes the whole file."""
    return len(_starts(file)) == 1 and _understated_size_at(file) is None


def parts(file: BinaryIO) -> list[BinaryIO]:
    """The files that were joined end to end into this one, each with a header that covers it."""
    starts = _starts(file)
    if len(starts) == 1:
        return [_covered(file)]
    bounds = [*starts, file.seek(0, os.SEEK_END)]
    return [_covered(Memory(_read(file, start, end - start))) for start, end in pairwise(bounds)]


def archived_wav(archive: BinaryIO, offset: int) -> BinaryIO | None:
    """The WAV file that starts at `offset` of a Kaldi archive, if one does."""
    size = archive.seek(0, os.SEEK_END)
    header = _read(archive, min(offset, size), 12)
    if not STARTS[0].match(header):
        return None
    return Memory(_read(archive, offset, min(8 + int.from_bytes(header[4:8], "little"), size)))


def _read(file: BinaryIO, start: int, count: int = -1) -> bytes:
    file.seek(start)
    return file.read(count)


def _format(file: BinaryIO) -> re.Pattern[bytes] | None:
    header = _read(file, 0, LONGEST_START)
    return next((start for start in STARTS if start.match(header)), None)


def _starts(file: BinaryIO) -> list[int]:
    if (pattern := _format(file)) is None:
        return [0]
    found, size = set(), file.seek(0, os.SEEK_END)
    for position in range(0, size, SCAN_BYTES):
        block = _read(file, position, SCAN_BYTES + LONGEST_START)
        found |= {position + match.start() for match in pattern.finditer(block)}
    if pattern.pattern == ID3:  # a tag that follows another, or ends the file, starts no audio
        tag_ends = {start: _tag_end(file, start) for start in found}
        found = {0} | {
            s for s in found - set(tag_ends.values()) if tag_ends[s] + STRAY_BYTES < size
        }
    return sorted(found)


def _tag_end(file: BinaryIO, start: int) -> int:
    digits = _read(file, start + 6, 4)  # of 7 bits each
    return start + 10 + sum(digit << 7 * power for power, digit in enumerate(reversed(digits)))


def _covered(file: BinaryIO) -> BinaryIO:
    """A recorder that is cut off, or that streams, leaves the size that it wrote first."""
    if (size_at := _understated_size_at(file)) is None:
        return file
    content = bytearray(_read(file, 0))
    for at in (4, size_at):
        content[at : at + 4] = min(len(content) - at - 4, 0xFFFF_FFFF).to_bytes(4, "little")
    return Memory(content)


def _understated_size_at(wav: BinaryIO) -> int | None:
    """Where the size of the samples is written, if what follows them is no chunk and no tag."""
    if _format(wav) is not STARTS[0]:
        return None
    position, end, size_at = 12, wav.seek(0, os.SEEK_END), None
    while end - position > STRAY_BYTES or (size_at is None and position < end):
        header = _read(wav, position, 8)
        size = int.from_bytes(header[4:], "little")
        if header.startswith(TAGS):
            break
        if header.startswith(b"data") and size_at is None:
            size_at = position + 4
        elif not re.match(rb"[ -~]{4}", header) or position + 8 + size > end:
            is_padding = not _read(wav, position, SCAN_BYTES).strip(b"\0")
            return None if is_padding else size_at
        position += 8 + size
        if size % 2 and _read(wav, position, 1) == b"\0":  # not every writer pads
            position += 1
    return None
