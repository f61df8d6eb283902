"""Kaldi archives, read and written with kaldi-io."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tdsv.files import atomic, write_text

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


def write_archive(ark: Path, items: Iterable[tuple[str, np.ndarray]]) -> None:
    """Write float matrices or integer vectors to `ark`, and their index to the .scp beside it."""
    index = []
    with atomic(ark) as file:
        for key, array in items:
            file.write(f"{key} ".encode())
            index.append(f"{key} {ark}:{file.tell()}\n")
            _write_array(file, array)
    write_text(ark.with_suffix(".scp"), "".join(index))


class Archive(Mapping[str, np.ndarray]):
    """Random access to the shards of an archive. kaldi-io only ever sees open files."""

    def __init__(self, arks: Sequence[Path], *, integers: bool = False) -> None:
        self._read = kaldi_io.read_vec_int if integers else kaldi_io.read_mat
        self._places = {
            line.partition(" ")[0]: (ark, int(line.rpartition(":")[2]))
            for ark in arks
            for line in ark.with_suffix(".scp").read_text("utf-8").splitlines()
        }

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
