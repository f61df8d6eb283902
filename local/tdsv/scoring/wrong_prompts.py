"""Prompts that a speaker did not say, against which the check of the words is calibrated."""

import random
from collections.abc import Callable, Iterator, Sequence

from tdsv.data.transcript import PHONES, Reading, Transcript, Word

WRONG_PROMPTS = 3

WrongPrompts = Callable[[Transcript, Sequence[Transcript], random.Random], Iterator[Transcript]]


def other_words(
    right: Transcript, others: Sequence[Transcript], rng: random.Random
) -> Iterator[Transcript]:
    """Texts of the same length in words drawn from `others`."""
    vocabulary = [token for other in others for token in other if token not in right]

    def other_word(token: tuple[Reading, ...]) -> tuple[Reading, ...]:
        if vocabulary:
            return rng.choice(vocabulary)
        # Everyone says the same, so a word of the same length is made up.
        length = sum(len(word.pronunciations[0]) for word in token[0])
        return ((Word("", (tuple(rng.choices(range(1, len(PHONES)), k=length)),)),),)

    for _ in range(WRONG_PROMPTS):
        yield tuple(map(other_word, right))


def fewer_words(right: Transcript, *_: object) -> Iterator[Transcript]:
    """Each half of the text, as a prompt that the speaker goes beyond."""
    if half := len(right) // 2:
        yield from (right[:half], right[-half:])
