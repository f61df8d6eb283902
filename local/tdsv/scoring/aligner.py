"""What a fusion hears words with: speaker-independent phone HMMs, and a network on their states."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tdsv.config.acoustic import AcousticModel
from tdsv.data.prepared import read_symbols
from tdsv.data.transcript import Transcript
from tdsv.kaldi.aligner import align
from tdsv.kaldi.binding import Binding, Model
from tdsv.kaldi.features import frame_shift_s
from tdsv.kaldi.graphs import compile_graph
from tdsv.kaldi.sound import Sound
from tdsv.scoring.fit import Fit, measure_fit
from tdsv.scoring.phone_network import PhoneNetwork
from tdsv.scoring.stream import Heard
from tdsv.speaker.likelihood import all_state_loglikes
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.storage import read_base

# Together they spread about as the Gaussians' log-likelihoods do, for which the beam is made.
GAUSSIANS_WEIGHT, NETWORK_WEIGHT = 0.25, 1.5


@dataclass(frozen=True)
class Aligner:
    """It holds the HMMs both as Kaldi has them and as arrays."""

    settings: AcousticModel
    phones: Sequence[str]
    kaldi: Model
    mixtures: Mixtures
    self_loops: np.ndarray
    network: PhoneNetwork | None = None

    @property
    def shift_s(self) -> float:
        return frame_shift_s(self.settings.features)

    def hear(self, sound: Sound, transcript: Transcript) -> Heard | None:
        """None if the text does not align."""
        features, beam = sound.features(self.settings.features), self.settings.align_beam
        path = align(self.kaldi, compile_graph(transcript), features, beam, self.loglikes(sound))
        return (
            Heard(sound, sound.excerpt(self.settings.features), transcript, *path) if path else None
        )

    def speech_s(self, heard: Heard) -> float:
        return float(heard.alignment.is_speech.sum() * self.shift_s)

    def fit(self, heard: Heard) -> Fit:
        return measure_fit(self.loglikes(heard.sound), heard.alignment, self.shift_s)

    def cepstra(self, sound: Sound) -> np.ndarray:
        """The network's input: the features without their differences."""
        return sound.features(self.settings.features)[:, : self.settings.features.cepstra]

    def loglikes(self, sound: Sound) -> np.ndarray:
        """(frames, states)"""
        return sound.once(self.mixtures, lambda: self._loglikes(sound))

    def _loglikes(self, sound: Sound) -> np.ndarray:
        """The network ranks the states. Only the Gaussians can tell how like speech a frame is."""
        table = all_state_loglikes(self.mixtures, sound.features(self.settings.features))
        if not self.network:
            return table
        blend = GAUSSIANS_WEIGHT * table
        blend += NETWORK_WEIGHT * self.network.loglikes(self.cepstra(sound))
        return blend + (table.max(1) - blend.max(1))[:, None]


def load_aligner(settings: AcousticModel, model: Path, arrays: Path, binding: Binding) -> Aligner:
    """Without a network. Its phones are listed beside the model."""
    phones = read_symbols(model.with_name("phones.txt"))
    return Aligner(settings, phones, binding.Model(model.read_bytes()), *read_base(arrays))
