"""Streams' records as NumPy's structured arrays, which need no pickle."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tdsv.files import atomic
from tdsv.scoring.fusion import Voice
from tdsv.scoring.quality import Quality
from tdsv.scoring.stream import Stream


def pack(voice: Voice) -> np.ndarray:
    """One element, with a field for the quality and for each stream, that has its record's."""
    records = voice.quality, *voice.records

    def fields(record: Any) -> list[tuple]:
        arrays = zip(record._fields, map(np.asarray, record), strict=True)
        return [(name, array.dtype, array.shape) for name, array in arrays]

    return np.array(tuple(map(tuple, records)), [("", fields(record)) for record in records])


def unpack(packed: Any, streams: Sequence[Stream], vocabulary: Iterable[str]) -> Voice:
    rows = (packed[name] for name in packed.dtype.names)
    quality, *records = (
        kind(**{name: row[name] for name in row.dtype.names})
        for kind, row in zip([Quality, *(stream.Record for stream in streams)], rows, strict=True)
    )
    return Voice(tuple(records), tuple(vocabulary), quality)


def write_voices(path: Path, speaker_of: Mapping[str, str], voices: Iterable[Voice]) -> None:
    """The models' names and speakers, then each one's words and records, as they come."""
    with atomic(path) as file:
        np.save(file, np.array(list(speaker_of.items()), str))
        for voice in voices:
            np.save(file, np.array(voice.vocabulary, str))
            np.save(file, pack(voice))


def read_voices(
    paths: Sequence[Path], streams: Sequence[Stream]
) -> tuple[dict[str, Voice], dict[str, str]]:
    """The voices in files of `write_voices`, and each one's speaker."""
    voices, speaker_of = {}, {}
    for path in paths:
        with path.open("rb") as file:
            for name, speaker in np.load(file).tolist():
                vocabulary = np.load(file).tolist()
                voices[name] = unpack(np.load(file), streams, vocabulary)
                speaker_of[name] = speaker
    return voices, speaker_of
