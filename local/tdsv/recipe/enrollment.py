"""The enrolment stages: speaker models, and the pooled models of all of them."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tdsv.data.prepared import read_models, read_recordings
from tdsv.errors import InputError
from tdsv.kaldi.topology import Parameters
from tdsv.recipe.cohort import cohort_in_training
from tdsv.recipe.job import Job, progress
from tdsv.recipe.parts import Part, base_part, warped
from tdsv.speaker.adaptation import Adaptation
from tdsv.speaker.baum_welch import Utterance
from tdsv.speaker.pooled import PooledA, pooled_b
from tdsv.speaker.storage import read_base, write_base, write_speakers

WARPED_MODELS_PER_SPEAKER = 2


class Speech:
    """A set's utterances as one system sees them."""

    def __init__(self, job: Job, system: Part, set_name: str) -> None:
        self._features = job.features(system["features"], set_name)
        aligner = system["aligner"]
        self._alignments = job.alignments(aligner, set_name) if aligner else None

    def __contains__(self, utterance: str) -> bool:
        """Silent and unaligned utterances are left out."""
        aligned = self._alignments is None or utterance in self._alignments
        return aligned and utterance in self._features

    def __getitem__(self, utterance: str) -> Utterance:
        return self._features[utterance], self._alignments[utterance] if self._alignments else None


class Enrolment(NamedTuple):
    speaker: str
    speech: Speech
    utterances: Sequence[str]


def listed_enrolments(job: Job, system: Part, set_name: str) -> dict[str, Enrolment]:
    """The models of a set's list, or an error that names those with nothing to enrol on."""
    speech, count = Speech(job, system, set_name), system["adaptation"]["utterances"]
    listed = read_models(job.files.data / set_name)
    recordings = read_recordings(job.files.data / set_name)
    enrolments = {
        name: Enrolment(recordings[own[0]].speaker, speech, [u for u in own[:count] if u in speech])
        for name, own in listed.items()
    }
    if problems := [
        f"model {name}: each of its utterances ({' '.join(listed[name][:count])}) is silent or "
        "does not align with its transcript; correct the transcripts or give it other recordings"
        for name, enrolment in enrolments.items()
        if not enrolment.utterances
    ]:
        raise InputError(*problems)
    return enrolments


def open_adaptation(job: Job, system: Part) -> Adaptation:
    return Adaptation(*read_base(job.files.base(base_part(system))), system["adaptation"])


def _adapt(job: Job, enrolments: dict[str, Enrolment], path: Path) -> None:
    adaptation = open_adaptation(job, job.part)
    models = (
        adaptation.enroll([speech[utterance] for utterance in utterances])
        for _, speech, utterances in progress(list(enrolments.values()), "models")
    )
    speakers = {name: enrolment.speaker for name, enrolment in enrolments.items()}
    write_speakers(path, adaptation.base, speakers, models)


def enroll(job: Job) -> None:
    enrolments = dict(job.share(list(listed_enrolments(job, job.part, job.set_name).items())))
    _adapt(job, enrolments, job.files.speakers(job.part, job.set_name, job.shard))


def _training_enrolments(job: Job, size: int) -> dict[str, Enrolment]:
    """Models of `size` utterances for training speakers who are not in the cohort already."""
    speech, known = Speech(job, job.part, "train"), cohort_in_training(job.files.data)
    own = defaultdict(list)
    for utterance, recording in read_recordings(job.files.data / "train").items():
        if utterance in speech and recording.speaker not in known:
            own[recording.speaker].append(utterance)
    # The checksum spreads the choice over ids, which often sort by gender or region.
    ranked = sorted(own, key=lambda s: (-min(len(own[s]), size), zlib.crc32(s.encode())))
    chosen = ranked[: job.part["training_speakers"]]
    return {
        f"{speaker} in training": Enrolment(speaker, speech, own[speaker][:size])
        for speaker in chosen
    }


def enroll_extra_cohort(job: Job) -> None:
    """Cohort speakers with a longer or shorter vocal tract, and training speakers."""
    extra: dict[str, Enrolment] = {}
    for warp in job.part["warps"]:
        system, seen = job.part | {"features": warped(job.part["features"], warp)}, Counter[str]()
        for name, enrolment in listed_enrolments(job, system, "cohort").items():
            seen[enrolment.speaker] += 1
            if seen[enrolment.speaker] <= WARPED_MODELS_PER_SPEAKER:
                extra[f"{name} warped by {warp}"] = enrolment
    if job.part["training_speakers"]:
        listed = listed_enrolments(job, job.part, "cohort").values()
        extra |= _training_enrolments(job, max(len(enrolment.utterances) for enrolment in listed))
    _adapt(job, extra, job.files.extra_cohort(job.part))


def pool(job: Job) -> None:
    set_name = f"{job.protocol}-enroll"
    archive = job.features(job.part["initial"]["features"], set_name)
    recordings, by_speaker = read_recordings(job.files.data / set_name), defaultdict(list)
    lists = read_models(job.files.data / set_name).values()
    for utterance in sorted({u for own in lists for u in own[: job.part["utterances"]]}):
        if utterance in archive:
            by_speaker[recordings[utterance].speaker].append(archive[utterance])
    initial, _ = read_base(job.files.base(job.part["initial"]))
    if job.part["kind"] == "pooled-a":
        pooled = PooledA(initial)
        for speaker, own in by_speaker.items():
            pooled = pooled.register(speaker, own)
        model = pooled.model
    else:
        model = pooled_b(initial, [features for own in by_speaker.values() for features in own])
    parameters = Parameters(model.weights, model.means, model.variances, np.ones(1))
    write_base(job.files.pooled(job.part, job.protocol), parameters)
