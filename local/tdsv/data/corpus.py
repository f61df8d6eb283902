"""What every corpus reader returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from tdsv.data.source import Audio
from tdsv.data.transcript import Transcript

TARGET, NONTARGET, WRONG_TEXT = "target", "nontarget", "wrong-text"
# Non-targets of which the list also says whether they speak the prompt.
IMPOSTOR_CORRECT, IMPOSTOR_WRONG = "impostor-correct", "impostor-wrong"
IMPOSTORS = NONTARGET, IMPOSTOR_CORRECT, IMPOSTOR_WRONG
WRONG_WORDS = WRONG_TEXT, IMPOSTOR_WRONG


@dataclass(frozen=True)
class Utterance:
    audio: Audio
    speaker: str  # empty for the test utterances of a blind set
    text: str = ""  # empty when there is no transcript
    gender: str = ""  # m, f, or empty when unknown
    session: str = ""
    phones: Transcript | None = None  # a phonetic transcription, which then stands for the text
    audio_place: str = ""  # the file and line to name in a message
    text_place: str = ""


Utterances = dict[str, Utterance]


class Trial(NamedTuple):
    model: str
    utterance: str
    label: str  # empty in a list without labels
    prompt: str = ""  # empty when it is the transcript
    line: int = 0


@dataclass(frozen=True)
class Models:
    utterances: dict[str, tuple[str, ...]] = field(default_factory=dict)
    file: str = "the enrolment list"
    lines: dict[str, int] = field(default_factory=dict)

    def used(self) -> set[str]:
        return {name for names in self.utterances.values() for name in names}


@dataclass(frozen=True)
class Protocol:
    models: Models
    trials: list[Trial]
    file: str = "the trial list"
    sets_cohort_aside: bool = True

    def tested(self) -> set[str]:
        return {trial.utterance for trial in self.trials}


@dataclass(frozen=True)
class Corpus:
    train: Utterances = field(default_factory=dict)
    evaluation: Utterances = field(default_factory=dict)  # all that cohort and protocols name
    cohort: Models = field(default_factory=Models)
    protocols: dict[str, Protocol] = field(default_factory=dict)
    lexicons: tuple[Path, ...] = ()  # the corpus's own, for words that CMUdict lacks
    phones: Path | None = None  # if it is not in English; its lexicons then stand alone
    notes: tuple[str, ...] = ()
    synthetic: bool = False
    left_out: tuple[tuple[str, str, str], ...] = ()  # set, utterance, reason

    def used(self) -> set[str]:
        """The evaluation utterances that some list names."""
        names = self.cohort.used()
        for protocol in self.protocols.values():
            names |= protocol.models.used() | protocol.tested()
        return names & self.evaluation.keys()


def by_speaker(utterances: Utterances) -> dict[str, list[str]]:
    """Each speaker's utterance ids, with both sorted."""
    groups: dict[str, list[str]] = {}
    for name in sorted(utterances):
        groups.setdefault(utterances[name].speaker, []).append(name)
    return dict(sorted(groups.items()))


def spoken_by(utterances: Utterances, speakers: Iterable[str]) -> Utterances:
    wanted = set(speakers)
    return {name: u for name, u in utterances.items() if u.speaker in wanted}


def merge(parts: Iterable[Utterances]) -> Utterances:
    """Join training sets. One that repeats an earlier id gets a prefix on all of its ids."""
    merged: Utterances = {}
    for position, part in enumerate(parts, 1):
        speakers = {u.speaker for u in merged.values()}
        while any(name in merged or u.speaker in speakers for name, u in part.items()):
            prefix = f"train{position}-"
            part = {prefix + n: replace(u, speaker=prefix + u.speaker) for n, u in part.items()}
        merged |= part
    return merged
