"""The papers' kind of evidence: Gaussian mixtures, adapted to the speaker and normalized."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from tdsv.speaker.likelihood import Panel, all_state_loglikes
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.recentering import recentered
from tdsv.speaker.storage import Speakers, read_base, write_base, write_speakers

Member = tuple[str, Mixtures]  # of the cohort: a speaker, and one of her models


class MixtureStream(Stream[Adapted]):
    Settings, Record = MixtureSystem, Adapted
    settings: MixtureSystem

    def __init__(
        self,
        settings: MixtureSystem,
        base: Mixtures,
        self_loops: np.ndarray,
        cohort: Sequence[Member],
    ) -> None:
        self.settings, self.base, self.cohort = settings, base, cohort
        self.adaptation = Adaptation(base, self_loops, settings.adaptation)
        self._self_loops = self_loops
        panel = Panel([model for _, model in cohort], remember=True)
        self._scorer = Scorer(base, self_loops, settings, panel, [name for name, _ in cohort])

    def enroll(self, utterances: Sequence[Heard], earlier: Adapted | None) -> Adapted:
        return self.adaptation.add([self._features(heard) for heard in utterances], earlier)

    def score(
        self, questions: Sequence[Question], records: Mapping[str, Adapted]
    ) -> list[np.ndarray]:
        attempts = [Attempt(*self._features(q.heard), q.claims, q.excluded) for q in questions]
        models = {name: self._model(questions[0].heard, each) for name, each in records.items()}
        return normalize(Batch(self._scorer, attempts, models), self.settings.normalization)

    def state_loglikes(self, heard: Heard, record: Adapted | None) -> np.ndarray | None:
        if len(self._self_loops) == 1:
            return None
        model = self._model(heard, record) if record else self.base
        speech = [self._features(heard)]
        if self.settings.adaptation.recenter:
            speech = recentered(self.base, speech)
        return all_state_loglikes(model, speech[0][0])

    def with_cohort(self, people: Mapping[str, Sequence[Heard]]) -> Self:
        added = [
            (speaker, _halved(self.adaptation.model(self.enroll(heard, None))))
            for speaker, heard in people.items()
        ]
        return type(self)(self.settings, self.base, self._self_loops, [*self.cohort, *added])

    def save(self, folder: Path) -> None:
        """The cohort's speakers become numbers, in an order that says nothing of their ids."""
        base, by_speaker = self.base, defaultdict(list)
        parameters = Parameters(base.weights, base.means, base.variances, self._self_loops)
        write_base(folder / "base.npz", parameters)
        for speaker, model in self.cohort:
            by_speaker[speaker].append(model)
        shuffled = sorted(by_speaker.values(), key=lambda own: zlib.crc32(own[0].means.tobytes()))
        members = [(str(number), model) for number, own in enumerate(shuffled) for model in own]
        names = {f"{row:06}": speaker for row, (speaker, _) in enumerate(members)}
        write_speakers(folder / "cohort.npy", base, names, (model for _, model in members))

    @classmethod
    def load(cls, settings: MixtureSystem, folder: Path) -> Self:
        base, self_loops = read_base(folder / "base.npz")
        cohort = read_cohort(sorted(folder.glob("cohort*.npy")), base)
        return cls(settings, base, self_loops, [(name, _halved(model)) for name, model in cohort])

    def _model(self, heard: Heard, record: Adapted) -> Mixtures:
        """Made once for the voice and the words. The record is held, so that its id stays its."""
        key = self, id(record)
        return heard.sound.once(key, lambda: (self.adaptation.model(record), record))[0]

    def _features(self, heard: Heard) -> AlignedFeatures:
        alignment = heard.alignment if self.settings.aligner else None
        return heard.sound.features(self.settings.features), alignment


def read_cohort(paths: Sequence[Path], base: Mixtures) -> list[Member]:
    models = Speakers(paths, base, mapped=False)
    return list(zip(models.speaker_of.values(), models.values(), strict=True))


def _halved(model: Mixtures) -> Mixtures:
    """Half precision halves a bundle. The recipe rounds alike, so that their scores are equal."""
    return replace(model, means=model.means.astype(np.float16, copy=False))
