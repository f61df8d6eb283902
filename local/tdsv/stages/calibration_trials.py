from pathlib import Path
from random import Random

import numpy as np

from tdsv.config.channels import ChannelKind
from tdsv.config.systems import MixtureSystem
from tdsv.data.audio import load
from tdsv.files import atomic
from tdsv.kaldi.bindings import open_binding
from tdsv.scoring.cohort_trials import (
    AMONG_FEW,
    AMONG_MANY,
    UTTERANCES,
    Said,
    Trials,
    channels,
    group_trials,
    groups_of,
)
from tdsv.scoring.stream import Stream
from tdsv.stages.shards import progress, share
from tdsv.stages.strangers import read_strangers
from tdsv.streams.folders import load_fusion


def _has_training_speakers(stream: Stream) -> bool:
    """In its cohort, if it has one. Only mixtures can do without them."""
    settings = stream.settings
    if isinstance(settings, MixtureSystem):
        return settings.normalization.get("training_speakers") != 0
    return True


def calibration_trials(
    *,
    audio: Path,
    cases: Path,
    training_audio: Path,
    training_cases: Path,
    fusions: list[Path],
    pykaldi: list[Path],
    trials: Path,
    folds: list[list[str]],
    with_training_speakers: bool,
    augmentation: tuple[ChannelKind, ...],
    shard: str,
) -> None:
    """Each fold of the cohort is tried with the one of `fusions` that was trained without it."""
    cohort, training = read_strangers(audio, cases, training_audio, training_cases)
    systems = [load_fusion(folder, open_binding(pykaldi)) for folder in fusions]
    size, groups = AMONG_MANY if with_training_speakers else AMONG_FEW, []
    if not (training and all(map(_has_training_speakers, systems[0].streams))):
        # A group is left out of the cohort while it is tried, and somebody must remain.
        size = min(size, -(-len(cohort) // 2))
    for system, speakers in zip(systems, folds, strict=True):
        mixed = Random(0).sample(speakers, len(speakers))  # ids often sort by gender
        groups += [(system, cohort, group) for group in groups_of(size, mixed)]
    if with_training_speakers:
        # Neighbours by id are from one corpus. Across corpora, impostors would have it too hard.
        groups += [(systems[0], training, group) for group in groups_of(size, list(training))]

    found = list[Trials]()
    for system, spoken, group in progress(share(groups, shard), "groups of speakers"):
        said = {
            speaker: [
                Said(load(recording.audio, system.sample_rate), transcript)
                for recording, transcript in spoken.get(speaker, [])[:UTTERANCES]
            ]
            for speaker in group
        }
        in_cohort = spoken is cohort
        found += group_trials(system, said, channels(group, augmentation, in_cohort), in_cohort)
    with atomic(trials) as file:
        np.savez(file, allow_pickle=False, **(Trials.joined(found)._asdict() if found else {}))
