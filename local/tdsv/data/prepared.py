"""The files of a prepared set that the recipe's rules depend on: their formats and readers."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

from tdsv.data.source import Audio
from tdsv.data.transcript import Transcript, Word

TRIAL_COLUMNS = (
    *("model", "utterance", "label", "case", "prompt", "model_speaker", "speaker"),
    *("same_gender", "session", "words_changed", "slip"),
)


@dataclass(frozen=True)
class PreparedAudio:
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


def format_recordings(recordings: Mapping[str, PreparedAudio]) -> str:
    rows = {
        name: (*astuple(r.audio), r.duration_s, r.digest, r.speaker)
        for name, r in recordings.items()
    }
    return json.dumps(rows, sort_keys=True)


def read_recordings(path: Path) -> dict[str, PreparedAudio]:
    rows = json.loads(path.read_bytes())
    return {name: PreparedAudio(Audio(*row[:-3]), *row[-3:]) for name, row in rows.items()}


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


def read_cases(path: Path) -> list[Case]:
    stored = json.loads(path.read_bytes())
    words = [Word(spelling, tuple(map(tuple, phones))) for spelling, phones in stored["words"]]
    transcripts: list[Transcript | None] = [None]
    transcripts += [
        tuple(tuple(tuple(words[i] for i in reading) for reading in token) for token in transcript)
        for transcript in stored["transcripts"]
    ]
    return [Case(key, utterance, transcripts[i]) for key, utterance, i in stored["cases"]]


def read_models(path: Path) -> dict[str, tuple[str, ...]]:
    rows = map(str.split, path.read_text(encoding="utf-8").splitlines())
    return {model: tuple(utterances) for model, *utterances in rows}


def format_symbols(symbols: Iterable[str]) -> str:
    """A Kaldi symbol table, such as phones.txt, which numbers them from 1."""
    return "".join(f"{symbol} {number}\n" for number, symbol in enumerate(["<eps>", *symbols]))


def read_symbols(path: Path) -> tuple[str, ...]:
    return tuple(path.read_text(encoding="utf-8").split()[2::2])


def cohort_in_training(
    cohort: Mapping[str, PreparedAudio], training: Mapping[str, PreparedAudio]
) -> dict[str, str]:
    """For each training speaker who is in the cohort, by id or by audio, that cohort speaker."""
    known = {key: r.speaker for r in cohort.values() for key in (r.speaker, r.digest)}
    heard = ((r.speaker, key) for r in training.values() for key in (r.speaker, r.digest))
    return {speaker: known[key] for speaker, key in heard if key in known}


def format_claims(claims: Mapping[str, Iterable[str]]) -> str:
    """Full cross trials give many cases the same models, so each such group is stored once."""
    groups: dict[tuple[str, ...], int] = {}
    cases = {
        key: groups.setdefault(tuple(sorted(claims[key])), len(groups)) for key in sorted(claims)
    }
    return json.dumps({"groups": list(groups), "cases": cases}, separators=(",", ":"))


def read_claims(path: Path) -> dict[str, list[str]]:
    """For each case, the models that it is tried against. Both are sorted."""
    stored = json.loads(path.read_bytes())
    return {key: list(stored["groups"][group]) for key, group in stored["cases"].items()}
