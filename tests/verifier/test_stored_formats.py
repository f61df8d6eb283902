"""What users stored with the first release: samples/ beside TDSV_CORPORA."""

import csv
import shutil

import pytest

from tdsv import Verifier


@pytest.fixture
def sample(corpora):
    if not (path := corpora.parent / "samples/format-1").is_dir():
        pytest.skip("needs samples/format-1 beside TDSV_CORPORA")
    return path


@pytest.fixture
def verifier(sample, tmp_path):
    store = shutil.copytree(sample / "voices", tmp_path / "voices")
    store.chmod(0o700)
    return Verifier(sample / "verifier", store)


def test_format_1_gives_the_decisions_that_it_gave(verifier, sample, corpora):
    with open(sample / "decisions.tsv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    found = [verifier.verify(r["name"], r["prompt"], corpora.parent / r["file"]) for r in rows]
    assert [(d.accepted, d.reason) for d in found] == [
        (row["accepted"] == "true", row["reason"]) for row in rows
    ]


def test_a_format_1_voiceprint_catches_one_wrong_word_and_can_grow(verifier, corpora):
    folder = corpora / "an4/wav/an4test_clstk/fcaw"
    attempt = folder / "cen7-fcaw-b.wav"
    assert (
        str(verifier.verify("Ann", "6558940", attempt).slip)
        == "expected NINE at word 5, heard SEVEN"
    )
    (before,) = (s for s in verifier.store.speakers() if s.name == "Ann")
    after = verifier.add("Ann", [("P L E A S A N T H I L L S", folder / "cen5-fcaw-b.wav")])
    assert after.recordings == before.recordings + 1 and after.speech_s > before.speech_s + 2
    assert verifier.verify("Ann", "65-58-74-0", attempt)
