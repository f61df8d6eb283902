"""One scorer for every system: likelihoods once, then any number of normalizations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tdsv.kaldi.alignment import Alignment
from tdsv.scoring.evidence import (
    Cells,
    Evidence,
    cell_loglikes,
    claimed_loglikes,
    own_cells,
    shared_cells,
)
from tdsv.scoring.posterior import any_text_loglikes, log_denominator
from tdsv.scoring.tnorm import mean_loglike, sc1, sc2, tnorm_terms
from tdsv.speaker.likelihood import Panel
from tdsv.speaker.mixtures import Mixtures

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Attempt:
    """An utterance aligned with a prompt, and the models that it is tested against."""

    features: np.ndarray
    alignment: Alignment | None
    claims: Sequence[str]


@dataclass(frozen=True)
class Scorer:
    """What systems share that differ in their normalization alone."""

    base: Mixtures
    self_loops: np.ndarray
    settings: Settings  # alignment, beam, silence
    cohort: Panel = field(default_factory=lambda: Panel([]))
    cohort_speakers: Sequence[str] = ()  # one for each cohort model
    pooled: Mapping[tuple[str, int], Mixtures] = field(default_factory=dict)  # by kind and size

    @cached_property
    def cohort_ranks(self) -> np.ndarray:
        """For each cohort model, how many of the same speaker come before it."""
        speakers = list(self.cohort_speakers)
        return np.array([speakers[:i].count(speaker) for i, speaker in enumerate(speakers)])


@dataclass(frozen=True)
class Batch:
    """Attempts that are scored together. Evidence is computed when first needed, and once."""

    scorer: Scorer
    attempts: Sequence[Attempt]
    speakers: Mapping[str, Mixtures]

    @property
    def _keep_silence(self) -> bool:
        return self.scorer.settings["silence"] == "kept"

    @cached_property
    def _shared_cells(self) -> list[Cells]:
        return [shared_cells(a.features, a.alignment, self._keep_silence) for a in self.attempts]

    @cached_property
    def _cells(self) -> list[Cells]:
        scorer = self.scorer
        if scorer.settings["alignment"] == "shared" or len(scorer.self_loops) == 1:
            return self._shared_cells
        aligned = [(a.features, a.alignment) for a in self.attempts if a.alignment]
        return own_cells(aligned, scorer.base, scorer.self_loops, scorer.settings["beam"])

    def _evidence(self, loglikes: Sequence[np.ndarray]) -> list[Evidence]:
        return [cells.evidence(table) for cells, table in zip(self._cells, loglikes, strict=True)]

    @cached_property
    def base(self) -> list[Evidence]:
        return self._evidence(cell_loglikes(Panel([self.scorer.base]), self._cells))

    @cached_property
    def claimed(self) -> list[Evidence]:
        claims = [attempt.claims for attempt in self.attempts]
        return self._evidence(claimed_loglikes(self.speakers, self._cells, claims))

    @cached_property
    def cohort(self) -> list[Evidence]:
        return self._evidence(cell_loglikes(self.scorer.cohort, self._cells))

    @cached_property
    def _registered(self) -> np.ndarray:
        utterances = [attempt.features for attempt in self.attempts]
        return any_text_loglikes(list(self.speakers.values()), self.scorer.self_loops, utterances)

    def terms(self, normalization: Settings) -> list[np.ndarray]:
        """For each attempt, (claims, units): what each unit adds to each claim's score."""
        kind = normalization["kind"]
        method = {"none": self._none, "tnorm": self._tnorm, "posterior": self._posterior}
        results = method.get(kind, self._pooled)(normalization)
        return [terms.reshape(len(terms), -1) for terms in results]

    def _none(self, settings: Settings) -> Iterator[np.ndarray]:
        if settings["subtract_base"]:
            return map(sc1 if self._keep_silence else sc2, self.claimed, self.base)
        return (mean_loglike(claimed, self._keep_silence) for claimed in self.claimed)

    def _tnorm(self, settings: Settings) -> Iterator[np.ndarray]:
        rows = self.scorer.cohort_ranks < (settings["models_per_speaker"] or np.inf)
        for claimed, cohort, base in zip(self.claimed, self.cohort, self.base, strict=True):
            yield tnorm_terms(claimed, cohort.of(rows), base, settings["unit"], settings["nearest"])

    def _posterior(self, settings: Settings) -> Iterator[np.ndarray]:
        place = {name: i for i, name in enumerate(self.speakers)}
        choice = settings["highest"], settings["include_claimed"], settings["combine"]
        for attempt, claimed, row in zip(
            self.attempts, self.claimed, self._registered, strict=True
        ):
            places = np.array([place[name] for name in attempt.claims])
            yield mean_loglike(claimed, self._keep_silence) - log_denominator(row, places, *choice)

    def _pooled(self, settings: Settings) -> Iterator[np.ndarray]:
        model = self.scorer.pooled[settings["kind"], settings["gaussians"]]
        pooled = cell_loglikes(Panel([model]), self._shared_cells)
        for claimed, loglikes in zip(self.claimed, pooled, strict=True):
            yield mean_loglike(claimed, self._keep_silence) - loglikes.mean(dtype=np.float64)
