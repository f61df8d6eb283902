from pathlib import Path

import numpy as np
import pytest
import soundfile

from running import prepare
from tdsv.corpora import arabic
from tdsv.data.inputs import Inputs
from tdsv.data.lexicon import Lexicon
from tdsv.data.prepared import read_models, read_recordings, read_symbols
from tdsv.errors import InputError


@pytest.mark.parametrize(
    "typed",
    ["أربعة واحد", "اربعة، واحد؟", "أَرْبَعَة-وَاحِد", "أربعة واحـــد", "\u200f٤١", "4-1", "۴ ۱"],
)
def test_arabic_as_people_type_it(typed):
    files = (Path(arabic.__file__).with_name(f"arabic-{n}.txt") for n in ("phones", "lexicon"))
    lexicon = Lexicon.of_language(next(files), list(files), Inputs())
    four, one = (word for ((word,),) in lexicon.pronounce(typed))
    assert [lexicon.phones[p] for p in four.pronunciations[0]] == ["a", "r", "b", "a", "3", "a"]
    assert one.pronunciations == lexicon.word("واحد").pronunciations
    assert lexicon.words("4 1") == ["أربعة", "واحد"]
    (digits,) = lexicon.numbers
    assert four.spelling in digits
    assert len({lexicon.word(word).pronunciations for word in digits}) == 10
    with pytest.raises(InputError, match="not in the lexicon: FOUR"):
        lexicon.pronounce("four")


def test_phones_keep_their_case_and_digits_and_mistakes_are_named(experiment):
    spoken = sorted(set(Path("eval/text").read_text().split()) - {"six"})
    Path("words").write_text("".join(f"{w} s a1\n" for w in [*spoken, "four"]) + "six S a2 ʃ\n")
    Path("phones").write_bytes("\ufeffs\r\nsil\r\nS\r\n\r\na1\r\na2\r\nʃ".encode())
    experiment.config |= {"phones": "phones", "lexicon": ["words"]}
    experiment.edit("words", "four s a1", "four s a2")
    experiment.prepare()
    assert read_symbols(experiment.out / "lang/phones.txt") == ("SIL", "s", "S", "a1", "a2", "ʃ")
    lexicon = (experiment.out / "lang/lexicon.txt").read_text()
    assert "SIX S a2 ʃ\n" in lexicon and "EIGHT " not in lexicon

    experiment.append("words", "ten T a1")
    experiment.append("phones", "\nS\nx 7")
    assert [problem.split(": ")[1] for problem in experiment.problems()] == [
        "S is also on line 3",
        "expected one phone to a line, and nothing else",
        "TEN has phones that `phones` lacks (T)",
    ]


def test_arabic_tests_hold_no_take_that_enrols(corpora, tmp_path):
    corpus = {"kind": "arabic-speech-commands"}
    summary = prepare({"corpora": str(corpora), "corpus": corpus}, tmp_path)
    assert summary.sets["main-test"]["trials"] == {
        "target": 180,
        "nontarget": 2520,
        "wrong-text": 180,
    }
    assert summary.sets["train"]["speakers"] == 15 and not summary.left_out
    model = next(iter(read_models(tmp_path / "main-enroll/models")))

    def takes(set_name):
        recordings = read_recordings(tmp_path / set_name / "audio.json").values()
        own = (r.audio.source for r in recordings if model.startswith(r.speaker))
        return {t.tobytes() for path in own for t in np.split(soundfile.read(path)[0], 5)}

    enrolled, tested = takes("main-enroll"), takes("main-test")
    assert (len(enrolled), len(tested), len(enrolled & tested)) == (30, 20, 0)
