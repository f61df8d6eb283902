"""Opening the files of a system of mixtures as the objects that score."""

from collections.abc import Sequence
from pathlib import Path

from tdsv.config.systems import MixtureSystem
from tdsv.data.prepared import Case
from tdsv.kaldi.archives import Alignments, Archive
from tdsv.scoring.normalizations import needs
from tdsv.scoring.scorer import Attempt, Scorer
from tdsv.speaker.storage import Speakers, read_base


class ShardSpeech:
    """A shard's features, and their alignments with each prompt if the system has an aligner."""

    def __init__(self, features: Path, aligner_features: Path, alignments: Sequence[Path]) -> None:
        self._features = Archive([features])
        self._alignments = Alignments(alignments) if alignments else None
        self.audible = set(self._features).intersection(Archive([aligner_features]))

    def can_score(self, case: Case) -> bool:
        aligned = self._alignments is None or case.key in self._alignments
        return aligned and case.utterance in self.audible

    def attempt(self, case: Case, claims: Sequence[str]) -> Attempt:
        alignment = self._alignments[case.key] if self._alignments else None
        return Attempt(self._features[case.utterance], alignment, claims)


def open_scorer(
    systems: Sequence[MixtureSystem], base: Path, cohort: Sequence[Path], pooled: Sequence[Path]
) -> Scorer:
    """For systems that differ in normalization alone; `pooled` has one for each that needs it."""
    mixtures, self_loops = read_base(base)
    wanted = [system.normalization for system in systems if needs(system) == "pooled"]
    by_size = {
        (settings.kind, settings["gaussians"]): read_base(path)[0]
        for settings, path in zip(wanted, pooled, strict=True)
    }
    return Scorer.of(mixtures, self_loops, systems[0], Speakers(cohort, mixtures), by_size)
