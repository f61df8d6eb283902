"""Alignment graphs: a transcript as the FST over transition-ids that Kaldi's aligner searches.

Without phone context the graph can be written down directly. That is many times quicker than
composing it from a lexicon FST, and any prompt works without rebuilding one.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import pywrapfst

from tdsv.data.transcript import SILENCE, Reading, Transcript, Word
from tdsv.kaldi.topology import STATES_PER_PHONE, leave_id, stay_id


class Graph(NamedTuple):
    fst: bytes
    words: list[tuple[str, int]]  # for output label i + 1: the spelling, and its number of phones
    states: list[int]  # the HMM states that occur in it


def states_of(phones: Sequence[int]) -> list[int]:
    return [phone * STATES_PER_PHONE + k for phone in phones for k in range(STATES_PER_PHONE)]


@lru_cache(maxsize=1024)
def _word_graph(readings: tuple[Reading, ...]) -> list[tuple[list[int], Word, bool]]:
    """A token's readings with their beginnings and endings shared, since numerals have many.

    For each word: the words that it can follow (-1 for the start), itself, and if it can be last.
    """
    ahead: dict[tuple[Word, frozenset[Reading]], list[int]] = defaultdict(list)

    def branch(source: int, rests: frozenset[Reading]) -> None:
        for first in sorted({rest[0] for rest in rests if rest}):
            ahead[first, frozenset(r[1:] for r in rests if r[:1] == (first,))].append(source)

    branch(-1, frozenset(readings))
    graph: list[tuple[list[int], Word, bool]] = []
    while ahead:
        # Nothing else can still lead to the word with the most words after it.
        word, rests = max(ahead, key=lambda key: max(map(len, key[1])))
        graph.append((ahead.pop((word, rests)), word, () in rests))
        branch(len(graph) - 1, rests)
    return graph


def compile_graph(transcript: Transcript) -> Graph:
    """Every reading and pronunciation, with optional silence around each word, all at no cost."""
    fst = pywrapfst.VectorFst()
    free = pywrapfst.Weight.one(fst.weight_type())
    words: list[tuple[str, int]] = []
    used: set[int] = set()

    def append(sources: list[int], phones: Sequence[int], label: int) -> int:
        used.update(phones)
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
        after, frontier = {-1: frontier}, []
        for number, (before, word, can_end) in enumerate(_word_graph(readings)):
            sources, ends = [node for earlier in before for node in after[earlier]], []
            for phones in word.pronunciations:
                words.append((word.spelling, len(phones)))
                ends.append(append(sources, phones, len(words)))
            after[number] = with_silence(ends)
            if can_end:
                frontier += after[number]
    for node in frontier:
        fst.set_final(node)
    return Graph(fst.write_to_string(), words, states_of(sorted(used)))
