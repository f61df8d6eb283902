"""Kaldi archives, read and written with kaldi-io."""

import os
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tdsv.files import atomic, write_text
from tdsv.kaldi.alignment import Alignment

# kaldi-io prints a banner unless this names a folder, and edits PATH through a shell.
_environment = dict(os.environ)
os.environ["KALDI_ROOT"] = os.path.abspath(os.sep)
import kaldi_io  # noqa: E402

del os.environ["KALDI_ROOT"]
os.environ.update(_environment)


def _write_array(file: BinaryIO, array: np.ndarray) -> None:
    if array.ndim == 2:
        kaldi_io.write_mat(file, np.ascontiguousarray(array, np.float32))
    else:
        # Each number follows its size in bytes. kaldi-io would write them one by one.
        numbers = np.empty(len(array) + 1, [("size", "i1"), ("value", "<i4")])
        numbers["size"], numbers["value"] = 4, np.append(len(array), array)
        file.write(b"\0B" + numbers.tobytes())


def write_archive(
    ark: Path, items: Iterable[tuple[str, np.ndarray]], scp: Path | None = None
) -> None:
    """Write float matrices or integer vectors, and for Kaldi's programs an index to `scp`."""
    index = []
    with atomic(ark) as file:
        for key, array in items:
            file.write(f"{key} ".encode())
            index.append(f"{key} {ark}:{file.tell()}\n")
            _write_array(file, array)
    if scp:
        write_text(scp, "".join(index))


def read_vector(ark: Path, offset: int) -> np.ndarray:
    """A float vector, binary or as text."""
    with ark.open("rb") as file:
        file.seek(offset)
        return kaldi_io.read_vec_flt(file)


def read_vectors(ark: Path) -> dict[str, np.ndarray]:
    with ark.open("rb") as file:
        return dict(kaldi_io.read_vec_flt_ark(file))


def _places(ark: Path, integers: bool) -> Iterator[tuple[str, tuple[Path, int]]]:
    """Where each array starts, found by hopping from header to header."""
    with ark.open("rb") as file:
        while key := b"".join(iter(lambda: file.read(1).strip(b" "), b"")):
            yield key.decode(), (ark, file.tell())
            if integers:  # "\0B", and each number after its size, starting with their count
                file.seek(5 * struct.unpack("<3xi", file.read(7))[0], os.SEEK_CUR)
            else:  # "\0BFM ", then the rows and the columns, each after its size
                rows, columns = struct.unpack("<6xixi", file.read(15))
                file.seek(4 * rows * columns, os.SEEK_CUR)


class Archive(Mapping[str, np.ndarray]):
    """Random access to the shards of an archive. kaldi-io only ever sees open files."""

    def __init__(self, arks: Sequence[Path], *, integers: bool = False) -> None:
        self._read = kaldi_io.read_vec_int if integers else kaldi_io.read_mat
        self._places = dict(place for ark in arks for place in _places(ark, integers))

    def __getitem__(self, key: str) -> np.ndarray:
        ark, offset = self._places[key]
        with ark.open("rb") as file:
            file.seek(offset)
            return self._read(file)

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class Alignments(Mapping[str, Alignment]):
    """From pairs of archives: transition-ids, then each word's number of phones."""

    def __init__(self, arks: Sequence[Path]) -> None:
        self._ids = Archive(arks[::2], integers=True)
        self._lengths = Archive(arks[1::2], integers=True)

    def __getitem__(self, key: str) -> Alignment:
        return Alignment(self._ids[key], self._lengths[key])

    def __contains__(self, key: object) -> bool:
        return key in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)
