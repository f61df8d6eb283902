from pathlib import Path

import numpy as np

from tdsv.config.acoustic import Gmm, Hmm
from tdsv.data.prepared import format_symbols, read_symbols
from tdsv.files import atomic, write_text
from tdsv.kaldi import training
from tdsv.kaldi.archives import Alignments
from tdsv.kaldi.bindings import open_binding
from tdsv.kaldi.deltas import ArchiveWithDeltas
from tdsv.kaldi.kalpy_binding import Model
from tdsv.kaldi.topology import model_text, tree_text
from tdsv.speaker.storage import write_base
from tdsv.stages.training_speech import aligned_frames, usable_cases


def train_base(
    *,
    audio: Path,
    cases: Path,
    phone_set: Path,
    features: list[Path],
    alignments: list[Path],
    pykaldi: list[Path],
    model: Path,
    tree: Path,
    phones: Path,
    arrays: Path,
    base: Hmm | Gmm,
    threads: int,
    deltas: int = 0,
) -> None:
    """HMMs start flat, unless they are given another model's `alignments`."""
    archive = ArchiveWithDeltas(features, deltas)
    binding, names = open_binding(pykaldi), read_symbols(phone_set)
    usable, size = usable_cases(cases, audio, archive, base.without), base.gaussians
    if isinstance(base, Gmm):
        frames = np.concatenate([archive[case.utterance] for case in usable])
        trained = training.train_gmm(binding, frames, size, threads, base.seed)
    elif alignments:
        aligned = aligned_frames(usable, archive, Alignments(alignments))
        trained = training.train_on_alignment(
            binding, aligned, len(names), size, threads, base.seed
        )
    else:
        said = [(archive[case.utterance], case.transcript) for case in usable if case.transcript]
        trained = training.train_hmm(
            binding, said, len(names), size, threads, base.align_beam, base.seed
        )
    if isinstance(base, Hmm) and base.pause_noise:
        widened = training.with_pause_noise(Model(trained).parameters(), base.pause_noise)
        trained = Model(model_text(widened)).to_bytes()
    parameters = Model(trained).parameters()
    with atomic(model) as file:
        file.write(trained)
    write_text(tree, tree_text(len(parameters.weights)))
    write_text(phones, format_symbols(["ANY"] if isinstance(base, Gmm) else names))
    write_base(arrays, parameters)
