"""Whole experiments on a few synthetic voices: plumbing, not accuracy."""

import json
import platform
import shutil

import numpy as np
import pandas as pd
import pytest

from running import MLLR, add_utterance, append, tdsv
from tdsv.digests import PACKAGE, code_digest

SYSTEMS = [*MLLR, "default"]


def test_every_trial_gets_a_finite_score_and_the_run_is_recorded(small):
    trials = [line.split()[:3] for line in (small.path / "own/trials").read_text().splitlines()]
    for system in SYSTEMS:
        scores = small.scores(system)
        assert scores[["model", "utterance", "label"]].to_numpy().tolist() == trials
        assert np.isfinite(scores["score"]).all()
        assert small.metrics().loc[(system, "speaker"), "eer"] < 35
    threshold = json.loads((small.exp / "scores/default.json").read_text())["threshold"]
    assert (scores["accepted"] == (scores["score"] >= threshold)).all()
    assert scores.query("label == 'wrong-text'")["accepted"].mean() < 0.15

    provenance = json.loads((small.exp / "provenance.json").read_text())
    assert provenance["config"]["sample_rate"] == 8000 and provenance["seed"] == 0
    assert provenance["versions"]["kaldi"].startswith("5.5") and provenance["inputs_digest"]
    stages = (f"tdsv.stages.{path.stem}" for path in PACKAGE.glob("stages/[a-z]*.py"))
    assert provenance["code_digest"] == code_digest(*stages)
    assert "mllr-tnorm-state" in (small.exp / "report.html").read_text()


def test_a_score_does_not_depend_on_who_else_is_enrolled_or_tested_or_who_spoke(small, copy):
    trial = small.scores("default").query("label == 'nontarget' and score > -10").iloc[0]
    (copy.path / "own/trials").write_text(f"{trial.model} {trial.utterance}\n")
    rows = (copy.path / "own/enroll").read_text().splitlines(keepends=True)
    (copy.path / "own/enroll").write_text("".join(r for r in rows if r.split()[0] == trial.model))
    assert "train_base" not in copy.run("report")
    for system in SYSTEMS:
        among_all = small.scores(system).loc[trial.name, "score"]
        assert copy.scores(system)["score"].item() == pytest.approx(among_all, abs=1e-4)
    assert copy.metrics().empty


def test_audio_that_cannot_be_scored_stays_in_the_table_and_is_rejected(copy):
    model, *_ = (copy.path / "own/enroll").read_text().split()
    rng, phrase = np.random.default_rng(0), "twenty six eighty one fifty seven"
    tone = 0.3 * np.sin(np.arange(24000) / 5)
    odd = {
        "zeros": np.zeros(8000),
        "007": rng.normal(0, 0.1, 10),
        "NA": rng.normal(0, 0.1, 1200),
        "josé": np.sign(rng.normal(size=24000)),
        "<b>&'tone": tone,
    }
    for name, samples in odd.items():
        add_utterance(copy, name, model, samples, phrase)
        append(copy.path / "own/trials", f"{model} {name} target")
    add_utterance(copy, "mute", model, np.zeros(9000), phrase)
    rows = (copy.path / "own/enroll").read_text()
    (copy.path / "own/enroll").write_text(rows.replace("\n", " mute\n", 1))
    copy.run("report", systems=["mllr-tnorm-state", "default"])

    plain, default = (copy.scores(name).tail(len(odd)) for name in ("mllr-tnorm-state", "default"))
    assert plain["utterance"].tolist() == list(odd) and np.isfinite(plain["score"]).all()
    assert plain["status"].tolist()[:3] == ["silent", "silent", "unaligned"]
    assert plain["score"].tolist()[:3] == [-1000] * 3
    assert (default["score"] == -10).all() and not default["accepted"].any()
    assert copy.metrics().loc[("default", "speaker"), "failed"] == len(odd)
    assert "main-enroll\tmute\tsilent" in (copy.exp / "left_out.tsv").read_text()

    (copy.path / "own/enroll").write_text(rows + "nobody mute\n")
    append(copy.path / "own/trials", "nobody zeros target")
    failed = copy.attempt(systems=["mllr"])
    assert (
        failed.returncode
        and "model nobody: each of its utterances (mute) is silent" in failed.stderr
    )


def test_a_bundle_is_built_without_trials(copy):
    corpus = {k: v for k, v in copy.config["corpus"].items() if k not in ("enroll", "trials")}
    before = (copy.exp / "verifier/bundle.json").read_text()
    (copy.exp / "verifier").rename(copy.path / "old")
    assert "score_shard" not in copy.run(corpus=corpus)
    assert (copy.exp / "verifier/bundle.json").read_text() == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sytems": []}, "unknown key 'sytems': did you mean 'systems'?"),
        ({"lexicon": ["absent.txt"]}, "absent.txt"),
        ({"protocol": "full"}, "has no protocol 'full'"),
    ],
)
def test_a_bad_config_is_named_before_any_job(copy, changes, message):
    failed = copy.attempt(**changes)
    assert failed.returncode and message in failed.stderr
    assert "Traceback" not in failed.stderr and "Job stats" not in failed.stderr


@pytest.mark.parametrize("content", [None, "", "name: [mine"])
def test_a_config_file_that_is_missing_or_no_yaml_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "mine.yaml").write_text(content)
    failed = tdsv("run", "train", "--configfile", "mine.yaml", "--dry-run", cwd=tmp_path)
    assert failed.returncode == 2 and "mine.yaml" in failed.stderr
    assert "Traceback" not in failed.stderr


def test_validate_summarizes_or_lists_every_problem(copy):
    copy.command()
    done = tdsv("validate", "--configfile", "config.yaml", "--json", cwd=copy.path)
    assert json.loads(done.stdout)["sets"]["main-test"]["trials"]["target"] == 16
    append(copy.path / "own/trials", "ghost nothing target")
    append(copy.path / "own/cohort", "extra missing")
    failed = tdsv("validate", "--configfile", "config.yaml", cwd=copy.path)
    assert failed.returncode == 2 and "ghost" in failed.stderr and "missing" in failed.stderr


def test_systems_that_the_data_cannot_serve_are_refused(copy):
    first, second = (row.split() for row in (copy.path / "own/enroll").read_text().splitlines()[:2])
    append(copy.path / "own/trials", f"{first[0]} {second[1]} nontarget")
    corpus = {k: v for k, v in copy.config["corpus"].items() if k != "cohort"}
    failed = copy.attempt(corpus=corpus, systems=["gmm-pooled-a", "mllr-tnorm-phone", "default"])
    for need in "in no enrolment", "at least 2 models for T-Norm", "at least 4 speakers":
        assert need in failed.stderr


def test_an_enrolled_speaker_in_training_is_refused_since_she_would_be_her_own_cohort(copy):
    shutil.copytree(copy.data / "main-enroll", copy.path / "own/more")
    failed = copy.attempt(corpus=copy.config["corpus"] | {"train": ["own/train", "own/more"]})
    assert failed.returncode and "is in `train` and in an enrolment" in failed.stderr


def test_restating_a_kind_keeps_the_other_settings(copy):
    copy.config["define"] = {"voice-level": {"features": {"kind": "mfcc"}}}
    copy.config["define"]["default"] = {"fusion": ["voice-mean", "voice-level"]}
    streams = copy.system("default").fusion
    assert [stream.features.normalize for stream in streams] == ["loud-mean", "level"]


def test_numbers_within_a_config_option_stay_numbers(copy):
    command = [*copy.command("--dry-run"), "--config", "define={mllr: {base: {gaussians: 3}}}"]
    assert "hmm3-" in tdsv(*command[1:], cwd=copy.path).stdout


def test_text_independent_systems_need_no_test_transcripts(copy):
    (copy.path / "own/eval/text").unlink()
    trials = (copy.path / "own/trials").read_text().splitlines(keepends=True)
    (copy.path / "own/trials").write_text("".join(t for t in trials if "wrong-text" not in t))
    assert "force_align" not in copy.run("score", systems=["gmm-posterior"])
    assert (copy.scores("gmm-posterior")["status"] == "ok").all()
    assert "needs a transcript or prompt" in copy.attempt(systems=["mllr"]).stderr


def test_the_studies_run_on_any_corpus_with_either_front_end(copy):
    small_sum = {"normalization": {"highest": [1, None]}}
    define = copy.config["define"] | {
        "mllr-grid": {
            "features": {"kind": "lpcc"},
            "base": {"gaussians": 2},
            "adaptation": {"classes": [1, 4]},
        },
        "baum-welch-grid": {"base": {"gaussians": 1}},
        "gmm": {"features": {"kind": "mfcc"}, "base": {"gaussians": 8}},
        "tied": {"base": {"gaussians": 16}},
        "gmm-highest": small_sum,
        "tied-highest": small_sum,
    }
    for name in "gmm", "tied", "mllr":
        define |= {
            f"{name}-pooled-{method}": {"normalization": {"gaussians": 16}} for method in "ab"
        }
    copy.run("mllr-grid", "baum-welch-grid", "matsui", define=define, systems=["mllr"])
    for study, count in {"mllr-grid": 2, "baum-welch-grid": 2, "pooled": 28}.items():
        metrics = pd.read_csv(copy.exp / f"studies/{study}/metrics.tsv", sep="\t")
        rates = metrics.query("condition == 'speaker'")["eer"]
        assert len(rates) == count and rates.median() < 40
    assert "Table II" in (copy.exp / "report.html").read_text()
    assert set(pd.read_csv(copy.exp / "studies/pooled/cost.tsv", sep="\t")["registered"]) > {
        15,
        1000,
    }


@pytest.mark.installs
@pytest.mark.skipif(platform.machine() != "x86_64", reason="pykaldi has a wheel for x86-64 only")
def test_pykaldi_gives_the_features_and_scores_of_kalpy(small, copy):
    copy.config["name"] = "pykaldi"
    copy.run("score", binding="pykaldi", systems=["mllr"])
    ours, theirs = small.test_features(), copy.test_features()
    assert len(ours) > 0
    for key in ours:
        np.testing.assert_allclose(theirs[key], ours[key], atol=1e-3)
    scores = [work.scores("mllr").query("label != 'wrong-text'")["score"] for work in (small, copy)]
    assert np.corrcoef(scores)[0, 1] > 0.95
