from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soxr

from tdsv.config.acoustic import Mfcc
from tdsv.config.channels import ChannelKind
from tdsv.config.embedding import Embedding
from tdsv.data.audio import load
from tdsv.data.effects import random_channel, through
from tdsv.kaldi.bindings import open_binding
from tdsv.kaldi.sound import Sound
from tdsv.stages.shards import progress
from tdsv.stages.strangers import read_strangers
from tdsv.streams.backend import Examples, fit_backend, write_arrays
from tdsv.streams.network import Network, network_input

SPEEDS = 1.0, 0.92, 1.08
UTTERANCES_PER_VOICE, LONGEST_S = 15, 3
AS_RECORDED_STEP = 5  # one in so many goes through no channel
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
    examples: Path,
    settings: Embedding,
    augmentation: tuple[ChannelKind, ...],
    sample_rate: int,
) -> None:
    """Each speaker is heard at each speed, most utterances on a channel of their own."""
    cohort, training = read_strangers(audio, cases, training_audio, training_cases)
    embedder, binding = Network(settings, network.read_bytes()), open_binding(pykaldi)
    vectors, voices, speakers = [], list[int](), list[str]()
    for speaker, spoken in progress(list((cohort | training).items()), "speakers"):
        used = spoken[: len(SPEEDS) * UTTERANCES_PER_VOICE]
        recordings = cycle((each.digest, load(each.audio, sample_rate)) for each, _ in used)
        for speed in SPEEDS:
            inputs = []
            for number, (digest, whole) in enumerate(islice(recordings, UTTERANCES_PER_VOICE)):
                spare = max(0, len(whole) - LONGEST_S * sample_rate)
                samples = whole[spare // 2 :][: LONGEST_S * sample_rate]
                samples = soxr.resample(samples, speed * sample_rate, sample_rate)
                kinds = augmentation if number % AS_RECORDED_STEP else ()
                channel = random_channel(kinds, f"{digest} {speed} {number}")
                sound = Sound(through(samples, sample_rate, channel), sample_rate, binding)
                if not sound.is_silent(CLEANED):
                    inputs.append(network_input(settings, sound, sound.excerpt(CLEANED)))
            if inputs:
                vectors.append(embedder.embed(inputs))
                voices += [len(vectors)] * len(inputs)
                speakers += [speaker] * len(inputs)
    found = Examples(np.concatenate(vectors), np.array(voices), np.array(speakers))
    write_arrays(examples, found)
    write_arrays(backend, fit_backend(found))
