"""Matsui and Furui's pooled models, which stand for all registered speakers at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tdsv.kaldi.topology import Parameters
from tdsv.speaker.baum_welch import baum_welch
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.storage import write_base

PASSES_A, PASSES_B = 4, 10
_NO_TRANSITIONS = np.ones(1)


@dataclass(frozen=True)
class PooledA:
    """Method A. Each speaker's weights are kept, so a change reads nobody else's speech."""

    initial: Mixtures  # of one state, from speakers who are not registered
    weights: Mapping[str, np.ndarray] = field(default_factory=dict)

    def register(self, speaker: str, features: Sequence[np.ndarray]) -> "PooledA":
        """Re-estimate the mixture weights alone on this speaker's utterances."""
        utterances = [(frames, None) for frames in features]
        own = baum_welch(self.initial, utterances, _NO_TRANSITIONS, PASSES_A, ["weights"])
        return replace(self, weights={**self.weights, speaker: own.weights})

    def remove(self, speaker: str) -> "PooledA":
        return replace(self, weights={s: w for s, w in self.weights.items() if s != speaker})

    @property
    def model(self) -> Mixtures:
        """The initial model with the average of the registered speakers' weights."""
        average = np.mean(list(self.weights.values()) or [self.initial.weights], axis=0)
        return replace(self.initial, weights=average)

    def write(self, path: Path) -> None:
        """The pooled model as `read_base` takes it, with all that an update needs."""
        model = self.model
        write_base(
            path,
            Parameters(model.weights, model.means, model.variances, _NO_TRANSITIONS),
            initial_weights=self.initial.weights,
            speakers=np.array(list(self.weights), str),
            speaker_weights=np.array(list(self.weights.values())),
        )

    @classmethod
    def read(cls, path: Path) -> "PooledA":
        with np.load(path) as arrays:
            initial = Mixtures(arrays["initial_weights"], arrays["means"], arrays["variances"])
            speakers = arrays["speakers"].tolist()
            return cls(initial, dict(zip(speakers, arrays["speaker_weights"], strict=True)))


def pooled_b(initial: Mixtures, features: Sequence[np.ndarray]) -> Mixtures:
    """Method B: weights, means and variances from the speech of all registered speakers."""
    utterances = [(frames, None) for frames in features]
    everything = ["weights", "means", "variances"]
    return baum_welch(initial, utterances, _NO_TRANSITIONS, PASSES_B, everything)
