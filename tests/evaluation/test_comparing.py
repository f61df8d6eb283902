"""Several score files, learnt weights, several seeds and LaTeX, on made-up scores."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from made_up_results import opened, settings, trial_table, write_comparison

from running import example
from tdsv.cli import main
from tdsv.errors import InputError
from tdsv.evaluation.measure import write_metrics
from tdsv.evaluation.seeds import across_seeds, chance_in_training
from tdsv.evaluation.several import compare_scores
from tdsv.evaluation.tables import Rate, Section, Table
from tdsv.scoring.learnt_sum import Scored, held_out_weights


def test_evaluate_compares_files_as_the_recipe_does(tmp_path, monkeypatch, capsys):
    trials, systems = trial_table(12), {"ours": (settings(), 1), "theirs": (settings(), 3)}
    recipe = opened(tmp_path, write_comparison(tmp_path, trials, systems))
    write_metrics(recipe, 0)
    monkeypatch.chdir(tmp_path / "scores")
    theirs = pd.read_csv("theirs.tsv", sep="\t").query("label != 'wrong-text'")[::-1]
    plain = {"sep": " ", "header": False, "index": False}
    theirs[["model", "utterance", "score"]].to_csv("theirs.txt", **plain)
    speakers = trials[["utterance", "speaker"]].drop_duplicates()
    speakers.to_csv("utt2spk", **plain)

    command = shlex.split(example("comparing.md", "tdsv evaluate"))[1:]
    assert main([*command, "--json"]) == 0
    _, row, *_ = json.loads(capsys.readouterr().out)
    rate, difference = (
        recipe.rate("speaker", "theirs"),
        recipe.difference("speaker", "theirs", "ours"),
    )
    found = [row[f"{key}{end}"] for key in ("eer", "difference") for end in ("", "_low", "_high")]
    expected = [x for each in (rate, difference) for x in (each.value, each.low, each.high)]
    assert found == pytest.approx(expected, abs=1e-3) and row["significant"]
    assert main(command) == 0 and "difference_low" in capsys.readouterr().out

    files = ["ours.tsv", "theirs.txt"]
    assert "eer_low" not in compare_scores(files)[1]
    speakers[1:].to_csv("utt2spk", **plain)
    with pytest.raises(InputError, match="lacks 1, such as s0-0"):
        compare_scores(files, speakers="utt2spk")
    theirs[["model", "utterance", "score"]][1:].to_csv("theirs.txt", **plain)
    with pytest.raises(InputError, match="s11 s11-5 has no score in theirs.txt"):
        compare_scores(files)


def test_weights_are_learnt_without_either_speaker_of_a_trial():
    trials = trial_table(16, utterances=40).query("label != 'wrong-text'")
    is_target, speakers = trials.label.eq("target").values, trials[["model", "speaker"]].to_numpy()
    noise = np.random.default_rng(0).normal(size=(len(trials), 2))
    scores = (noise + is_target[:, None] * [2, 1]) * [1, 10]  # the true weights are 2 and 0.1

    def weights(known_scores, tested=speakers):
        found = np.full((len(trials), 3), np.nan)
        known = Scored(known_scores, speakers)
        for mask, own in held_out_weights(Scored(scores, tested), known, is_target):
            found[mask] = own
        return found

    clean, involved = weights(scores), (speakers == "s3").any(1)
    assert clean.mean(0) == pytest.approx([2, 0.1, -2.5], rel=0.15)
    spoilt = weights(np.where(involved[:, None], -scores, scores))
    assert (spoilt[involved] == clean[involved]).all() and (spoilt != clean).any()
    assert len(np.unique(weights(scores, "new " + speakers), axis=0)) == 1


def test_a_difference_must_outlast_chance_in_training():
    trials = trial_table(20, utterances=20)
    noise, is_target = np.random.default_rng(0).normal(size=len(trials)), trials.label.eq("target")
    distances = {"base": [2, 2, 2], "steady": [3, 3.02, 2.98], "lucky": [4, 2.6, 1.7]}
    scores = {name: noise + np.outer(own, is_target) for name, own in distances.items()}
    table = across_seeds(trials, scores, [4, 5, 6], 0).fillna({"other": ""})
    rows = table.query("condition == 'speaker'").set_index(["system", "other"])
    steady, lucky = rows.loc["steady", "base"], rows.loc["lucky", "base"]
    assert steady.speakers_high < 0 and lucky.speakers_high < 0
    assert (steady.significant, lucky.significant) == ("true", "false")
    own = rows.loc[("lucky", ""), ["seed_4", "seed_5", "seed_6"]].astype(float)
    assert lucky.deviation == pytest.approx(own.std()) and rows.deviation["base", ""] < 1e-9
    (section,) = chance_in_training(table)
    assert "Seed 5" in section.markdown() and "not significant" in section.markdown()


def test_every_table_is_also_latex_in_which_text_stays_text(tmp_path):
    rows = [
        {"Id": r"[a]_b & \rm{c}", "Σ (%)": Rate(-1.5, -2, -1, verdict="better"), "n": 1200},
        {"Id": "s-1", "Σ (%)": Rate(3, 2, 4, published=1.6), "n": 2},
    ]
    Section("", tables=[Table("rates", "EER (%)", rows, "A note.")]).write_files(tmp_path)
    assert (tmp_path / "rates.tex").read_text().splitlines()[2:-2] == [
        r"\caption{EER (\%). A note.}",
        r"\label{tab:rates}",
        r"\providecommand{\resizebox}[3]{#3}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        r"\begin{tabular}{llr}",
        r"\toprule",
        r"Id & $\Sigma$ (\%) & n \\",
        r"\midrule",
        r"{[}a{]}\_b \& \textbackslash{}rm\{c\} & $-$1.50 ($-$2.00 to $-$1.00) better & 1,200 \\",
        r"s-1 & 3.00 (2.0--4.0) {[}1.6{]} & 2 \\",
        r"\bottomrule",
    ]
