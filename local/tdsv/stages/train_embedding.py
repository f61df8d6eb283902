from pathlib import Path

import numpy as np

from tdsv.config.acoustic import Mfcc
from tdsv.config.channels import ChannelKind
from tdsv.config.embedding import Embedding
from tdsv.data.audio import load
from tdsv.data.effects import random_channel, through
from tdsv.kaldi.bindings import open_binding
from tdsv.kaldi.sound import Sound
from tdsv.stages.shards import progress
from tdsv.stages.strangers import read_strangers
from tdsv.streams.embedding import fit_backend
from tdsv.streams.network import Network, network_input

UTTERANCES_PER_SPEAKER, LONGEST_S = 10, 4
CLEANED = Mfcc(clean=True, pause_margin_s=0.3)


def train_embedding(
    *,
    audio: Path,
    cases: Path,
    training_audio: Path,
    training_cases: Path,
    network: Path,
    pykaldi: list[Path],
    backend: Path,
    settings: Embedding,
    augmentation: tuple[ChannelKind, ...],
    sample_rate: int,
) -> None:
    """Two in three of each speaker's utterances go through a channel of their own."""
    cohort, training = read_strangers(audio, cases, training_audio, training_cases)
    embedder, binding = Network(settings, network.read_bytes()), open_binding(pykaldi)
    vectors, speakers = [], []
    for speaker, spoken in progress(list((cohort | training).items()), "speakers"):
        inputs = []
        for number, (recording, _) in enumerate(spoken[:UTTERANCES_PER_SPEAKER]):
            channel = random_channel(augmentation if number % 3 else (), recording.digest)
            samples = load(recording.audio, sample_rate)[: LONGEST_S * sample_rate]
            sound = Sound(through(samples, sample_rate, channel), sample_rate, binding)
            if not sound.is_silent(CLEANED):
                inputs.append(network_input(settings, sound, sound.excerpt(CLEANED)))
        if inputs:
            vectors.append(embedder.embed(inputs))
            speakers += [speaker] * len(inputs)
    fit_backend(np.concatenate(vectors), np.array(speakers)).write(backend)
