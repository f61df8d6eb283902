"""The words of a prompt as they were aligned, and the words that might have been said instead."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tdsv.data.lexicon import Lexicon
from tdsv.data.numerals import ZEROS
from tdsv.data.transcript import Reading, Transcript, Word
from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.topology import STATES_PER_PHONE

# Someone who enrolled with more distinct words than this speaks open text.
MAX_CLOSED_VOCABULARY = 60


@dataclass(frozen=True)
class Place:
    """A word of the reading that the aligner chose."""

    word: Word
    start: int  # its first frame
    end: int  # one past its last
    phones: tuple[int, ...]
    rushed_states: int  # that last a single frame
    # What the token's other readings allow here, and is therefore no slip:
    equivalents: frozenset[Word]
    optional: bool
    may_precede: frozenset[Word]


class Rivals(NamedTuple):
    words: Sequence[Word]
    numbers: Sequence[Sequence[str]]  # the language's number words, by kind


def _chosen_readings(transcript: Transcript, alignment: Alignment) -> list[Reading]:
    """For each token, a reading that has the aligned phones."""
    phones, edges = alignment.speech_phones.tolist(), [0, *alignment.word_lengths.cumsum()]
    said = [tuple(phones[a:b]) for a, b in pairwise(edges)]
    # After each token: by the number of words so far, the reading that led there.
    reached: list[dict[int, Reading]] = [{0: ()}]
    for readings in transcript:
        reached.append({})
        for count in reached[-2]:
            for reading in readings:
                found = said[count : count + len(reading)]
                if len(found) == len(reading) and all(
                    each in word.pronunciations for each, word in zip(found, reading, strict=True)
                ):
                    reached[-1].setdefault(count + len(reading), reading)
    chosen, count = [], len(said)
    for ways in reached[:0:-1]:
        chosen.append(ways[count])
        count -= len(ways[count])
    return chosen[::-1]


def places(transcript: Transcript, alignment: Alignment) -> list[Place]:
    starts = alignment.segment_starts[alignment.segment_states >= STATES_PER_PHONE]
    starts = starts[::STATES_PER_PHONE]
    ends, phones = starts + alignment.phone_frames, alignment.speech_phones.tolist()
    rushed = (alignment.speech_frames == 1).reshape(len(phones), -1)
    spans = (
        (int(starts[a]), int(ends[b - 1]), tuple(phones[a:b]), int(rushed[a:b].sum()))
        for a, b in pairwise([0, *alignment.word_lengths.cumsum()])
    )
    result = []
    for readings, chosen in zip(transcript, _chosen_readings(transcript, alignment), strict=True):
        for i, word in enumerate(chosen):
            alike = [other[i:] for other in readings if other[:i] == chosen[:i]]
            equivalents = frozenset(
                rest[0] for rest in alike if rest and rest[1:] == chosen[i + 1 :]
            )
            may_precede = frozenset(rest[0] for rest in alike if rest[1:] == chosen[i:])
            optional = chosen[i + 1 :] in alike
            result.append(Place(word, *next(spans), equivalents, optional, may_precede))
    return result


def spellings(transcripts: Iterable[Transcript]) -> list[str]:
    """The distinct words of the usual readings: a speaker's vocabulary."""
    return sorted({word.spelling for text in transcripts for token in text for word in token[0]})


def rival_words(prompt: Sequence[Place], enrolled: Sequence[str], lexicon: Lexicon) -> Rivals:
    """The number words if the prompt has one, and the enrolled words if it has no others.

    Adapted models favour the words that they have heard, so those would be unfair rivals to a word
    that they have not.
    """
    said = {place.word.spelling for place in prompt}
    numbers = set[str]().union(*lexicon.numbers)
    others = said - numbers
    rivals = numbers if others != said else set()
    if others and others <= set(enrolled) and len(enrolled) <= MAX_CLOSED_VOCABULARY:
        rivals.update(enrolled)
    words = [word for word in map(lexicon.word, sorted(rivals)) if word.pronunciations]
    return Rivals(words, lexicon.numbers)


def same_meaning(place: Place, rivals: Sequence[Word]) -> set[Word]:
    """The words that count as this one: its own, other readings', and ZERO for OH."""
    same = set(place.equivalents)
    if place.word.spelling in ZEROS:
        same.update(word for word in rivals if word.spelling in ZEROS)
    return same
