"""The papers' kind of evidence: Gaussian mixtures, adapted to the speaker and normalized."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from tdsv.config.systems import MixtureSystem
from tdsv.kaldi.topology import Parameters
from tdsv.scoring.normalizations import normalize
from tdsv.scoring.scorer import Attempt, Batch, Scorer
from tdsv.scoring.stream import Heard, Question, Stream
from tdsv.speaker.adaptation import Adaptation, Adapted
from tdsv.speaker.baum_welch import AlignedFeatures
from tdsv.speaker.likelihood import all_state_loglikes
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.recentering import recentered
from tdsv.speaker.storage import Speakers, read_base, write_base, write_speakers


class MixtureStream(Stream[Adapted]):
    Settings, Record = MixtureSystem, Adapted
    settings: MixtureSystem

    def __init__(self, settings: MixtureSystem, base: Path, cohort: Sequence[Path]) -> None:
        self.settings = settings
        self._base, self._self_loops = read_base(base)
        self._cohort = Speakers(cohort, self._base)
        self._adaptation = Adaptation(self._base, self._self_loops, settings.adaptation)
        self._scorer = Scorer.of(self._base, self._self_loops, settings, self._cohort, {})

    def enroll(self, utterances: Sequence[Heard], earlier: Adapted | None) -> Adapted:
        return self._adaptation.add([self._features(heard) for heard in utterances], earlier)

    def score(
        self, questions: Sequence[Question], records: Mapping[str, Adapted]
    ) -> list[np.ndarray]:
        attempts = [Attempt(*self._features(q.heard), q.claims, q.excluded) for q in questions]
        models = {name: self._model(record) for name, record in records.items()}
        return normalize(Batch(self._scorer, attempts, models), self.settings.normalization)

    def state_loglikes(self, heard: Heard, record: Adapted | None) -> np.ndarray | None:
        if len(self._self_loops) == 1:
            return None
        model = self._model(record) if record else self._base
        speech = [self._features(heard)]
        if self.settings.adaptation.recenter:
            speech = recentered(self._base, speech)
        return all_state_loglikes(model, speech[0][0])

    def save(self, folder: Path) -> None:
        base, cohort = self._base, self._cohort
        parameters = Parameters(base.weights, base.means, base.variances, self._self_loops)
        write_base(folder / "base.npz", parameters)
        write_speakers(folder / "cohort.npy", base, cohort.speaker_of, cohort.values())

    @classmethod
    def load(cls, settings: MixtureSystem, folder: Path) -> Self:
        return cls(settings, folder / "base.npz", sorted(folder.glob("cohort*.npy")))

    def _features(self, heard: Heard) -> AlignedFeatures:
        alignment = heard.alignment if self.settings.aligner else None
        return heard.sound.features(self.settings.features), alignment

    def _model(self, record: Adapted) -> Mixtures:
        return Mixtures(record.weights, record.means, self._base.variances)
