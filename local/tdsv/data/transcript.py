"""A text as the choices of pronunciation that an aligner may take."""

from typing import NamedTuple

SILENCE = 0  # the first of every phone set; Kaldi numbers phones from 1


class Word(NamedTuple):
    spelling: str
    pronunciations: tuple[tuple[int, ...], ...]  # indices into a phone set, the usual one first


Reading = tuple[Word, ...]  # one way to say a token: "26" as TWENTY SIX
Transcript = tuple[tuple[Reading, ...], ...]  # for each token its readings, the usual one first
