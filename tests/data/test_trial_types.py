"""The field's four types of trial, and blind sets."""

from pathlib import Path

import numpy as np
import pytest

from running import example
from tdsv.data.tsv import read_tsv
from tdsv.evaluation.conditions import conditions


def rejected(experiment, trials):
    """The trial table, and for each condition the rows that it is to reject."""
    Path("trials").write_text(trials)
    experiment.prepare()
    table = read_tsv(experiment.out / "main-test/trials.tsv")
    return table, {c.name: np.flatnonzero(c.nontargets).tolist() for c in conditions(table)}


@pytest.mark.parametrize(
    "labels", ["TC TW IC IW", "Target-Correct target_wrong imposter-correct impostor-wrong"]
)
def test_the_four_types_are_labels_and_conditions(experiment, labels):
    trials = example("data.md", "ann ann-7 TC").replace("ann ", "A ").replace("-7", "-3")
    for short, label in zip(["TC", "TW", "IC", "IW"], labels.split(), strict=True):
        trials = trials.replace(short, label)
    table, found = rejected(experiment, trials)
    assert list(table.label) == ["target", "wrong-text", "impostor-correct", "impostor-wrong"]
    names = "speaker", "text", "impostor-correct", "impostor-wrong"
    assert [found[name] for name in names] == [[2, 3], [1], [2], [3]]


def test_a_nontarget_is_wrong_only_if_no_reading_of_its_prompt_was_said(experiment):
    experiment.config["lexicon"] = ["more"]
    Path("more").write_text("TWELVE T W EH L V\n")
    trials = "A ann-3 target\nA bob-3 nontarget 12 3\n"
    assert "impostor-correct" not in rejected(experiment, trials)[1]
    _, found = rejected(experiment, trials + "A bob-3 nontarget 12 4\n")
    assert (found["impostor-correct"], found["impostor-wrong"]) == ([1], [2])


def test_a_pass_phrase_is_the_prompt_that_a_list_leaves_out(experiment):
    Path("trials").write_text("A ann-3 TW\nA bob-3 IW\nA bob-2 IC\n")
    assert "an impostor-wrong trial needs the prompted words" in experiment.problems()[1]
    experiment.edit("eval/text", "ann-1 twenty six eighty one", "ann-1 Fifty-seven")
    table, _ = rejected(experiment, Path("trials").read_text())
    assert list(table.prompt) == ["FIFTY SEVEN"] * 3


def test_only_a_blind_sets_test_utterances_may_lack_a_speaker(experiment):
    experiment.edit("eval/utt2spk", "ann-3 ann\n", "")
    assert "ann-3 (eval/wav.scp:3) has no speaker" in experiment.problems()[0]
    table, found = rejected(experiment, "A ann-3\nA bob-3\n")
    assert list(table.speaker) == ["", "bob"] and not found

    experiment.edit("eval/utt2spk", "bob-3 bob\n", "")
    table, found = rejected(experiment, "A ann-3 TC\nA bob-3 IC\n")
    assert list(table.speaker) == ["ann", ""] and found["speaker"] == [1]
    experiment.edit("eval/utt2spk", "bob-1 bob\n", "")
    assert "bob-1 (eval/wav.scp:4) has no speaker" in experiment.problems()[0]
