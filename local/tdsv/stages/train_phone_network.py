from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import soxr

from tdsv.config.acoustic import AcousticModel
from tdsv.config.channels import ChannelKind
from tdsv.data.audio import load
from tdsv.data.effects import random_channel, through
from tdsv.data.prepared import Case, cohort_in_training, read_cases, read_recordings
from tdsv.errors import InputError
from tdsv.kaldi.bindings import open_binding
from tdsv.kaldi.sound import Sound
from tdsv.scoring.aligner import Aligner, load_aligner
from tdsv.scoring.phone_network import Labelled, train_network
from tdsv.scoring.stream import Heard
from tdsv.stages.shards import progress

# The cohort and the other training speakers each give about so much speech, with its copies.
# The cohort has less to give, and its words are the likeliest to be prompted.
CROWD_S, MOST_COPIES = 9000, 8
SPEED_RANGE = 0.88, 1.12


def train_phone_network(
    *,
    audio: Path,
    cases: Path,
    cohort_audio: Path,
    model: Path,
    arrays: Path,
    pykaldi: list[Path],
    network: Path,
    settings: AcousticModel,
    augmentation: tuple[ChannelKind, ...],
    sample_rate: int,
) -> None:
    """Each utterance is aligned as recorded. Its copies, at other speeds, keep those states."""
    binding, recordings = open_binding(pykaldi), read_recordings(audio)
    aligner = load_aligner(settings, model, arrays, binding)
    in_cohort = cohort_in_training(read_recordings(cohort_audio), recordings)
    crowds = defaultdict[bool, list[Case]](list)
    for case in read_cases(cases):
        if (speaker := recordings[case.utterance].speaker) not in settings.base.without:
            crowds[speaker in in_cohort].append(case)

    speech = list[Labelled]()
    for crowd in crowds.values():
        times = CROWD_S / sum(recordings[case.utterance].duration_s for case in crowd)
        copies = min(max(1, int(times) - 1), MOST_COPIES)
        chosen = Random(0).sample(crowd, min(len(crowd), round(len(crowd) * times / 2)))
        for case in progress(chosen, "utterances"):
            recording = recordings[case.utterance]
            sound = Sound(load(recording.audio, sample_rate), sample_rate, binding)
            if sound.is_silent(settings.features) or not case.transcript:
                continue
            if heard := aligner.hear(sound, case.transcript):
                speech.append((aligner.cepstra(sound), heard.alignment.states))
                names = (f"{recording.digest} {number}" for number in range(copies))
                speech += [_copy(aligner, heard, augmentation, name) for name in names]
    if not speech:
        raise InputError("No training utterance aligns with its text.")
    train_network(speech, len(aligner.self_loops), settings.base.seed).write(network)


def _copy(aligner: Aligner, heard: Heard, kinds: Sequence[ChannelKind], name: str) -> Labelled:
    """Its pauses may be cut elsewhere, so frames are matched by their place in the recording."""
    rate, speed = heard.sound.sample_rate, Random(name).uniform(*SPEED_RANGE)
    samples = soxr.resample(heard.sound.samples, speed * rate, rate)
    sound = Sound(through(samples, rate, random_channel(kinds, name)), rate, heard.sound.binding)
    cepstra, shift = aligner.cepstra(sound), round(aligner.shift_s * rate)
    places = speed * sound.excerpt(aligner.settings.features).positions[::shift][: len(cepstra)]
    frames = np.searchsorted(heard.excerpt.positions[::shift], places - shift / 2)
    return cepstra, heard.alignment.states.take(frames, mode="clip")
