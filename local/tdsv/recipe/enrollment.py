"""The enrolment stages: speaker models, and the pooled models of all of them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tdsv.data.prepared import read_models, read_recordings
from tdsv.errors import InputError
from tdsv.kaldi.topology import Parameters
from tdsv.recipe.job import Job, progress
from tdsv.recipe.parts import Part, base_part
from tdsv.speaker.adaptation import Adaptation
from tdsv.speaker.baum_welch import Utterance
from tdsv.speaker.pooled import PooledA, pooled_b
from tdsv.speaker.storage import read_base, write_base, write_speakers


class Speech:
    """A set's utterances as one system sees them: silent and unaligned ones are left out."""

    def __init__(self, job: Job, system: Part, set_name: str) -> None:
        self._features = job.features(system["features"], set_name)
        aligner = system["aligner"]
        self._alignments = job.alignments(aligner, set_name) if aligner else None

    def usable(self, utterances: Sequence[str]) -> list[str]:
        present = self._features if self._alignments is None else self._alignments
        return [utterance for utterance in utterances if utterance in present]

    def __getitem__(self, utterance: str) -> Utterance:
        return self._features[utterance], self._alignments[utterance] if self._alignments else None


def enroll(job: Job) -> None:
    settings, speech = job.part["adaptation"], Speech(job, job.part, job.set_name)
    listed = dict(job.share(list(read_models(job.files.data / job.set_name).items())))
    lists = {name: speech.usable(own[: settings["utterances"]]) for name, own in listed.items()}
    if problems := [
        f"model {name}: each of its utterances ({' '.join(listed[name])}) is silent or does not "
        "align with its transcript; correct the transcripts or give it other recordings"
        for name, utterances in lists.items()
        if not utterances
    ]:
        raise InputError(*problems)
    adaptation = Adaptation(*read_base(job.files.base(base_part(job.part))), settings)
    models = (
        adaptation.enroll([speech[utterance] for utterance in utterances])
        for utterances in progress(list(lists.values()), "models")
    )
    path = job.files.speakers(job.part, job.set_name, job.shard)
    write_speakers(path, adaptation.base, list(lists), models)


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
