"""Models on disk, as plain NumPy files without pickles."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Literal

import numpy as np

from tdsv.files import atomic
from tdsv.kaldi.topology import Parameters
from tdsv.speaker.mixtures import Mixtures


def write_base(path: Path, parameters: Parameters, **more: np.ndarray) -> None:
    with atomic(path) as file:
        np.savez(file, allow_pickle=False, **parameters._asdict(), **more)


def read_base(path: Path) -> tuple[Mixtures, np.ndarray]:
    """The mixtures, and each state's probability of staying."""
    with np.load(path) as arrays:
        weights, means, variances, self_loops = (arrays[name] for name in Parameters._fields)
    return Mixtures(weights, means, variances), self_loops


def write_speakers(
    path: Path, base: Mixtures, speakers: Mapping[str, str], models: Iterable[Mixtures]
) -> None:
    """A record for each model: its name, its speaker, and the arrays that differ from the base."""
    text = f"U{max(map(len, [*speakers, *speakers.values()]), default=1)}"
    labels: list[tuple] = [("name", text), ("speaker", text)]
    with atomic(path) as file:
        if not speakers:
            np.save(file, np.zeros(0, labels))
        for row, (label, model) in enumerate(zip(speakers.items(), models, strict=True)):
            arrays = {f.name: getattr(model, f.name) for f in fields(model)}
            if not row:  # records are written as they come, so the first sets the header
                # MLLR hands back the means even when it adapts none, so all records are alike.
                changed = [key for key, array in arrays.items() if array is not getattr(base, key)]
                kinds = {k: "f2" if arrays[k].dtype == "f2" else "f4" for k in changed}
                record = np.empty((), labels + [(k, kinds[k], arrays[k].shape) for k in changed])
                header = {"descr": record.dtype.descr, "fortran_order": False}
                np.lib.format.write_array_header_1_0(file, header | {"shape": (len(speakers),)})
            record[()] = (*label, *(arrays[key] for key in changed))
            file.write(record.data)


class Speakers(Mapping[str, Mixtures]):
    """The models in files of `write_speakers`, by sorted name.

    If they are `mapped`, only what is used is read, and the files must not change meanwhile.
    """

    def __init__(self, paths: Sequence[Path], base: Mixtures, mapped: bool = True) -> None:
        self._base = base
        mode: Literal["r"] | None = "r" if mapped else None
        tables = [np.load(path, mmap_mode=mode).view(np.ndarray) for path in paths]
        places = {name: (t, row) for t in tables for row, name in enumerate(t["name"].tolist())}
        self._places = dict(sorted(places.items()))
        self.speaker_of = {name: str(t["speaker"][row]) for name, (t, row) in self._places.items()}

    def __getitem__(self, name: str) -> Mixtures:
        table, row = self._places[name]
        return replace(self._base, **{key: table[key][row] for key in table.dtype.names[2:]})

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
