"""What users stored with the first release: samples/ beside TDSV_CORPORA."""

import csv
import shutil

import pytest

from tdsv import Verifier, errors
from tdsv.data.audio import read_audio
from tdsv.data.effects import Channel, through
from tdsv.verifier.bundle import Bundle, export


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
    assert verifier.store.undo("Ann") == before


def attempt_of_ann(corpora):
    return "Ann", "6558740", corpora / "an4/wav/an4test_clstk/fcaw/cen7-fcaw-b.wav"


def test_a_format_1_store_takes_in_its_bundle_at_first_use(verifier, corpora):
    first = verifier.verify(*attempt_of_ann(corpora))
    assert (
        first
        and Verifier("gone", verifier.store.directory).verify(*attempt_of_ann(corpora)) == first
    )


def test_a_run_sets_aside_the_format_1_bundle_that_it_replaces(
    verifier, sample, bundle, corpora, tmp_path
):
    export(Bundle.open(sample / "verifier").files, tmp_path / "verifier")
    export(Bundle.open(bundle).files, tmp_path / "verifier")
    later = Verifier(tmp_path / "verifier", verifier.store.directory)
    decision = later.verify(*attempt_of_ann(corpora))
    assert decision and later.bundle != decision.bundle == verifier.bundle


def test_format_1_refuses_a_telephone_line_that_its_cohort_lacks(verifier, corpora):
    name, text, path = attempt_of_ann(corpora)
    call = through(read_audio(path, 8000), 8000, Channel(("telephone",), 1)), 8000
    decision = verifier.verify(name, text, call)
    assert decision.reason == "audio" and "too little sound from 20 to" in decision.problem


def test_swapped_models_of_format_1_are_noticed(sample, tmp_path):
    files = dict(Bundle.open(sample / "verifier").files)
    files["stream0.npz"], files["stream1.npz"] = files["stream1.npz"], files["stream0.npz"]
    export(files, tmp_path / "swapped")
    with pytest.raises(errors.BadBundle, match="swapped"):
        Verifier(tmp_path / "swapped", tmp_path / "store")
