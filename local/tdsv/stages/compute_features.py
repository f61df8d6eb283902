from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

from tdsv.config.acoustic import FrontEnd
from tdsv.config.channels import ChannelKind
from tdsv.data.audio import load
from tdsv.data.effects import random_channel, through
from tdsv.data.prepared import read_recordings
from tdsv.files import write_text
from tdsv.kaldi.archives import write_archive
from tdsv.kaldi.bindings import open_binding
from tdsv.kaldi.sound import Sound
from tdsv.stages.shards import progress, share


def compute_features(
    *,
    audio: Path,
    pykaldi: list[Path],
    features: Path,
    scp: Path,
    skipped: Path,
    front_end: FrontEnd,
    augmentation: tuple[ChannelKind, ...],
    sample_rate: int,
    set_name: str,
    shard: str,
) -> None:
    """Silent utterances get no entry, but a row in `skipped`.

    The front end's `augmented_share` of the speakers each get a channel of these kinds.
    """
    silent = []
    recordings, binding = share(list(read_recordings(audio).items()), shard), open_binding(pykaldi)

    def audible() -> Iterator[tuple[str, np.ndarray]]:
        for utterance, recording in progress(recordings, "utterances"):
            samples = load(recording.audio, sample_rate)
            if Random(recording.speaker).random() < front_end.augmented_share:
                channel = random_channel(augmentation, recording.speaker)
                samples = through(samples, sample_rate, channel)
            sound = Sound(samples, sample_rate, binding)
            if sound.is_silent(front_end):
                silent.append(f"{set_name}\t{utterance}\tsilent\n")
            else:
                yield utterance, sound.features(front_end)

    write_archive(features, audible(), scp)
    write_text(skipped, "".join(silent))
