"""The phone set, and a text as the choices of pronunciation that an aligner may take."""

from typing import NamedTuple

SILENCE = 0
# Silence, then CMUdict's 39 phones. Kaldi numbers them from 1.
PHONES = (
    *("SIL", "AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY"),
    *("F", "G", "HH", "IH", "IY", "JH", "K", "L", "M", "N", "NG", "OW", "OY", "P", "R"),
    *("S", "SH", "T", "TH", "UH", "UW", "V", "W", "Y", "Z", "ZH"),
)


class Word(NamedTuple):
    spelling: str
    pronunciations: tuple[tuple[int, ...], ...]  # indices into PHONES, the usual one first


Reading = tuple[Word, ...]  # one way to say a token: "26" as TWENTY SIX
Transcript = tuple[tuple[Reading, ...], ...]  # for each token its readings, the usual one first
