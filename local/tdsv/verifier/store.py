"""A folder of voiceprints: one file for each speaker, readable by its owner only."""

import fcntl
import hashlib
import json
import os
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdsv.errors import InputError
from tdsv.files import atomic
from tdsv.verifier.formats import FORMAT, current_arrays

SUFFIX = ".voiceprint"
MAX_NAME_LENGTH = 256


@dataclass(frozen=True)
class Enrolled:
    """What is known of a speaker, but for the voice."""

    name: str
    recordings: int
    speech_s: float


@dataclass(frozen=True)
class Voiceprint:
    name: str
    models: str  # which bundle's models it was made with
    speech_s: float
    arrays: dict[str, np.ndarray]
    recordings: int

    @property
    def enrolled(self) -> Enrolled:
        return Enrolled(self.name, self.recordings, round(self.speech_s, 2))


def checked_name(name: str) -> str:
    """Any printable text. Composed, so that José is one name however it was typed."""
    composed = unicodedata.normalize("NFC", name)
    controls = any(unicodedata.category(c) in ("Cc", "Cs") for c in composed)
    if not composed.strip() or len(composed) > MAX_NAME_LENGTH or controls:
        raise InputError(
            f"A name needs 1 to {MAX_NAME_LENGTH} printable characters, not {name[:40]!r}."
        )
    return composed


class Store:
    """Files are named by a digest of the name, so that no name is ever a path."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory).absolute()

    def _path(self, name: str) -> Path:
        return self.directory / (hashlib.sha256(checked_name(name).encode()).hexdigest() + SUFFIX)

    def _unknown(self, name: str) -> InputError:
        return InputError(f"Nobody is enrolled as '{name}' in {self.directory}.")

    def __contains__(self, name: str) -> bool:
        return self._path(name).exists()

    def speakers(self) -> list[Enrolled]:
        """Everyone enrolled, by name."""
        if not self.directory.is_dir():
            raise InputError(f"There is no store at {self.directory}.")
        found = []
        for path in self.directory.glob(f"*{SUFFIX}"):
            try:
                found.append(_load(path, ()).enrolled)
            except FileNotFoundError:  # deleted meanwhile
                continue
        return sorted(found, key=lambda enrolled: enrolled.name)

    def delete(self, name: str) -> None:
        if name not in self:
            raise self._unknown(name)
        with self.changing():
            self._path(name).unlink(missing_ok=True)

    def read(self, name: str, kinds: tuple[str, ...]) -> Voiceprint:
        """With the arrays whose names start with one of `kinds`."""
        try:
            return _load(self._path(name), kinds)
        except FileNotFoundError:
            raise self._unknown(name) from None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One writer at a time, among threads and processes. Readers need not wait."""
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.directory / ".lock", "wb", opener=_private) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # What a killed writer left is a voiceprint too, and must not outlive a deletion.
            (self.directory / ".partial").unlink(missing_ok=True)
            yield

    def write(self, voiceprint: Voiceprint) -> None:
        """Within `changing`."""
        header: dict[str, Any] = {"format": FORMAT, **vars(voiceprint)}
        arrays = {"header": np.array(json.dumps(header | {"arrays": None})), **voiceprint.arrays}
        with atomic(self._path(voiceprint.name), 0o600, ".partial") as file:
            np.savez(file, allow_pickle=False, **arrays)
            file.flush()
            os.fsync(file.fileno())  # unlike a recipe's files, this one cannot be made again


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _load(path: Path, kinds: tuple[str, ...]) -> Voiceprint:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            header = json.loads(stored["header"].item())
            arrays = {key: stored[key] for key in stored.files if key.startswith(kinds)}
            arrays = current_arrays(header.pop("format"), arrays, path)
            return Voiceprint(**header | {"arrays": arrays})
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged: restore it, or enrol the speaker again.") from None
