from pathlib import Path
from random import Random

import numpy as np

from tdsv.config.channels import ChannelKind
from tdsv.data.audio import load
from tdsv.files import atomic
from tdsv.kaldi.bindings import open_binding
from tdsv.scoring.cohort_trials import UTTERANCES, Said, Trials, group_trials, groups_of
from tdsv.stages.shards import progress, share
from tdsv.stages.strangers import read_strangers
from tdsv.streams.folders import load_fusion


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
    augmentation: tuple[ChannelKind, ...],
    shard: str,
) -> None:
    """Each fold of the cohort is tried with the one of `fusions` that was trained without it."""
    cohort, training = read_strangers(audio, cases, training_audio, training_cases)
    systems = [load_fusion(folder, open_binding(pykaldi)) for folder in fusions]
    groups = []
    for system, speakers in zip(systems, folds, strict=True):
        mixed = Random(0).sample(speakers, len(speakers))  # ids often sort by gender
        groups += [(system, cohort, group) for group in groups_of(mixed)]
    # Neighbours by id are from one corpus. Across corpora, impostors would have it too hard.
    groups += [(systems[0], training, group) for group in groups_of(list(training))]

    found = list[Trials]()
    for system, spoken, group in progress(share(groups, shard), "groups of speakers"):
        said = {
            speaker: [
                Said(load(recording.audio, system.sample_rate), transcript)
                for recording, transcript in spoken.get(speaker, [])[:UTTERANCES]
            ]
            for speaker in group
        }
        found += group_trials(system, said, augmentation, in_cohort=spoken is cohort)
    with atomic(trials) as file:
        np.savez(file, allow_pickle=False, **(Trials.joined(found)._asdict() if found else {}))
