"""Phrases to prompt with, in YOHO's style: "26-81-57"."""

import secrets
from itertools import chain

TENS, UNITS = range(2, 10), range(1, 10)
NUMBERS_PER_PHRASE = 3  # docs/results.md has what a stolen recording gains at each length
MIN_ENROLLMENT_PHRASES = 4  # fewer may be too little speech

_random = secrets.SystemRandom()


def _phrases(tens: list[int], units: list[int], count: int) -> list[str]:
    numbers = [f"{ten}{unit}" for ten, unit in zip(tens, units, strict=False)]
    starts = range(0, count * NUMBERS_PER_PHRASE, NUMBERS_PER_PHRASE)
    return ["-".join(numbers[start : start + NUMBERS_PER_PHRASE]) for start in starts]


def verification_prompt() -> str:
    """One of 373,248 phrases, from the system's source of secrets."""
    tens, units = (_random.choices(digits, k=NUMBERS_PER_PHRASE) for digits in (TENS, UNITS))
    return _phrases(tens, units, 1)[0]


def enrollment_prompts(count: int = 6) -> list[str]:
    """Phrases that hold every word of the verification prompts, about equally often."""
    count = max(count, MIN_ENROLLMENT_PHRASES)
    tens, units = (
        list(chain.from_iterable(_random.sample(digits, len(digits)) for _ in range(count)))
        for digits in (TENS, UNITS)
    )
    return _phrases(tens, units, count)
