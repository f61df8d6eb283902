"""The ways in which English speakers read a numeral aloud."""

from itertools import chain, groupby, islice, product

Spoken = tuple[str, ...]

UNITS = (
    *("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE", "TEN"),
    *("ELEVEN", "TWELVE", "THIRTEEN", "FOURTEEN", "FIFTEEN", "SIXTEEN", "SEVENTEEN"),
    *("EIGHTEEN", "NINETEEN"),
)
TENS = ("TWENTY", "THIRTY", "FORTY", "FIFTY", "SIXTY", "SEVENTY", "EIGHTY", "NINETY")
ZEROS = ("ZERO", "OH")
NUMBER_WORDS = (*UNITS, *TENS, "OH")
NUMBER_KINDS = (*UNITS[:10], "OH"), UNITS[10:], TENS  # digits, teens and tens
SCALES = ((10**9, "BILLION"), (10**6, "MILLION"), (1000, "THOUSAND"), (100, "HUNDRED"))
IRREGULAR_ORDINALS = {
    **{"ONE": "FIRST", "TWO": "SECOND", "THREE": "THIRD", "FIVE": "FIFTH"},
    **{"EIGHT": "EIGHTH", "NINE": "NINTH", "TWELVE": "TWELFTH"},
}
MAX_DIGITS = 12  # longer strings are only ever read digit by digit
MAX_READINGS = 256  # of one kind: more come only from many runs of equal digits, or many zeros


def cardinal(number: int, with_and: bool = False) -> Spoken:
    if number < 20:
        return (UNITS[number],)
    if number < 100:
        return (TENS[number // 10 - 2], *(cardinal(number % 10) if number % 10 else ()))
    size, name = next(scale for scale in SCALES if number >= scale[0])
    count, rest = divmod(number, size)
    link = ("AND",) if with_and and 0 < rest < 100 else ()
    return (*cardinal(count, with_and), name, *link, *(cardinal(rest, with_and) if rest else ()))


def quantities(number: int) -> list[Spoken]:
    """105 as ONE HUNDRED FIVE, ONE HUNDRED AND FIVE, A HUNDRED FIVE and A HUNDRED AND FIVE."""
    readings = [cardinal(number), cardinal(number, with_and=True)]
    if number >= 100 and readings[0][0] == "ONE":
        readings += [("A", *reading[1:]) for reading in readings]
    return readings


def ordinals(number: int) -> list[Spoken]:
    def ending(word: str) -> str:
        return IRREGULAR_ORDINALS.get(word) or (word[:-1] + "IE" if word in TENS else word) + "TH"

    return [(*reading[:-1], ending(reading[-1])) for reading in quantities(number)]


def one_by_one(digits: str) -> list[Spoken]:
    return [tuple(zero if d == "0" else UNITS[int(d)] for d in digits) for zero in ZEROS]


def _run(digit: str, length: int) -> list[Spoken]:
    """The ways to read a digit that comes `length` times: FIVE FIVE, or DOUBLE FIVE."""
    names = ZEROS if digit == "0" else (UNITS[int(digit)],)
    ways: list[list[Spoken]] = [[()]]  # by the number of digits read
    for count in range(1, length + 1):
        longer = (
            (*before, *times, name)
            for size, times in enumerate([(), ("DOUBLE",), ("TRIPLE",)][:count], 1)
            for before in ways[count - size][: MAX_READINGS // 8]
            for name in names
        )
        ways.append(sorted(longer, key=lambda way: (len(set(way) & set(ZEROS)), len(way))))
    return ways[-1]


def joined(parts: list[list[Spoken]]) -> list[Spoken]:
    """A reading of each part, one after another."""
    return [tuple(chain(*choice)) for choice in islice(product(*parts), MAX_READINGS)]


def as_digits(digits: str) -> list[Spoken]:
    """Digit by digit, with DOUBLE and TRIPLE, and with either name for each zero."""
    runs = [_run(digit, len(list(run))) for digit, run in groupby(digits)]
    return one_by_one(digits) + joined(runs)


def in_pairs(digits: str) -> list[Spoken]:
    """1905 as NINETEEN OH FIVE; with an odd length the first digit stands alone."""
    odd = len(digits) % 2
    groups = [digits[:odd], *(digits[i : i + 2] for i in range(odd, len(digits), 2))]
    return joined(
        [
            one_by_one(group)[::-1] if group[0] == "0" else [cardinal(int(group))]
            for group in filter(None, groups)
        ]
    )


def readings(digits: str) -> list[Spoken]:
    """Each usual reading of up to MAX_DIGITS digits, the most usual first. May repeat itself."""
    number = int(digits)
    as_code = as_digits(digits) + in_pairs(digits)
    if digits[0] == "0":
        return as_code
    if number < 100:
        return [cardinal(number), *as_code]
    if len(digits) == 3 or digits.endswith("000"):
        return quantities(number) + as_code
    if len(digits) > 4:
        return as_code + quantities(number)
    if digits[1:3] == "00":
        return quantities(number) + as_code
    count, rest = divmod(number, 100)
    hundreds = [(*cardinal(count), *cardinal(100 + rest, link)[1:]) for link in (False, True)]
    as_year = in_pairs(digits) + hundreds if rest else hundreds
    return as_year + quantities(number) + as_code


def in_groups(groups: list[str]) -> list[Spoken]:
    """25-57 as each group is read, or as TWO DOUBLE FIVE SEVEN."""
    apart = joined([list(dict.fromkeys(readings(group))) for group in groups])
    return apart + as_digits("".join(groups))


def decimals(whole: str, fraction: str) -> list[Spoken]:
    """3.25 as THREE POINT TWO FIVE, or as two numbers that the point only separates."""
    before = list(dict.fromkeys(readings(whole)))[:2]
    after = one_by_one(fraction) + readings(fraction)[:1]
    return [(*a, *point, *b) for point, a, b in product([("POINT",), ()], before, after)]
