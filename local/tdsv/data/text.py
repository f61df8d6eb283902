"""Written text as spoken words: case, punctuation and numerals."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from tdsv.data import numerals
from tdsv.data.numerals import MAX_DIGITS, Spoken

Token = tuple[Spoken, ...]  # its readings, the usual one first

EDGE_PUNCTUATION = '.,;:!?"“”()'
MAX_JOINED_DIGITS = 8
MIN_SLIP_WORDS = 3
SPOKEN_SYMBOLS = {"&": "AND", "%": "PERCENT"}
# Apostrophes and quotes of word processors; the soft hyphen and other invisible marks.
TYPOGRAPHY = str.maketrans("’‘ʼ`´\u200b", "''''' ", "\u00ad\u200c\u200d\u200e\u200f\u2060\ufeff")
MARKER = re.compile(r"<[^\W\d]+>|\[[^\W\d]+\]")  # <UNK>, [NOISE]: not the word inside
PIECE = re.compile(
    r"""(?P<ordinal>[1-9][0-9]{0,8})(?:ST|ND|RD|TH)\b
      | (?<![0-9],)(?P<grouped>[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3})(?!,?[0-9])
      | (?<![0-9]\.)(?P<whole>[0-9]{1,9})\.(?P<fraction>[0-9]{1,9})(?!\.?[0-9])
      | (?P<digits>[0-9]+)
      | (?P<word>[^\W0-9_]+(?:'[^\W0-9_]+)*)
      | (?P<other>\S)""",
    re.VERBOSE,
)


def fold(text: str) -> str:
    """One spelling for every way to type the same characters."""
    return unicodedata.normalize("NFKC", text.translate(TYPOGRAPHY)).upper()


def words(text: str) -> list[str]:
    """The usual reading, in capitals: "26, Oh" gives TWENTY, SIX, OH."""
    return [word for token in tokens(text) for word in token[0]]


def tokens(text: str, is_entry: Callable[[str], bool] = lambda _: False) -> Iterator[Token]:
    """An entry of the lexicon, such as R2D2 or 'EM, goes before the rules that would split it."""
    groups: list[str] = []  # numerals that make one token, since DOUBLE can join them
    for chunk in fold(text).split():
        whole = chunk.strip(EDGE_PUNCTUATION)
        for piece in [((whole,),)] if is_entry(whole) else _pieces(chunk):
            if groups and not (isinstance(piece, str) and _continues(groups, piece)):
                yield from _choice(numerals.in_groups(groups))
                groups = []
            if isinstance(piece, str):
                groups.append(piece)
            else:
                yield piece
    if groups:
        yield from _choice(numerals.in_groups(groups))


def written_words(text: str, is_entry: Callable[[str], bool]) -> Iterator[str]:
    """For a language whose numerals are unknown: a number, in any script, goes digit by digit."""

    def kind(character: str) -> str:
        category = unicodedata.category(character)
        if category == "Nd":
            return "digit"
        return "word" if category[0] in "LMN" or character == "'" or _is_spoken(character) else ""

    for chunk in fold(text).replace("\N{ARABIC TATWEEL}", "").split():
        if is_entry(whole := chunk.strip(EDGE_PUNCTUATION)) or MARKER.fullmatch(whole):
            yield whole
            continue
        for found, run in groupby(chunk, kind):
            if found == "digit":
                yield from (str(int(digit)) for digit in run)
            elif found and (word := "".join(run).strip("'")):
                yield word


def _continues(groups: list[str], digits: str) -> bool:
    return groups[-1][-1] == digits[0] and len("".join(groups) + digits) <= MAX_JOINED_DIGITS


def _pieces(chunk: str) -> Iterator[Token | str]:
    """The tokens of a folded run of characters without spaces; plain numerals as their digits."""
    if MARKER.fullmatch(chunk):
        yield ((chunk,),)
        return
    for piece in PIECE.finditer(chunk):
        if piece["word"]:
            yield ((piece["word"],),)
        elif piece["ordinal"]:
            yield from _choice(numerals.ordinals(int(piece["ordinal"])))
        elif piece["grouped"]:
            groups = piece["grouped"].split(",")
            apart = tuple(word for group in groups for word in numerals.readings(group)[0])
            yield from _choice([*numerals.quantities(int("".join(groups))), apart])
        elif piece["whole"]:
            yield from _choice(numerals.decimals(piece["whole"], piece["fraction"]))
        elif digits := piece["digits"]:
            yield from [digits] if len(digits) <= MAX_DIGITS else digits
        elif _is_spoken(symbol := piece["other"]):
            yield ((SPOKEN_SYMBOLS.get(symbol, symbol),),)


def _is_spoken(symbol: str) -> bool:
    """Whether dropping it would lose a word, as with $ or +. It then counts as a word itself."""
    if symbol in "|~<>^−":
        return False
    return symbol in "&%@" or unicodedata.category(symbol) in ("Sc", "Sm", "So")


def _choice(readings: Iterable[Spoken]) -> list[Token]:
    """A numeral with one reading becomes the very tokens that its written words would give."""
    distinct = tuple(dict.fromkeys(readings))
    return [distinct] if len(distinct) > 1 else [((word,),) for word in distinct[0]]


def slip_between(said: list[str], asked: list[str]) -> str:
    """The one slip by which a speaker said this for that, or "". It needs a phrase around it."""
    if len(said) < MIN_SLIP_WORDS or said == asked:
        return ""
    same = next((i for i, (a, b) in enumerate(zip(said, asked, strict=False)) if a != b), None)
    same = min(len(said), len(asked)) if same is None else same
    said, asked = said[same:], asked[same:]
    kinds = {
        "replaced": len(said) == len(asked) and said[1:] == asked[1:],
        "dropped": said == asked[1:],
        "added": said[1:] == asked,
        "swapped": said == asked[:2][::-1] + asked[2:],
    }
    return next((kind for kind, fits in kinds.items() if fits), "")


def edit_distance(first: list[str], second: list[str]) -> int:
    """The fewest words to replace, add or drop to turn one text into the other."""
    row = list(range(len(second) + 1))
    for i, word in enumerate(first, 1):
        above, row = row, [i]
        for j, other in enumerate(second):
            row.append(min(above[j] + (word != other), above[j + 1] + 1, row[j] + 1))
    return row[-1]
