"""The files of a prepared set that the recipe's rules depend on: their formats and readers."""

import csv
import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tdsv.data.source import Audio
from tdsv.data.transcript import Transcript, Word

if TYPE_CHECKING:
    import pandas

TRIAL_COLUMNS = (
    *("model", "utterance", "label", "case", "prompt", "model_speaker", "speaker"),
    *("same_gender", "session", "words_changed", "slip"),
)


@dataclass(frozen=True)
class Recording:
    audio: Audio
    duration_s: float
    digest: str  # of the decoded samples
    speaker: str


@dataclass(frozen=True)
class Case:
    """An utterance with a text to align it to."""

    key: str  # the utterance's id, unless the text is a prompt other than its transcript
    utterance: str
    transcript: Transcript | None


def format_recordings(recordings: Mapping[str, Recording]) -> str:
    rows = {
        name: (*astuple(r.audio), r.duration_s, r.digest, r.speaker)
        for name, r in recordings.items()
    }
    return json.dumps(rows, sort_keys=True)


def read_recordings(set_dir: Path) -> dict[str, Recording]:
    rows = json.loads(Path(set_dir, "audio.json").read_bytes())
    return {name: Recording(Audio(*row[:4]), *row[4:]) for name, row in rows.items()}


def format_cases(cases: Iterable[Case]) -> str:
    """Each distinct word and transcript is stored once, and referred to by its position."""
    transcripts: dict[Transcript | None, int] = {None: 0}
    rows = [
        (case.key, case.utterance, transcripts.setdefault(case.transcript, len(transcripts)))
        for case in sorted(set(cases), key=lambda case: case.key)
    ]
    words: dict[Word, int] = {}
    numbered = [
        [[[words.setdefault(w, len(words)) for w in reading] for reading in t] for t in transcript]
        for transcript in filter(None, transcripts)
    ]
    stored = {"words": list(words), "transcripts": numbered, "cases": rows}
    return json.dumps(stored, separators=(",", ":"))


def read_cases(set_dir: Path) -> list[Case]:
    stored = json.loads(Path(set_dir, "cases.json").read_bytes())
    words = [Word(spelling, tuple(map(tuple, phones))) for spelling, phones in stored["words"]]
    transcripts: list[Transcript | None] = [None]
    transcripts += [
        tuple(tuple(tuple(words[i] for i in reading) for reading in token) for token in transcript)
        for transcript in stored["transcripts"]
    ]
    return [Case(key, utterance, transcripts[i]) for key, utterance, i in stored["cases"]]


def read_models(set_dir: Path) -> dict[str, tuple[str, ...]]:
    rows = map(str.split, Path(set_dir, "models").read_text(encoding="utf-8").splitlines())
    return {model: tuple(utterances) for model, *utterances in rows}


def format_claims(claims: Mapping[str, Iterable[str]]) -> str:
    """Full cross trials give many cases the same models, so each such group is stored once."""
    groups: dict[tuple[str, ...], int] = {}
    cases = {
        key: groups.setdefault(tuple(sorted(claims[key])), len(groups)) for key in sorted(claims)
    }
    return json.dumps({"groups": list(groups), "cases": cases}, separators=(",", ":"))


def read_claims(set_dir: Path) -> dict[str, list[str]]:
    """For each case, the models that it is tried against. Both are sorted."""
    stored = json.loads(Path(set_dir, "claims.json").read_bytes())
    return {key: list(stored["groups"][group]) for key, group in stored["cases"].items()}


def read_trials(set_dir: Path) -> "pandas.DataFrame":
    """The trials in the user's order. `words_changed` is an integer; all else is text."""
    import pandas

    return pandas.read_csv(
        Path(set_dir, "trials.tsv"),
        sep="\t",
        quoting=csv.QUOTE_NONE,
        na_filter=False,
        dtype=dict.fromkeys(TRIAL_COLUMNS, str) | {"words_changed": int},
    )
