"""The synthetic voices under other names for their words and phones, up to the verifier."""

import pytest
import yaml

from running import example
from tdsv import InputError, Verifier
from tdsv.data.lexicon import CMU_PHONES, Lexicon

GREEK = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "αβψδεφγηιξκλμνοπжρστθωшχυζ")


def greek(text):
    return text.upper().translate(GREEK)


def test_any_phone_set_goes_through_recipe_bundle_and_verifier(small, copy, tmp_path):
    english, spoken = Lexicon.open(small.data / "lang/lexicon.txt", CMU_PHONES), set()
    for name, ids in ("train/text", 1), ("eval/text", 1), ("trials", 3):
        path, rows = copy.path / "own" / name, []
        for fields in map(str.split, path.read_text().splitlines()):
            spoken.update(words := english.words(" ".join(fields[ids:])))
            rows.append(" ".join([*fields[:ids], *map(greek, words)]))
        path.write_text("\n".join(rows))
    # Two phones become one, so the set has another size too.
    names = [greek(phone.replace("ZH", "SH")) for phone in CMU_PHONES]
    entries = (
        f"{greek(word)} {' '.join(names[p] for p in phones)}\n"
        for word in spoken
        for phones in english.word(word).pronunciations
    )
    (copy.path / "lexicon.txt").write_text("".join(entries))
    (copy.path / "phones.txt").write_text("\n".join(sorted(set(names[1:]))))
    copy.config |= yaml.safe_load(example("data.md", "phones:")) | {"systems": ["default"]}
    copy.config["define"] = {"default": {"fusion": ["mllr-tnorm-state"], "hold_out": False}}
    copy.config["define"] |= small.config["define"]
    copy.run("verifier")

    verifier, said = Verifier(copy.exp / "verifier", tmp_path / "store"), copy.recordings()
    trials = small.scores("default").query("label == 'target'")
    model, utterance = trials.loc[trials.score.idxmax(), ["model", "utterance"]]
    verifier.enroll(model, copy.enrolments()[model])
    others = small.scores("default").query("label == 'nontarget' and model == @model").utterance
    text, recording = said[utterance]
    true = verifier.verify(model, text, recording)
    assert true.speaker_score > verifier.verify(model, *said[others.iloc[0]]).speaker_score
    assert (
        true.text_score > 0 > verifier.verify(model, text + greek(" forty"), recording).text_score
    )
    with pytest.raises(InputError, match="not in the lexicon: FORTY"):
        verifier.verify(model, "forty", recording)
