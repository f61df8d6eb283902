import itertools

import numpy as np
import pytest

from tdsv.data.lexicon import CMU_PHONES, Lexicon
from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.graphs import states_of
from tdsv.kaldi.topology import leave_id, stay_id
from tdsv.scoring.paths import chains, free_path, running_sums, through
from tdsv.scoring.points import points
from tdsv.scoring.rivals import places, rival_words
from tdsv.scoring.words import Tolerance, check_words, enrolment_shortfall, other_texts

ENTRIES = [
    *("FIVE F AY V", "FOR F AO R", "FOUR F AO R", "NINE N AY N", "NINETY N AY N T IY", "OH OW"),
    *("SIX S IH K S", "TWO T UW", "ZERO Z IH R OW", "LEFT L EH F T", "LIFT L IH F T"),
    *("STOP S T AA P", "GARDEN G AA R D AH N", "MUSIC M Y UW Z IH K"),
]
LEXICON = Lexicon("".join(f"{entry}\n" for entry in sorted(ENTRIES)).encode(), CMU_PHONES)


def spoken(text):
    """States, each for five frames, and the words' lengths."""
    words = [LEXICON.word(word).pronunciations[0] for word in text.upper().split()]
    return states_of([0, *itertools.chain(*words), 0]), np.array([len(word) for word in words])


def hear(said, prompt, aligned=None):
    """Log-likelihoods of what was said, and the prompt spread evenly over them."""
    truth = np.repeat(spoken(said)[0], 5)
    table = np.random.default_rng(0).normal(size=(len(truth), 3 * len(CMU_PHONES)))
    table[np.arange(len(truth)), truth] += 10
    states, lengths = spoken(aligned or prompt)
    segments = np.arange(len(truth)) * len(states) // len(truth)
    path = np.array(states)[segments]
    ids = np.where(np.diff(segments, prepend=-1), leave_id(path), stay_id(path))
    return table, places(LEXICON.pronounce(prompt), Alignment(ids, lengths))


def check(said, prompt, aligned=None, enrolled=()):
    table, found = hear(said, prompt, aligned)
    return check_words(table, [table], found, rival_words(found, enrolled, LEXICON), Tolerance())


def test_chains_search_every_segmentation():
    table, entering = np.random.default_rng(0).normal(size=(8, 9)), np.r_[0, [-np.inf] * 8]
    pronunciations = (2,), (1, 0), (0,)
    found = through(entering, running_sums(table), chains(pronunciations))[:, -1]
    for score, phones in zip(found, pronunciations, strict=True):
        states = states_of(phones)
        cuts = itertools.combinations(range(1, 8), len(states) - 1)
        paths = (np.repeat(states, np.diff([0, *cut, 8])) for cut in cuts)
        assert score == pytest.approx(max(table[np.arange(8), path].sum() for path in paths))


def test_the_free_path_follows_what_was_said():
    table, _ = hear("garden music", "stop")
    assert (free_path(table, 8) == table.argmax(1)).all()


def test_points_depend_on_neither_the_scale_nor_the_number_of_models():
    aligner, adapted = np.random.default_rng(0).normal(size=(2, 20, 120))
    expected = points(aligner, [adapted])
    assert points(9 * aligner - 4, [9 * adapted] * 3) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("said", "slip"),
    [
        ("two five six", ("replaced", 1, ("NINE",), ("FIVE",))),
        ("two nine", ("dropped", 2, ("SIX",), ())),
        ("two four nine six", ("added", 1, (), ("FOUR",))),
        ("nine two six", ("swapped", 0, ("TWO", "NINE"), ("NINE", "TWO"))),
    ],
)
def test_each_slip_fails_and_is_named(said, slip):
    found = check(said, "two nine six")
    assert found.score < 0 < check(said, said).score
    assert (found.slip.kind, found.slip.position, found.slip.expected, found.slip.words) == slip


@pytest.mark.parametrize(
    ("said", "prompt", "aligned"),
    [
        ("nine two six", "92 6", "ninety two six"),
        ("six oh two", "six zero two", None),
        ("for stop", "four stop", None),
    ],
)
def test_other_readings_and_homophones_are_no_rivals(said, prompt, aligned):
    assert check(said, prompt, aligned, ["FOR", "STOP"]).score > 0


def test_enrolled_words_are_rivals_and_open_text_has_free_speech():
    commands = check("stop lift stop", "stop left stop", enrolled=["LEFT", "LIFT", "STOP"])
    assert commands.score < 0 and commands.slip.words == ("LIFT",)
    open_text = check("stop music stop", "stop garden stop")
    assert open_text.score < 0 and open_text.slip.expected == ("GARDEN",)
    assert CMU_PHONES.index("UW") in open_text.slip.phones


def test_all_number_words_strung_together_fail():
    assert check("oh two four five six nine ninety", "two five nine").score < -1


def test_enrolment_bears_a_slip_but_not_another_text():
    for text, fits in ("stop left garden music", True), ("five six ninety zero four", False):
        table, found = hear("stop lift garden music", text)
        assert (not other_texts([enrolment_shortfall(table, (), found)], Tolerance())) == fits


def test_an_accent_in_all_recordings_is_borne_within_a_cap():
    assert other_texts([0.8, 2.6, 1.0, 0.7], Tolerance()) == [1]
    assert other_texts([2.2, 2.6, 1.9, 2.1], Tolerance()) == []
    assert other_texts([3.2, 3.6, 3.3], Tolerance()) == [0, 1, 2]


def test_a_faint_sound_is_no_added_word_but_a_faint_wrong_word_is_still_wrong():
    def checked(table, found, levels_db):
        rivals = rival_words(found, (), LEXICON)
        return check_words(table, [table], found, rivals, Tolerance(), levels_db)

    prompt = "four two nine " * 3
    (table, found), (extra, _) = hear(prompt, prompt), hear("six", "six")
    longer, is_extra = np.r_[table, extra], np.arange(len(table) + len(extra)) >= len(table)
    loud, faint = (checked(longer, found, level_db * is_extra) for level_db in (0.0, -40.0))
    assert loud.score < 0 < faint.score and (loud.slip.kind, loud.slip.words) == ("added", ("SIX",))
    assert checked(*hear("four two nine", "four five nine"), -40.0).score < 0
