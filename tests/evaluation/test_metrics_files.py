import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from made_up_results import (
    CALIBRATED,
    opened,
    settings,
    summary,
    trial_table,
    write_comparison,
    write_tsv,
)

from tdsv.errors import InputError
from tdsv.evaluation.comparison import read_tsv
from tdsv.evaluation.conditions import conditions
from tdsv.evaluation.measure import write_metrics

SYSTEMS = {"007": (settings(), 1), "NA": (settings(), 3), "default": (CALIBRATED, 3)}


def measured(directory, trials, systems=SYSTEMS, seed=0, **options):
    test_set = write_comparison(directory, trials, systems, **options)
    write_metrics(opened(directory, test_set), seed)
    return read_tsv(directory / "metrics.tsv").set_index(["condition", "system"]).sort_index()


def sizes(trials):
    return {c.name: (c.targets.sum(), c.nontargets.sum()) for c in conditions(trials)}


def test_conditions_take_the_right_trials():
    assert list(sizes(trial_table(speakers=6, enrolled=2, utterances=4)).items()) == [
        ("speaker", (8, 40)),
        ("same-gender", (8, 16)),
        ("text", (8, 8)),
        ("one-word", (8, 4)),
        ("speaker-and-text", (8, 48)),
        ("separate", (8, 32)),
        ("common", (8, 8)),
        ("separate-and-text", (8, 40)),
        ("common-and-text", (8, 16)),
    ]


def test_conditions_that_the_trials_do_not_allow_are_absent():
    trials = trial_table().assign(same_gender="")
    assert list(sizes(trials[trials["label"] != "wrong-text"])) == ["speaker"]


def test_sessions_are_in_numeric_order_unless_there_are_too_many():
    names = [name for name in sizes(trial_table(sessions=2)) if name.startswith("speaker@")]
    assert names == ["speaker@9", "speaker@10"]
    assert not any("@" in name for name in sizes(trial_table(utterances=21, sessions=21)))


def test_metrics_count_failures_and_compare_with_the_first_system(tmp_path):
    trials = trial_table()
    rows = measured(tmp_path, trials, failed=[0, 1]).loc["speaker"]
    assert rows["failed"].tolist() == [1, 1, 1]  # the other is a wrong-text trial
    assert (rows["eer_low"] <= rows["eer"]).all() and (rows["eer"] <= rows["eer_high"]).all()
    gain = 100 * (1 - rows.loc["NA", "eer"] / rows.loc["007", "eer"])
    assert rows.loc["NA", "eer_improvement"] == pytest.approx(gain, abs=0.01)
    assert rows["cllr"].notna().tolist() == [False, False, True]
    scores = pd.read_csv(tmp_path / "scores" / "default.tsv", sep="\t")["score"]
    rejected = 100 * np.mean(scores[trials["label"] == "target"] < 1.5)
    assert rows.loc["default", "fr"] == pytest.approx(rejected, abs=1e-4)
    assert f"{rejected:.2f}% false rejects" in summary(tmp_path)


def test_differences_are_paired(tmp_path):
    test_set = write_comparison(tmp_path, trial_table(), SYSTEMS)
    scores = pd.read_csv(tmp_path / "scores" / "NA.tsv", sep="\t")
    write_tsv(tmp_path / "scores" / "default.tsv", scores.assign(score=2 * scores["score"]))
    write_metrics(opened(tmp_path, test_set), 0)
    pairs = read_tsv(tmp_path / "differences.tsv").set_index(["condition", "system", "other"])
    assert pairs.loc["speaker", "default", "NA"].tolist() == [0, 0, 0, "false"]
    assert pairs.loc["speaker", "NA", "007"]["high"] < 0
    assert pairs.loc["speaker", "NA", "007"]["significant"] == "true"
    _, heading, baseline, better, *_ = summary(tmp_path).splitlines()
    assert "significant" in heading and " yes " in better and " yes " not in baseline


def test_intervals_depend_on_the_seed_alone(tmp_path):
    first, again, other = (measured(tmp_path, trial_table(), seed=seed) for seed in (0, 0, 1))
    assert first.equals(again)
    assert first["eer"].equals(other["eer"]) and not first["eer_low"].equals(other["eer_low"])


@pytest.mark.parametrize("label", ["", "nontarget", "target"])
def test_without_both_kinds_of_trial_the_files_hold_only_headers(tmp_path, label):
    assert measured(tmp_path, trial_table().assign(label=label)).empty
    assert read_tsv(tmp_path / "differences.tsv").empty
    assert summary(tmp_path).startswith("No error rates")


def test_few_speakers_and_a_perfect_baseline_leave_cells_empty(tmp_path):
    rows = measured(tmp_path, trial_table(speakers=2), {"perfect": (settings(), 50)})
    assert rows[["eer_low", "eer_improvement"]].isna().all(axis=None)
    assert "nan" not in summary(tmp_path) + (tmp_path / "metrics.tsv").read_text()


def test_scores_for_other_trials_are_refused(tmp_path):
    test_set = write_comparison(tmp_path, trial_table(), SYSTEMS)
    write_tsv(test_set / "trials.tsv", trial_table(speakers=3))
    with pytest.raises(InputError, match="007.tsv"):
        write_metrics(opened(tmp_path, test_set), 0)


def test_the_summary_imports_nothing_slow():
    code = "import sys, tdsv.evaluation.summary; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "matplotlib"} & set(loaded)
