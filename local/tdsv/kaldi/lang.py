"""A Kaldi lang directory, with which Kaldi's own programs can use the recipe's models."""

from collections.abc import Iterable
from pathlib import Path

import pywrapfst

from tdsv.data.transcript import PHONES, SILENCE, Transcript
from tdsv.files import atomic, write_text
from tdsv.kaldi.topology import topology_text


def write_lang(directory: Path, transcripts: Iterable[Transcript]) -> None:
    """L.fst allows what `compile_graph` does. It has no disambiguation symbols, so it serves for
    alignment and not for decoding graphs."""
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
    with atomic(directory / "L.fst") as file:
        file.write(fst.arcsort("olabel").write_to_string())
    for name, symbols in ("words.txt", spellings), ("phones.txt", PHONES):
        rows = (f"{symbol} {number}\n" for number, symbol in enumerate(["<eps>", *symbols]))
        write_text(directory / name, "".join(rows))
    write_text(directory / "topo", topology_text())
