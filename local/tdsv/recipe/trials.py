"""The scoring stage: a shard of test utterances against the models that claim them."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tdsv.data.prepared import Case, read_cases, read_claims, read_recordings
from tdsv.data.transcript import PHONES
from tdsv.files import atomic
from tdsv.kaldi.alignment import Alignment
from tdsv.recipe.job import Job, progress
from tdsv.recipe.parts import Part, streams
from tdsv.recipe.scorers import (
    Hearing,
    open_calibration,
    open_fusion,
    open_scorer,
    read_vocabularies,
)
from tdsv.scoring.normalizations import normalize
from tdsv.scoring.scorer import Attempt, Batch
from tdsv.scoring.tnorm import by_phone

# Frames times models in a batch, which bounds the memory. Own alignments need several times more.
BATCH_SIZE = {"shared": 20_000_000, "own": 4_000_000}
# Features take as much memory as this many models' log-likelihoods.
FEATURES_AS_MODELS = 100


class _Shard:
    """The cases of a shard that can be scored, and their results as they come in."""

    def __init__(self, job: Job) -> None:
        self.job, self.systems = job, job.part["systems"]
        shared = streams(next(iter(self.systems.values())))  # but for their normalization
        self.first = shared[0]
        self.test, self.enroll = f"{job.protocol}-test", f"{job.protocol}-enroll"
        self.hearing = Hearing(job, shared, self.test)
        self.claims = read_claims(job.files.data / self.test)
        self.recordings = read_recordings(job.files.data / self.test)
        cases = filter(self.hearing.can_score, read_cases(job.files.data / self.test))
        self.cases = sorted(cases, key=lambda case: self.claims[case.key])  # equal claims together
        self.columns: dict[str, list[np.ndarray]] = defaultdict(list)
        # By phone, for non-targets and targets: the count, sum and sum of squares of its scores.
        self.phones: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(PHONES), 2, 3)))

    def batches(self, cohort_models: int) -> Iterator[list[Case]]:
        batches: list[list[Case]] = []
        size = limit = BATCH_SIZE[self.first["alignment"]]
        for case in self.cases:
            if size >= limit:
                batches.append([])
                size = 0
            batches[-1].append(case)
            models = len(self.claims[case.key]) + cohort_models + FEATURES_AS_MODELS
            size += int(self.recordings[case.utterance].duration_s * 100 * models)
        return progress(batches, "batches")

    def count_phones(
        self, name: str, case: Case, alignment: Alignment, terms: np.ndarray, speaker_of: dict
    ) -> None:
        """For the report alone: no score sees who really spoke."""
        if case.key != case.utterance:
            return
        frames, speaker = alignment.phone_frames, self.recordings[case.utterance].speaker
        scores = by_phone(terms, len(frames)) * frames.sum() / frames
        is_target = np.array([speaker_of[model] == speaker for model in self.claims[case.key]])
        sums = np.array([~is_target, is_target], float) @ [np.ones_like(scores), scores, scores**2]
        np.add.at(self.phones[name], alignment.speech_phones, sums.T)

    def score_plain(self) -> None:
        scorer = open_scorer(self.job, list(self.systems.values()))
        speakers = self.job.speakers(self.first, self.enroll, scorer.base)
        for cases in self.batches(len(scorer.cohort)):
            attempts = [Attempt(*self.hearing.plain(c), self.claims[c.key]) for c in cases]
            batch = Batch(scorer, attempts, speakers)
            for name, system in self.systems.items():
                by_case = normalize(batch, system["normalization"])
                self.columns[f"{name}/score"] += [terms.sum(1) for terms in by_case]
                for case, attempt, terms in zip(cases, attempts, by_case, strict=True):
                    if attempt.alignment and system["normalization"].get("unit") == "phone":
                        self.count_phones(name, case, attempt.alignment, terms, speakers.speaker_of)

    def score_fusion(self, name: str, system: Part) -> None:
        fusion, calibration = open_fusion(self.job, system), open_calibration(self.job, system)
        vocabularies = read_vocabularies(self.job, self.enroll)
        pairs = zip(system["fusion"], fusion.streams, strict=True)
        speakers = [self.job.speakers(part, self.enroll, scorer.base) for part, scorer in pairs]
        for cases in self.batches(sum(len(stream.cohort) for stream in fusion.streams)):
            heard = [self.hearing.heard(case) for case in cases]
            claims = [self.claims[case.key] for case in cases]
            judgements = fusion.judge(calibration, heard, claims, speakers, vocabularies)
            for case, one, judged in zip(cases, heard, judgements, strict=True):
                for column in "score", "speaker_score", "text_score", "has_speech":
                    values = np.broadcast_to(getattr(judged, column), judged.score.shape)
                    self.columns[f"{name}/{column}"].append(values)
                speaker_of = speakers[0].speaker_of
                self.count_phones(name, case, one.alignment, judged.phone_terms, speaker_of)


def score(job: Job) -> None:
    """Write the cases that could be scored, and each system's columns for their claims."""
    shard = _Shard(job)
    name, system = next(iter(shard.systems.items()))
    if "fusion" in system:
        shard.score_fusion(name, system)
    else:
        shard.score_plain()
    with atomic(job.files.scored(job.part, job.protocol, job.shard)) as file:
        np.savez(
            file,
            allow_pickle=False,
            cases=np.array([case.key for case in shard.cases], str),
            audible=np.array(sorted(shard.hearing.audible), str),
            **{name: np.concatenate(values) for name, values in shard.columns.items()},
            **{f"{name}/phones": sums[None] for name, sums in shard.phones.items()},
        )
