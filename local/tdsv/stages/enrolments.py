"""The models of a list, each with the speech that enrols it."""

from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tdsv.config.adaptation import Method
from tdsv.data.prepared import PreparedAudio, read_models, read_recordings
from tdsv.errors import InputError
from tdsv.kaldi.archives import Alignments
from tdsv.kaldi.deltas import ArchiveWithDeltas
from tdsv.speaker.adaptation import Adaptation
from tdsv.speaker.baum_welch import AlignedFeatures
from tdsv.speaker.storage import read_base, write_speakers
from tdsv.stages.shards import progress


class Speech:
    """A set's features, with their alignments if the system has an aligner."""

    def __init__(
        self, features: Sequence[Path], alignments: Sequence[Path], deltas: int = 0
    ) -> None:
        self._features = ArchiveWithDeltas(features, deltas)
        self._alignments = Alignments(alignments) if alignments else None

    def __contains__(self, utterance: object) -> bool:
        """Silent and unaligned utterances are left out."""
        aligned = self._alignments is None or utterance in self._alignments
        return aligned and utterance in self._features

    def __iter__(self) -> Iterator[str]:
        return (utterance for utterance in self._features if utterance in self)

    def __getitem__(self, utterance: str) -> AlignedFeatures:
        return self._features[utterance], self._alignments[utterance] if self._alignments else None


class Enrolment(NamedTuple):
    speaker: str
    speech: Speech
    utterances: Sequence[str]


def usable_lists(
    listed: Mapping[str, Sequence[str]],
    recordings: Mapping[str, PreparedAudio],
    usable: Container[str],
    count: int | None,
) -> dict[str, list[str]]:
    """Of each model's first `count` utterances the usable ones.

    A model with none is an error in the data. If a simulated channel did that, it is left out.
    """
    kept = {name: [u for u in own[:count] if u in usable] for name, own in listed.items()}
    if problems := [
        f"model {name}: each of its utterances ({' '.join(listed[name][:count])}) is silent or "
        "does not align with its transcript; correct the transcripts or give it other recordings"
        for name, own in kept.items()
        if not own and not recordings[listed[name][0]].audio.effect
    ]:
        raise InputError(*problems)
    return {name: own for name, own in kept.items() if own}


def listed_enrolments(
    models: Path, audio: Path, speech: Speech, count: int | None
) -> dict[str, Enrolment]:
    recordings = read_recordings(audio)
    lists = usable_lists(read_models(models), recordings, speech, count)
    return {name: Enrolment(recordings[own[0]].speaker, speech, own) for name, own in lists.items()}


def write_adapted(
    path: Path, enrolments: Mapping[str, Enrolment], base: Path, method: Method
) -> None:
    adaptation = Adaptation(*read_base(base), method)
    models = (
        adaptation.enroll([speech[utterance] for utterance in utterances])
        for _, speech, utterances in progress(list(enrolments.values()), "models")
    )
    speakers = {name: enrolment.speaker for name, enrolment in enrolments.items()}
    write_speakers(path, adaptation.base, speakers, models)
