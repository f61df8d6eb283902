from importlib.metadata import files
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdsv.data.inputs import Inputs
from tdsv.data.lexicon import CMU_PHONES, MAX_WORDS, Lexicon
from tdsv.data.text import edit_distance, slip_between, words
from tdsv.errors import InputError

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)


@pytest.fixture(scope="module")
def lexicon(tmp_path_factory):
    path = tmp_path_factory.mktemp("lang") / "lexicon.txt"
    path.write_text(str(Lexicon.gather([], [], Inputs())), "utf-8")
    return Lexicon.open(path, CMU_PHONES)


def readings(lexicon, text):
    choices = product(*lexicon.pronounce(text))
    return [" ".join(w.spelling for reading in c for w in reading).lower() for c in choices]


def phones(lexicon, word):
    [[[found]]] = lexicon.pronounce(word)
    return [" ".join(CMU_PHONES[p] for p in phones) for phones in found.pronunciations]


@pytest.mark.parametrize(
    "text",
    [
        *("26-81-57", "26 81 57", "26,81,57", "26.81.57", "26_81_57", "26–81—57", "２６ ８１ ５７"),
        "'26'\u00a0(81)\t57.",
    ],
)
def test_ways_to_write_a_phrase_give_one_transcript(lexicon, text):
    assert lexicon.pronounce(text) == lexicon.pronounce("26-81-57")
    assert words(text) == words("Twenty-six, Eighty-One; “fifty-seven”!")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0", ["zero", "oh"]),
        ("05", ["zero five", "oh five"]),
        ("105", ["one hundred five", "a hundred and five", "one oh five", "one zero five"]),
        ("1984", ["nineteen eighty four", "one nine eight four", "nineteen hundred eighty four"]),
        ("2005", ["two thousand five", "two thousand and five", "twenty oh five"]),
        ("1900", ["nineteen hundred", "one thousand nine hundred"]),
        ("268157", ["two six eight one five seven", "twenty six eighty one fifty seven"]),
        ("92-93", ["ninety two ninety three", "nine two nine three", "ninety two nine three"]),
        ("25-57", ["twenty five fifty seven", "two double five seven", "two five fifty seven"]),
        ("7 7 7 1", ["seven seven seven one", "triple seven one", "seven double seven one"]),
        ("40103", ["four zero one zero three", "four oh one zero three"]),
        ("00", ["zero zero", "double oh", "oh zero"]),
        ("1,200", ["one thousand two hundred"]),
        ("3.05", ["three point zero five", "three point oh five"]),
        ("1st 22nd 30th 12th", ["first twenty second thirtieth twelfth"]),
        ("5% & it’s", ["five percent and it's"]),
    ],
)
def test_numerals_accept_each_usual_reading_with_the_usual_one_first(lexicon, text, expected):
    found = readings(lexicon, text)
    assert found[0] == expected[0] == " ".join(words(text)).lower()
    assert set(expected) <= set(found)


@pytest.mark.parametrize(
    ("asked", "kind"),
    [
        ("abxd", "replaced"),
        ("abcdx", "dropped"),
        ("acd", "added"),
        ("abdc", "swapped"),
        ("dcba", ""),
    ],
)
def test_slips_are_told_apart(asked, kind):
    assert slip_between(list("abcd"), list(asked)) == kind


def test_written_words_are_literal(lexicon):
    assert readings(lexicon, "zero oh one hundred") == ["zero oh one hundred"]


def test_a_letter_may_be_said_by_its_name(lexicon):
    assert "EY" in phones(lexicon, "A.")


def value(spoken):
    """Number words back to their number."""
    small = "ZERO ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN ELEVEN TWELVE THIRTEEN "
    small += "FOURTEEN FIFTEEN SIXTEEN SEVENTEEN EIGHTEEN NINETEEN"
    tens = "- - TWENTY THIRTY FORTY FIFTY SIXTY SEVENTY EIGHTY NINETY"
    values = {w: i for i, w in enumerate(small.split())}
    values |= {w: 10 * i for i, w in enumerate(tens.split())}
    total = group = 0
    for word in spoken:
        if scale := {"THOUSAND": 10**3, "MILLION": 10**6, "BILLION": 10**9}.get(word):
            total, group = total + group * scale, 0
        else:
            group = group * 100 if word == "HUNDRED" else group + values[word]
    return total + group


@quick
@given(st.integers(0, 10**12 - 1))
def test_number_words_add_up_to_their_number(number):
    assert value(words(f"{number:,}")) == number


@quick
@given(st.text("0123456789", min_size=3, max_size=30))
def test_any_digit_string_may_be_read_digit_by_digit(lexicon, digits):
    one_by_one = tuple(words(" ".join(digits)))
    spelled = [[tuple(w.spelling for w in r) for r in token] for token in lexicon.pronounce(digits)]
    assert one_by_one in spelled[0] or one_by_one == sum((token[0] for token in spelled), ())


@quick
@given(st.text(max_size=30))
def test_any_text_is_pronounced_or_refused(lexicon, text):
    if words(text) and not lexicon.unknown(text):
        transcript = lexicon.pronounce(text)
        assert all(w.pronunciations for token in transcript for reading in token for w in reading)
    else:
        with pytest.raises(InputError):
            lexicon.pronounce(text)


def test_the_search_finds_what_cmudict_holds(lexicon):
    entries = {}
    dictionary = next(path for path in files("pocketsphinx") if path.suffix == ".dict")
    for word, *found in map(str.split, dictionary.read_text().splitlines()):
        if (word := word.partition("(")[0]).isalpha():
            entries.setdefault(word, []).append(found)
    for word in [*sorted(entries)[::97], max(entries)]:
        expected = map(" ".join, entries[word])
        assert phones(lexicon, word) == list(dict.fromkeys(expected))


def test_one_error_lists_every_unknown_word_and_the_fix(lexicon):
    assert lexicon.unknown("zorblat one Café qwzx zorblat $5") == ["ZORBLAT", "QWZX", "$"]
    with pytest.raises(InputError, match="ZORBLAT, QWZX.*lexicon:"):
        lexicon.pronounce("zorblat one qwzx")


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" ?! ", "no words"), ("a " * (MAX_WORDS + 1), "too long"), ("7" * 10**7, "too long")],
    ids=["empty", "many words", "huge"],
)
def test_empty_and_overlong_texts_are_refused(lexicon, text, cause):
    with pytest.raises(InputError, match=cause):
        lexicon.pronounce(text)


def test_user_entries_add_to_cmudict_and_a_corpus_only_fills_gaps(tmp_path):
    user, corpus = tmp_path / "user", tmp_path / "corpus"
    user.write_text("\ufeff;;; mine\r\nr2d2\taa1 r t uw2\r\nTWO(2) T AH # quick\r\n")
    corpus.write_text("ONE AA N\nZORBLAT Z AO R\n")
    lexicon = Lexicon.gather([user], [corpus], Inputs())
    assert phones(lexicon, "R2D2,") == ["AA R T UW"]
    assert phones(lexicon, "2") == ["T AH", "T UW"]
    assert phones(lexicon, "one") == ["W AH N"]
    assert phones(lexicon, "zorblat") == ["Z AO R"]


def test_bad_lexicon_lines_are_all_named(tmp_path):
    (tmp_path / "user").write_text("ALONE\nFINE F AY N\nODD AX D\n")
    Lexicon.gather([tmp_path / "user"], [], inputs := Inputs())
    with pytest.raises(InputError, match=r"user:1: expected.*\n.*user:3: ODD .*\(AX\)"):
        inputs.raise_problems()


@pytest.mark.parametrize(
    ("first", "second", "distance"), [("abc", "abc", 0), ("abc", "bc", 1), ("kitten", "sitting", 3)]
)
def test_edit_distance(first, second, distance):
    assert edit_distance(list(first), list(second)) == distance
