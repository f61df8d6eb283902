"""A lexicon FST, with which Kaldi's own programs can align by the recipe's models."""

from collections.abc import Iterable

import pywrapfst

from tdsv.data.transcript import SILENCE, Transcript


def lexicon_fst(transcripts: Iterable[Transcript]) -> tuple[bytes, list[str]]:
    """L.fst and its words. It allows what `compile_graph` does.

    It has no disambiguation symbols, so it serves for alignment and not for decoding graphs.
    """
    words = sorted(
        {w for text in transcripts for token in text for reading in token for w in reading}
    )
    spellings = {s: n for n, s in enumerate(sorted({word.spelling for word in words}), 1)}
    fst = pywrapfst.VectorFst()
    free = pywrapfst.Weight.one(fst.weight_type())
    after_word, before_word = fst.add_state(), fst.add_state()
    fst.set_start(after_word).set_final(before_word)
    for pause in 0, SILENCE + 1:
        fst.add_arc(after_word, pywrapfst.Arc(pause, 0, free, before_word))
    for word in words:
        for phones in word.pronunciations:
            nodes = [before_word, *(fst.add_state() for _ in phones[1:]), after_word]
            for i, phone in enumerate(phones):
                label = 0 if i else spellings[word.spelling]
                fst.add_arc(nodes[i], pywrapfst.Arc(phone + 1, label, free, nodes[i + 1]))
    return fst.arcsort("olabel").write_to_string(), list(spellings)
