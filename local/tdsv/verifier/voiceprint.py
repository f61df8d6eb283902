"""One person's voiceprint, and its file: a NumPy archive without pickles."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from tdsv.errors import BadVoiceprint
from tdsv.scoring.fusion import Voice
from tdsv.streams.records import pack, unpack
from tdsv.verifier import format1
from tdsv.verifier.bundle import FORMAT, Bundle, too_new
from tdsv.verifier.recordings import Report, Samples


@dataclass(frozen=True)
class Enrolled:
    """What is known of a speaker, but for the voice."""

    name: str
    recordings: int
    speech_s: float
    bundle: str  # the id of the one that she was enrolled on
    audio_kept: bool
    heard: tuple[Report, ...] = field(default=(), repr=False)  # the recordings just given

    def listed(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "heard"}


@dataclass(frozen=True)
class Voiceprint:
    name: str
    bundle: str
    models: str
    speech_s: float
    voice: Voice
    sketches: np.ndarray  # of each recording: see `replay`

    def write(self, file: BinaryIO, audio: Sequence[tuple[str, Samples]]) -> None:
        """Kept audio is in the same file, so that the two are replaced and deleted together."""
        header = {
            "format": FORMAT,
            "name": self.name,
            "bundle": self.bundle,
            "models": self.models,
            "speech_s": self.speech_s,
            "recordings": len(self.sketches),
            "vocabulary": self.voice.vocabulary,
            "audio": [(text, kept.rate) for text, kept in audio],
        }
        packed = pack(self.voice)
        np.savez_compressed(
            file,
            *(kept.samples for _, kept in audio),
            allow_pickle=False,
            header=json.dumps(header),
            layout=np.zeros(0, packed.dtype),
            records=_planes(packed),
            sketches=self.sketches,
        )
        file.flush()
        os.fsync(file.fileno())  # unlike a recipe's files, this one cannot be made again


def _planes(packed: np.ndarray) -> np.ndarray:
    """Its bytes as (4, floats), since the floats' exponents compress better side by side."""
    content = packed.tobytes()
    return np.frombuffer(content + bytes(-len(content) % 4), np.uint8).reshape(-1, 4).T.copy()


class Stored(NamedTuple):
    """An open file. Each array is read when it is asked for."""

    header: dict[str, Any]
    arrays: Mapping[str, np.ndarray]

    @property
    def enrolled(self) -> Enrolled:
        name, count, speech_s = (self.header[key] for key in ("name", "recordings", "speech_s"))
        kept = bool(self.header["audio"])
        return Enrolled(name, count, round(speech_s, 2), self.header["bundle"], kept)

    def voiceprint(self, bundle: Bundle) -> Voiceprint:
        header, arrays = self
        if header["format"] == 1:
            voice = format1.voice(arrays, bundle.fusion)
        else:
            content = np.column_stack(tuple(arrays["records"]))  # far quicker than a transposition
            packed = np.frombuffer(content.data, arrays["layout"].dtype, 1)[0]
            voice = unpack(packed, bundle.fusion.streams, header["vocabulary"])
        name, enrolled_on, models = (header[key] for key in ("name", "bundle", "models"))
        return Voiceprint(name, enrolled_on, models, header["speech_s"], voice, arrays["sketches"])

    def audio(self) -> list[tuple[str, Samples]]:
        listed = enumerate(self.header["audio"])
        return [(text, Samples(self.arrays[f"arr_{k}"], rate)) for k, (text, rate) in listed]


@contextmanager
def opened(path: Path) -> Iterator[Stored]:
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            header = json.loads(arrays["header"].item())
            if problem := too_new(header["format"], path):
                raise BadVoiceprint(problem)
            yield Stored(format1.header(header) if header["format"] == 1 else header, arrays)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise BadVoiceprint(f"{path} is damaged: restore it, or enrol the speaker again.") from None
