"""The scoring stage: a shard of test utterances against the models that claim them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tdsv.data.prepared import Case, read_cases, read_claims, read_models, read_recordings
from tdsv.files import atomic
from tdsv.recipe.job import Job, progress
from tdsv.recipe.parts import Part, base_part, pooled_part
from tdsv.scoring.scorer import Attempt, Batch, Scorer
from tdsv.speaker.likelihood import Panel
from tdsv.speaker.storage import read_base

# Frames times models in one batch, which bounds the memory. Own alignments need several times more.
BATCH_SIZE = {"shared": 20_000_000, "own": 4_000_000}
# Features cost as much memory as this many models' log-likelihoods.
FEATURES_AS_MODELS = 100

Columns = dict[str, np.ndarray]


def cohort_speakers(job: Job) -> list[str]:
    recordings = read_recordings(job.files.data / "cohort")
    return [recordings[own[0]].speaker for own in read_models(job.files.data / "cohort").values()]


def open_scorer(job: Job, systems: Sequence[Part]) -> Scorer:
    """The scorer for systems that differ in their normalization alone."""
    base, self_loops = read_base(job.files.base(base_part(systems[0])))
    pooled, cohort, speakers = {}, [], []
    for system in systems:
        settings = system["normalization"]
        if settings["kind"].startswith("pooled"):
            path = job.files.pooled(pooled_part(system), job.protocol)
            pooled[settings["kind"], settings["gaussians"]] = read_base(path)[0]
        elif settings["kind"] == "tnorm" and not cohort:
            cohort = list(job.speakers(system, "cohort", base).values())
            speakers = cohort_speakers(job)
    return Scorer(base, self_loops, systems[0], Panel(cohort), speakers, pooled)


def _batches(cases: Sequence[Case], size_of: Callable[[Case], int], limit: int) -> Iterator[list]:
    batch, size = [], 0
    for case in cases:
        batch.append(case)
        size += size_of(case)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def score(job: Job) -> None:
    """Write the cases that could be scored, and each system's columns for their claims."""
    systems, test = job.part["systems"], f"{job.protocol}-test"
    first = next(iter(systems.values()))
    scorer = open_scorer(job, list(systems.values()))
    speakers = job.speakers(first, f"{job.protocol}-enroll", scorer.base)
    archive, claims = job.features(first["features"], test), read_claims(job.files.data / test)
    alignments = job.alignments(first["aligner"], test) if first["aligner"] else None
    cases = [
        case
        for case in read_cases(job.files.data / test)
        if (case.utterance in archive if alignments is None else case.key in alignments)
    ]
    cases.sort(key=lambda case: claims[case.key])  # equal claims are scored as one block
    recordings = read_recordings(job.files.data / test)

    def size_of(case: Case) -> int:
        models = len(claims[case.key]) + len(scorer.cohort) + FEATURES_AS_MODELS
        return int(recordings[case.utterance].duration_s * 100 * models)

    columns = defaultdict(list)
    for some in progress(list(_batches(cases, size_of, BATCH_SIZE[first["alignment"]])), "batches"):
        attempts = [
            Attempt(archive[c.utterance], alignments[c.key] if alignments else None, claims[c.key])
            for c in some
        ]
        batch = Batch(scorer, attempts, speakers)
        for name, system in systems.items():
            columns[f"{name}/score"] += [t.sum(1) for t in batch.terms(system["normalization"])]
    with atomic(job.files.scored(job.part, job.protocol, job.shard)) as file:
        np.savez(
            file,
            allow_pickle=False,
            cases=np.array([case.key for case in cases], str),
            audible=np.array(list(archive), str),
            **{name: np.concatenate(values) for name, values in columns.items()},
        )
