from functools import lru_cache
from pathlib import Path

import numpy as np

from tdsv.data.prepared import read_cases
from tdsv.files import write_text
from tdsv.kaldi.aligner import align
from tdsv.kaldi.archives import write_archive
from tdsv.kaldi.bindings import open_binding
from tdsv.kaldi.deltas import ArchiveWithDeltas
from tdsv.kaldi.graphs import Graph, compile_graph
from tdsv.speaker.likelihood import all_state_loglikes
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.storage import read_base
from tdsv.stages.shards import progress


def _loglikes(mixtures: Mixtures, frames: np.ndarray, graph: Graph) -> np.ndarray:
    """(frames, states) for Kaldi's decoder, which reads only the states of the graph.

    Matrix products give all those sooner than Kaldi evaluates the few within its beam.
    """
    table = np.zeros((len(frames), len(mixtures.weights)), np.float32)
    table[:, graph.states] = all_state_loglikes(mixtures, frames, np.array(graph.states))
    return table


def force_align(
    *,
    cases: Path,
    features: Path,
    model: Path,
    arrays: Path,
    pykaldi: list[Path],
    transition_ids: Path,
    scp: Path,
    word_lengths: Path,
    skipped: Path,
    set_name: str,
    beam: float | None,
    deltas: int = 0,
) -> None:
    """Align the cases whose utterances are in `features`. Those that fail go to `skipped`."""
    hmms = open_binding(pykaldi).Model(model.read_bytes())
    mixtures, _ = read_base(arrays)
    archive = ArchiveWithDeltas([features], deltas)
    audible = [case for case in read_cases(cases) if case.utterance in archive]
    graph_of, found = lru_cache(maxsize=4096)(compile_graph), {}
    for case in progress(audible, "alignments"):
        if not case.transcript:
            continue
        frames, graph = archive[case.utterance], graph_of(case.transcript)
        if path := align(hmms, graph, frames, beam, _loglikes(mixtures, frames, graph)):
            found[case.key] = path[0]
    failed = (case.utterance for case in audible if case.key not in found)
    write_text(
        skipped, "".join(f"{set_name}\t{utterance}\tdoes not align\n" for utterance in failed)
    )
    write_archive(transition_ids, ((key, a.transition_ids) for key, a in found.items()), scp)
    write_archive(word_lengths, ((key, a.word_lengths) for key, a in found.items()))
