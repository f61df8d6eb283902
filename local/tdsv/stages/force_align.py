from functools import lru_cache
from pathlib import Path

from tdsv.data.prepared import read_cases
from tdsv.files import write_text
from tdsv.kaldi.aligner import align
from tdsv.kaldi.archives import write_archive
from tdsv.kaldi.bindings import open_binding
from tdsv.kaldi.deltas import ArchiveWithDeltas
from tdsv.kaldi.graphs import compile_graph
from tdsv.stages.shards import progress


def force_align(
    *,
    cases: Path,
    features: Path,
    model: Path,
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
    archive = ArchiveWithDeltas([features], deltas)
    audible = [case for case in read_cases(cases) if case.utterance in archive]
    graph, found = lru_cache(maxsize=4096)(compile_graph), {}
    for case in progress(audible, "alignments"):
        frames = archive[case.utterance]
        if case.transcript and (path := align(hmms, graph(case.transcript), frames, beam)):
            found[case.key] = path[0]
    failed = (case.utterance for case in audible if case.key not in found)
    write_text(
        skipped, "".join(f"{set_name}\t{utterance}\tdoes not align\n" for utterance in failed)
    )
    write_archive(transition_ids, ((key, a.transition_ids) for key, a in found.items()), scp)
    write_archive(word_lengths, ((key, a.word_lengths) for key, a in found.items()))
