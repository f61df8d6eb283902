"""Pronunciations in any phone set, held as sorted text so that opening costs nothing."""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path

from tdsv.data.inputs import Inputs
from tdsv.data.numerals import NUMBER_KINDS
from tdsv.data.phones import read_phone_set
from tdsv.data.text import EDGE_PUNCTUATION, Token, fold, tokens, words, written_words
from tdsv.data.transcript import SILENCE, Transcript, Word
from tdsv.errors import InputError

MAX_WORDS = 1000
MAX_CHARACTERS = 100 * MAX_WORDS
# Silence, then CMUdict's 39 phones.
CMU_PHONES = (
    *("SIL", "AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY"),
    *("F", "G", "HH", "IH", "IY", "JH", "K", "L", "M", "N", "NG", "OW", "OY", "P", "R"),
    *("S", "SH", "T", "TH", "UH", "UW", "V", "W", "Y", "Z", "ZH"),
)
VARIANT = re.compile(r"(?<=.)\(\d+\)$")
HOW_TO_ADD = (
    'Correct the spelling, or add a line "WORD P H O N E S" for each (in English, as in '
    '"KALDI K AA L D IY") to a file named under `lexicon:` in the experiment\'s config, '
    "and run the experiment again."
)

Entries = dict[str, list[str]]  # a word's pronunciations, each as phones with spaces between


class Lexicon:
    def __init__(self, table: bytes, phones: Sequence[str]) -> None:
        """`table` has a line "WORD P H O N E S" per pronunciation, sorted by word."""
        self._table, self.phones = table, phones
        self._phone_index = {phone: index for index, phone in enumerate(phones)}
        self._is_english = tuple(phones) == CMU_PHONES
        self.word = lru_cache(maxsize=1 << 16)(self._search)

    @classmethod
    def gather(cls, extra: Sequence[Path], fallback: Sequence[Path], inputs: Inputs) -> "Lexicon":
        """CMUdict, with `extra` added to it, and `fallback` only for the words still missing."""
        entries = _read_entries(fallback, CMU_PHONES, inputs) | _cmudict()
        for word, own in _read_entries(extra, CMU_PHONES, inputs).items():
            entries[word] = own + _cmudict().get(word, [])
        return cls._of(entries, CMU_PHONES)

    @classmethod
    def of_language(cls, phone_list: Path, files: Sequence[Path], inputs: Inputs) -> "Lexicon":
        """Only these files' words, in the phones of that list."""
        phones = read_phone_set(phone_list, inputs)
        return cls._of(_read_entries(files, phones, inputs) if phones[1:] else {}, phones)

    @classmethod
    def _of(cls, entries: Entries, phone_set: Sequence[str]) -> "Lexicon":
        lines = (f"{w} {phones}\n" for w in sorted(entries) for phones in dict.fromkeys(entries[w]))
        return cls("".join(lines).encode(), phone_set)

    @classmethod
    def open(cls, path: Path, phones: Sequence[str]) -> "Lexicon":
        """Open a file that holds a lexicon's `str`."""
        try:
            table = Path(path).read_bytes()
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}") from None
        if not table.endswith(b"\n"):
            raise InputError(f"{path} is truncated: copy it again")
        return cls(table, phones)

    def extended(self, path: Path) -> "Lexicon":
        """With the pronunciations of a user's file before its own."""
        inputs = Inputs()
        entries = _read_entries([path], self.phones, inputs)
        inputs.raise_problems()
        added = (f"{word} {phones}\n".encode() for word, own in entries.items() for phones in own)
        lines = dict.fromkeys([*added, *self._table.splitlines(keepends=True)])
        return Lexicon(b"".join(sorted(lines, key=lambda x: x.partition(b" ")[0])), self.phones)

    def __str__(self) -> str:
        return self._table.decode()

    def pronounce(self, text: str) -> Transcript:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"the text is too long: the limit is {MAX_WORDS} words")
        found = list(self._tokens(text))
        if not found:
            raise InputError("the text has no words: give what is said")
        if sum(len(token[0]) for token in found) > MAX_WORDS:
            raise InputError(f"the text is too long: the limit is {MAX_WORDS} words")
        if unknown := self._unknown(found):
            raise InputError(f"not in the lexicon: {', '.join(unknown)}. {HOW_TO_ADD}")
        return tuple(tuple(tuple(map(self.word, reading)) for reading in token) for token in found)

    def words(self, text: str) -> list[str]:
        """The usual reading."""
        if self._is_english:
            return words(text)
        return [word for token in self._tokens(text) for word in token[0]]

    def unknown(self, text: str) -> list[str]:
        """The words without a pronunciation, each once, in the order of the text."""
        return self._unknown(self._tokens(text))

    def _unknown(self, found: Iterable[Token]) -> list[str]:
        spoken = dict.fromkeys(word for token in found for reading in token for word in reading)
        return [word for word in spoken if not self.word(word).pronunciations]

    def _tokens(self, text: str) -> Iterator[Token]:
        def is_entry(spelling: str) -> bool:
            return bool(self.word(spelling).pronunciations)

        if self._is_english:
            return tokens(text, is_entry)
        spellings = written_words(text, is_entry)
        return (((self._digit_names.get(spelling, [spelling])[0],),) for spelling in spellings)

    @cached_property
    def numbers(self) -> tuple[tuple[str, ...], ...]:
        """The number words, by kind. Outside English, only the digits are known."""
        return NUMBER_KINDS if self._is_english else (tuple(chain(*self._digit_names.values())),)

    @cached_property
    def _digit_names(self) -> dict[str, list[str]]:
        """For a digit that is an entry, the words that are pronounced just so, or else itself."""
        names: dict[str, list[str]] = {}
        for digit in map(self.word, string.digits):
            for usual in digit.pronunciations[:1]:
                ending = f" {' '.join(self.phones[phone] for phone in usual)}\n".encode()
                for match in re.finditer(re.escape(ending), self._table):
                    start = self._table.rfind(b"\n", 0, match.start()) + 1
                    other = self.word(self._table[start : match.start()].decode())
                    if other != digit and other.pronunciations == digit.pronunciations:
                        names.setdefault(digit.spelling, []).append(other.spelling)
                names.setdefault(digit.spelling, [digit.spelling])
        return names

    def _search(self, spelling: str) -> Word:
        """The word, without pronunciations if it is unknown. CAFÉ falls back on CAFE."""
        plain = "".join(
            c for c in unicodedata.normalize("NFD", spelling) if not unicodedata.combining(c)
        )
        if found := tuple(self._bisect(spelling)):
            return Word(spelling, found)
        # With or without its vowel marks, it is one word to the check of the words.
        return Word(spelling if self._is_english else plain, tuple(self._bisect(plain)))

    def _bisect(self, spelling: str) -> Iterator[tuple[int, ...]]:
        table, key = self._table, spelling.encode(errors="replace")
        low, high = 0, len(table)  # both always at the start of a line
        while low < high:
            start = table.rfind(b"\n", 0, (low + high) // 2) + 1
            end = table.index(b"\n", start)
            if table[start:end].partition(b" ")[0] < key:
                low = end + 1
            else:
                high = start
        while table.startswith(key + b" ", low):
            end = table.index(b"\n", low)
            yield tuple(self._phone_index[phone] for phone in table[low:end].decode().split()[1:])
            low = end + 1


def is_in_cmudict(word: str) -> bool:
    return word in _cmudict()


@cache
def _cmudict() -> Entries:
    from importlib.metadata import distribution

    # CMU's own package. The one named cmudict has the same entries, but is GPL.
    path = distribution("pocketsphinx").locate_file("pocketsphinx/model/en-us/cmudict-en-us.dict")
    entries: Entries = {}
    # Digits mark only variants, as in "a(2) EY".
    for line in re.sub(r"[0-9()]", "", path.read_text(encoding="utf-8")).upper().splitlines():
        word, _, phones = line.partition(" ")
        entries.setdefault(word, []).append(phones)
    # TWENTY-ONE and A. must give the same transcript as the plain words.
    return {
        word: pronunciations
        for word, pronunciations in entries.items()
        if word.isalpha() or not _has_known_parts(word, entries)
    }


def _has_known_parts(word: str, entries: Entries) -> bool:
    parts = re.split(r"[-.]", word)
    return len(parts) > 1 and all(part in entries for part in parts if part)


def _read_entries(paths: Sequence[Path], phone_set: Sequence[str], inputs: Inputs) -> Entries:
    entries: Entries = {}
    spoken, is_english = phone_set[SILENCE + 1 :], tuple(phone_set) == CMU_PHONES
    for path in map(Path, paths):
        for number, line in inputs.lines(path):
            # In other phone sets, case and digits may tell phones apart.
            written = fold(line) if is_english else unicodedata.normalize("NFC", line)
            fields = written.partition(" #")[0].split()
            if not fields or fields[0].startswith((";;;", "#")):
                continue
            word = VARIANT.sub("", fold(fields[0])).strip(EDGE_PUNCTUATION)
            phones = [
                (field.rstrip("012") or field) if is_english else field for field in fields[1:]
            ]
            if len(word.split()) != 1 or not phones:
                inputs.report(path, number, 'expected "WORD P H O N E S", with spaces between')
            elif wrong := [phone for phone in phones if phone not in spoken]:
                inputs.report(
                    path,
                    number,
                    f"{word} has phones that {'CMUdict' if is_english else '`phones`'} lacks "
                    f"({' '.join(wrong)}): use {' '.join(spoken)}",
                )
            else:
                entries.setdefault(word, []).append(" ".join(phones))
    return entries
