"""Opening an experiment's files as the objects that score."""

import json
from collections.abc import Sequence

import numpy as np

from tdsv.data.lexicon import Lexicon
from tdsv.data.prepared import Case, read_cases, read_models
from tdsv.kaldi.alignment import Alignment
from tdsv.recipe.job import Job
from tdsv.recipe.parts import Part, base_part, calibration_part, pooled_part
from tdsv.scoring.calibration import Calibration
from tdsv.scoring.fusion import Fusion, Heard
from tdsv.scoring.normalizations import needs
from tdsv.scoring.rivals import spellings
from tdsv.scoring.scorer import Scorer
from tdsv.speaker.likelihood import Panel
from tdsv.speaker.storage import read_base


class Hearing:
    """A set's features for some streams, and the alignments that they share."""

    def __init__(self, job: Job, streams: Sequence[Part], set_name: str) -> None:
        self._streams = [job.features(stream["features"], set_name) for stream in streams]
        aligner = streams[0]["aligner"]
        self._aligner = job.features((aligner or streams[0])["features"], set_name)
        self._alignments = job.alignments(aligner, set_name) if aligner else None
        self.audible = set(self._aligner).intersection(*self._streams)

    def can_score(self, case: Case) -> bool:
        aligned = self._alignments is None or case.key in self._alignments
        return aligned and case.utterance in self.audible

    def plain(self, case: Case) -> tuple[np.ndarray, Alignment | None]:
        alignment = self._alignments[case.key] if self._alignments else None
        return self._streams[0][case.utterance], alignment

    def heard(self, case: Case) -> Heard:
        assert self._alignments and case.transcript
        features = [archive[case.utterance] for archive in self._streams]
        alignment = self._alignments[case.key]
        return Heard(self._aligner[case.utterance], features, alignment, case.transcript)


def open_scorer(job: Job, systems: Sequence[Part]) -> Scorer:
    """The scorer for systems that differ in their normalization alone."""
    base, self_loops = read_base(job.files.base(base_part(systems[0])))
    pooled, cohort, speakers = {}, Panel([]), list[str]()
    for system in systems:
        settings = system["normalization"]
        if needs(system) == "pooled":
            path = job.files.pooled(pooled_part(system), job.protocol)
            pooled[settings["kind"], settings["gaussians"]] = read_base(path)[0]
        elif needs(system) == "cohort" and not speakers:
            models = job.speakers(system, "cohort", base)
            cohort = Panel(list(models.values()), remember=True)
            speakers = list(models.speaker_of.values())
    return Scorer(base, self_loops, systems[0], cohort, speakers, pooled)


def open_fusion(job: Job, system: Part) -> Fusion:
    aligner, _ = read_base(job.files.base(system["fusion"][0]["aligner"]))
    lexicon = Lexicon.open(job.files.data / "lang" / "lexicon.txt")
    return Fusion(aligner, [open_scorer(job, [stream]) for stream in system["fusion"]], lexicon)


def read_vocabularies(job: Job, set_name: str) -> dict[str, list[str]]:
    """The words that each model was enrolled on."""
    texts = {case.key: case.transcript or () for case in read_cases(job.files.data / set_name)}
    models = read_models(job.files.data / set_name)
    return {name: spellings(texts[u] for u in own) for name, own in models.items()}


def open_calibration(job: Job, system: Part) -> Calibration:
    path = job.files.calibration(calibration_part(system))
    return Calibration.from_dict(json.loads(path.read_bytes()))
