"""Trials among cohort speakers, scored as strangers would be."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tdsv.data.prepared import Case, read_cases, read_recordings
from tdsv.recipe.enrollment import listed_enrolments, open_adaptation
from tdsv.recipe.job import Job
from tdsv.recipe.parts import Part
from tdsv.recipe.scorers import Hearing, open_fusion
from tdsv.scoring.fusion import Fusion, Heard
from tdsv.scoring.scorer import Batch
from tdsv.scoring.tnorm import tnorm_terms
from tdsv.scoring.words import Tolerance, WordCheck
from tdsv.speaker.mixtures import Mixtures, pieces

UTTERANCES_PER_SPEAKER = 16
IMPOSTOR_MODELS = 60
BATCH_CASES = 128


class VoiceTrial(NamedTuple):
    score: float
    is_target: bool
    speech_s: float


def _voice_scores(
    batch: Batch, speakers: Sequence[str], speaker_of: dict[str, str]
) -> Iterator[np.ndarray]:
    """T-Norm in which neither the tested nor the claimed speaker is in the cohort."""
    settings = batch.scorer.settings["normalization"]
    members = np.array(batch.scorer.cohort_speakers)
    evidence = zip(batch.attempts, speakers, batch.claimed, batch.cohort, batch.base, strict=True)
    for attempt, tested, claimed, cohort, base in evidence:
        owners = np.array([speaker_of[m] for m in attempt.claims])
        scores = np.empty(len(attempt.claims))
        for owner in np.unique(owners):
            own, strangers = owners == owner, (members != owner) & (members != tested)
            choice = settings["unit"], settings["nearest"]
            scores[own] = tnorm_terms(claimed.of(own), cohort.of(strangers), base, *choice).sum(1)
        yield scores


class Fold:
    """Some cohort speakers, and a twin of the system that never heard them in training."""

    def __init__(self, job: Job, twin: Part, speakers: Sequence[str]) -> None:
        self.job, self.streams = job, twin["fusion"]
        self.fusion: Fusion = open_fusion(job, twin)
        self.rng = random.Random(0)
        hearing, by_speaker = Hearing(job, self.streams, "cohort"), defaultdict(list)
        self.recordings = read_recordings(job.files.data / "cohort")
        cases = read_cases(job.files.data / "cohort")
        for case in filter(hearing.can_score, cases):
            by_speaker[self.recordings[case.utterance].speaker].append(case)
        self.cases: list[Case] = [
            case
            for own in (by_speaker[speaker] for speaker in speakers)
            for case in self.rng.sample(own, min(len(own), UTTERANCES_PER_SPEAKER))
        ]
        self.heard: list[Heard] = [hearing.heard(case) for case in self.cases]
        self.fits = [self.fusion.fit(h, self.fusion.loglikes(h)) for h in self.heard]
        self.tested = [self.recordings[case.utterance].speaker for case in self.cases]
        self.speakers = set(speakers)
        self.claims, self.speaker_of, self.models = self._claims()

    def honest_words(self) -> Iterator[WordCheck]:
        """Each utterance against its own text, with a model of its speaker where there is one."""
        for heard, names, speaker in zip(self.heard, self.claims, self.tested, strict=True):
            own = [name for name in names if self.speaker_of[name] == speaker]
            models = [stream[own[0]] for stream in self.models] if own else []
            yield self.fusion.words(heard, self.fusion.loglikes(heard), Tolerance(), models)

    def _claims(self) -> tuple[list[list[str]], dict[str, str], list[dict[str, Mixtures]]]:
        """Each case's claims, their speakers, and each stream's models for them.

        An utterance never meets a model that it enrolled. If its speaker has no other, that
        model is enrolled again without it.
        """
        enrolments = [listed_enrolments(self.job, stream, "cohort") for stream in self.streams]
        listed = {name: e for name, e in enrolments[0].items() if e.speaker in self.speakers}
        adaptations = [open_adaptation(self.job, stream) for stream in self.streams]
        stored = (
            self.job.speakers(s, "cohort", a.base)
            for s, a in zip(self.streams, adaptations, strict=True)
        )
        models = [{name: speakers[name] for name in listed} for speakers in stored]
        speaker_of = {name: enrolment.speaker for name, enrolment in listed.items()}
        impostors = self.rng.sample(list(listed), min(len(listed), IMPOSTOR_MODELS))
        claims = []
        for case, speaker in zip(self.cases, self.tested, strict=True):
            own = [name for name in listed if speaker_of[name] == speaker]
            targets = [name for name in own if case.utterance not in listed[name].utterances]
            rest = [u for u in listed[own[0]].utterances if u != case.utterance]
            if rest and not targets:
                targets = [f"{own[0]} without {case.utterance}"]
                speaker_of[targets[0]] = speaker
                for table, adaptation, enrolled in zip(
                    models, adaptations, enrolments, strict=True
                ):
                    speech = enrolled[own[0]].speech
                    table[targets[0]] = adaptation.enroll([speech[u] for u in rest])
            claims.append(targets + [name for name in impostors if name not in own])
        return claims, speaker_of, models

    def voice_trials(self) -> Iterator[VoiceTrial]:
        claims, speaker_of, models = self.claims, self.speaker_of, self.models
        for some in pieces(len(self.cases), BATCH_CASES):
            tested = self.tested[some]
            batches = self.fusion.batches(self.heard[some], claims[some], models)
            streams = [list(_voice_scores(batch, tested, speaker_of)) for batch in batches]
            cases = zip(tested, claims[some], self.fits[some], *streams, strict=True)
            for speaker, names, fit, *scores in cases:
                for name, score in zip(names, np.mean(scores, axis=0), strict=True):
                    yield VoiceTrial(score, speaker_of[name] == speaker, fit.speech_s)
