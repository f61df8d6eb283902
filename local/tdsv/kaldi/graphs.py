"""Alignment graphs: a transcript as the FST over transition-ids that Kaldi's aligner searches.

Without phone context the graph can be written down directly. That is many times quicker than
composing it from a lexicon FST, and any prompt works without rebuilding one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pywrapfst

from tdsv.data.transcript import SILENCE, Transcript
from tdsv.kaldi.topology import STATES_PER_PHONE, leave_id, stay_id


class Graph(NamedTuple):
    fst: bytes
    words: list[tuple[str, int]]  # for output label i + 1: the spelling, and its number of phones


def states_of(phones: Sequence[int]) -> list[int]:
    return [phone * STATES_PER_PHONE + k for phone in phones for k in range(STATES_PER_PHONE)]


def compile_graph(transcript: Transcript) -> Graph:
    """Every reading and pronunciation, with optional silence around each word, all at no cost."""
    fst = pywrapfst.VectorFst()
    free = pywrapfst.Weight.one(fst.weight_type())
    words: list[tuple[str, int]] = []

    def append(sources: list[int], phones: Sequence[int], label: int) -> int:
        for state in states_of(phones):
            node = fst.add_state()
            for source in sources:
                fst.add_arc(source, pywrapfst.Arc(leave_id(state), label, free, node))
            fst.add_arc(node, pywrapfst.Arc(stay_id(state), 0, free, node))
            sources, label = [node], 0
        return sources[0]

    def with_silence(ends: list[int]) -> list[int]:
        return [*ends, append(ends, [SILENCE], 0)]

    start = fst.add_state()
    fst.set_start(start)
    frontier = with_silence([start])
    for readings in transcript:
        after_token = []
        for reading in readings:
            sources = frontier
            for word in reading:
                ends = []
                for phones in word.pronunciations:
                    words.append((word.spelling, len(phones)))
                    ends.append(append(sources, phones, len(words)))
                sources = with_silence(ends)
            after_token += sources
        frontier = after_token
    for node in frontier:
        fst.set_final(node)
    return Graph(fst.write_to_string(), words)
