"""A folder of voiceprints: one file for each speaker, readable by its owner only."""

import hashlib
import json
import os
import unicodedata
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdsv.errors import InputError
from tdsv.files import atomic, lock
from tdsv.scoring.fusion import Voice
from tdsv.streams.records import pack, unpack
from tdsv.verifier import format1
from tdsv.verifier.bundle import FORMAT, Bundle, check_format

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
    voice: Voice
    sketches: np.ndarray  # of each recording: see `replay`

    @property
    def enrolled(self) -> Enrolled:
        return Enrolled(self.name, len(self.sketches), round(self.speech_s, 2))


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
                with _opened(path) as (header, _):
                    speech_s = round(header["speech_s"], 2)
                    found.append(Enrolled(header["name"], header["recordings"], speech_s))
            except FileNotFoundError:  # deleted meanwhile
                continue
        return sorted(found, key=lambda enrolled: enrolled.name)

    def delete(self, name: str) -> None:
        if name not in self:
            raise self._unknown(name)
        with self.changing():
            self._path(name).unlink(missing_ok=True)

    def read(self, name: str, bundle: Bundle) -> Voiceprint:
        streams = bundle.fusion.streams
        try:
            with _opened(self._path(name)) as (header, arrays):
                if header["models"] != bundle.models:
                    raise InputError(
                        f"'{name}' was enrolled with another bundle (models {header['models']}, "
                        f"not {bundle.models}). Use that bundle, or enrol again with --overwrite "
                        "(overwrite=True)."
                    )
                if header["format"] == 1:
                    voice = format1.voice(arrays, len(streams))
                else:
                    voice = unpack(arrays["records"], streams, header["vocabulary"])
                speech_s, sketches = header["speech_s"], arrays["sketches"]
                return Voiceprint(header["name"], bundle.models, speech_s, voice, sketches)
        except FileNotFoundError:
            raise self._unknown(name) from None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One writer at a time, among threads and processes. Readers need not wait."""
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with lock(self.directory / ".lock", mode=0o600):
            # What a killed writer left is a voiceprint too, and must not outlive a deletion.
            (self.directory / ".partial").unlink(missing_ok=True)
            yield

    def write(self, voiceprint: Voiceprint) -> None:
        """Within `changing`."""
        header = {
            "format": FORMAT,
            "name": voiceprint.name,
            "models": voiceprint.models,
            "speech_s": voiceprint.speech_s,
            "recordings": len(voiceprint.sketches),
            "vocabulary": voiceprint.voice.vocabulary,
        }
        with atomic(self._path(voiceprint.name), 0o600, ".partial") as file:
            np.savez(
                file,
                allow_pickle=False,
                header=json.dumps(header),
                records=pack(voiceprint.voice),
                sketches=voiceprint.sketches,
            )
            file.flush()
            os.fsync(file.fileno())  # unlike a recipe's files, this one cannot be made again


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], Mapping[str, np.ndarray]]]:
    """A voiceprint's header, and its arrays, each of which is read when it is asked for."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            header = json.loads(arrays["header"].item())
            check_format(header["format"], path)
            yield header, arrays
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged: restore it, or enrol the speaker again.") from None
