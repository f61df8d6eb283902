"""One scorer for every system. It computes likelihoods once, for any number of normalizations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import batched
from typing import Self

import numpy as np

from tdsv.config.systems import MixtureSystem
from tdsv.kaldi.alignment import Alignment
from tdsv.scoring.evidence import (
    Cells,
    Evidence,
    cell_loglikes,
    claimed_loglikes,
    own_cells,
    shared_cells,
)
from tdsv.scoring.posterior import any_text_loglikes
from tdsv.scoring.znorm import Impostors
from tdsv.speaker.baum_welch import AlignedFeatures
from tdsv.speaker.likelihood import Panel
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.recentering import recentered
from tdsv.speaker.storage import Speakers

IMPOSTORS_AT_ONCE = 32


@dataclass(frozen=True)
class Attempt:
    """An utterance aligned with a prompt, and the models that it is tested against."""

    features: np.ndarray
    alignment: Alignment | None
    claims: Sequence[str]
    excluded: frozenset[str] = frozenset()  # speakers to leave out of the cohort


@dataclass(frozen=True)
class Scorer:
    """What systems share that differ in their normalization alone."""

    base: Mixtures
    self_loops: np.ndarray
    system: MixtureSystem  # for its alignment, beam and silence
    cohort: Panel = field(default_factory=lambda: Panel([]))
    cohort_speakers: Sequence[str] = ()  # one for each cohort model
    pooled: Mapping[tuple[str, int], Mixtures] = field(default_factory=dict)  # by kind and size
    impostors: Impostors | None = None  # for Z-Norm

    @classmethod
    def of(
        cls,
        base: Mixtures,
        self_loops: np.ndarray,
        system: MixtureSystem,
        cohort: Speakers,
        pooled: Mapping[tuple[str, int], Mixtures],
    ) -> Self:
        panel = Panel(list(cohort.values()), remember=True)
        return cls(base, self_loops, system, panel, list(cohort.speaker_of.values()), pooled)

    def with_impostors(self, speech: Sequence[Attempt], speakers: Mapping[str, Mixtures]) -> Self:
        """`speech` is the cohort's, and `speakers` holds all models that may be claimed."""

        def hear(claims: Sequence[str]) -> Iterator[tuple[Alignment | None, Evidence, Evidence]]:
            for some in batched(speech, IMPOSTORS_AT_ONCE, strict=False):
                batch = Batch(self, [replace(each, claims=claims) for each in some], speakers)
                alignments = (each.alignment for each in some)
                yield from zip(alignments, batch.claimed, batch.base, strict=True)

        return replace(self, impostors=Impostors(hear, len(self.self_loops)))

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
    def keep_silence(self) -> bool:
        return self.scorer.system.silence == "kept"

    @cached_property
    def _speech(self) -> list[AlignedFeatures]:
        base, speech = self.scorer.base, [(a.features, a.alignment) for a in self.attempts]
        return recentered(base, speech) if self.scorer.system.adaptation.recenter else speech

    @cached_property
    def shared_cells(self) -> list[Cells]:
        return [shared_cells(frames, path, self.keep_silence) for frames, path in self._speech]

    @cached_property
    def _cells(self) -> list[Cells]:
        scorer = self.scorer
        if scorer.system.alignment == "shared" or len(scorer.self_loops) == 1:
            return self.shared_cells
        aligned = [(frames, path) for frames, path in self._speech if path]
        return own_cells(aligned, scorer.base, scorer.self_loops, scorer.system.beam)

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
    def registered(self) -> np.ndarray:
        """(attempts, speakers): each one's log-likelihood per frame, whatever was said."""
        utterances = [frames for frames, _ in self._speech]
        return any_text_loglikes(list(self.speakers.values()), self.scorer.self_loops, utterances)
