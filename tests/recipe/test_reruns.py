"""Exactly the stages that depend on a change run again, and failures leave nothing wrong behind."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import soundfile

from running import MLLR, tdsv

RESULTS = {"collect_scores", "metrics", "record", "write_report"}
SCORING = RESULTS | {"score_shard"}


def replace_line(path, number, change):
    lines = path.read_text().splitlines()
    lines[number] = change(lines[number])
    path.write_text("\n".join(lines) + "\n")


def assert_same_scores(one, other, systems):
    for system in systems:
        np.testing.assert_allclose(
            one.scores(system)["score"], other.scores(system)["score"], atol=1e-4
        )


def test_a_second_run_does_nothing_even_if_inputs_were_touched_or_reordered(copy):
    assert not copy.run()
    text = copy.path / "own/eval/text"
    text.write_text("".join(reversed(text.read_text().splitlines(keepends=True))))
    assert not copy.run()


@pytest.mark.parametrize("table", ["scores/mllr.tsv", "metrics.tsv"])
def test_a_deleted_table_is_made_again(copy, table):
    (copy.exp / table).unlink()
    assert {"metrics", "write_report"} <= copy.would_run() <= RESULTS


def test_a_changed_normalization_reruns_only_scoring_and_what_follows(copy):
    before = copy.scores("mllr-tnorm-state")["score"]
    define = copy.config["define"] | {
        "mllr-tnorm-state": {"normalization": {"models_per_speaker": 1}}
    }
    assert set(copy.run(define=define)) == SCORING | {"all"}
    assert (copy.scores("mllr-tnorm-state")["score"] != before).mean() > 0.8
    copy.run("score")
    assert (copy.scores("mllr-tnorm-state")["score"] == before).all()


def test_a_changed_mllr_setting_does_not_retrain(copy):
    define = {"mllr": copy.config["define"]["mllr"] | {"adaptation": {"classes": 4}}}
    assert copy.would_run(define=define) == SCORING | {"adapt"}


def test_a_changed_false_accept_rate_rescores_nothing(copy):
    assert copy.would_run(false_accept_percent=5) == RESULTS | {"verifier"}


def test_a_changed_trial_list_reruns_only_scoring(copy):
    trials = (copy.path / "own/trials").read_text().splitlines(keepends=True)
    trials.remove(next(line for line in trials if "nontarget" in line))
    (copy.path / "own/trials").write_text("".join(trials))
    assert copy.would_run() == SCORING


def test_changed_test_audio_or_words_touch_no_model(copy):
    utterance = (copy.path / "own/trials").read_text().split()[1]
    tables = {name: copy.path / "own/eval" / name for name in ("text", "wav.scp")}
    row = [line.split()[0] for line in tables["text"].read_text().splitlines()].index(utterance)
    replace_line(tables["text"], row, lambda line: line + " one")
    assert copy.would_run() == SCORING | {"force_align", "lang"}

    samples, rate = soundfile.read(copy.recordings()[utterance][1])
    soundfile.write(copy.path / "new.wav", samples[800:], rate)
    replace_line(tables["wav.scp"], row, lambda _: f"{utterance} new.wav")
    assert copy.would_run() == SCORING | {"force_align", "lang", "compute_features"}


def test_a_changed_training_transcript_retrains_on_the_same_features(copy):
    replace_line(copy.path / "own/train/text", 0, lambda line: line + " one")
    rules = copy.would_run()
    assert "train_base" in rules and "compute_features" not in rules


@pytest.mark.parametrize(
    ("target", "rule", "later"),
    [
        ("features", "compute_features", "train_base"),
        ("train", "train_base", "force_align"),
        ("align", "force_align", "adapt"),
        ("enroll", "adapt", "score_shard"),
        ("score", "collect_scores", "metrics"),
        ("report", "write_report", "verifier"),
    ],
)
def test_each_stage_is_a_target(copy, target, rule, later):
    copy.afresh()
    rules = copy.would_run(target, systems=MLLR)
    assert rule in rules and later not in rules


def test_other_core_and_shard_counts_give_the_same_scores(small, copy):
    copy.afresh()
    copy.run("score", "--cores", "1", shards=2, systems=MLLR)
    assert_same_scores(small, copy, MLLR)


def test_a_run_that_is_killed_again_and_again_ends_with_the_same_scores(small, copy):
    copy.afresh(systems=["mllr-tnorm-state"])
    for sign in "features/*/*.ark", "log/train/*.log", "log/enroll/*.log":
        run = subprocess.Popen(
            copy.command("score"), cwd=copy.path, start_new_session=True, stderr=subprocess.DEVNULL
        )
        while run.poll() is None and not any(copy.exp.glob(sign)):
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGKILL)
        assert run.wait() == -signal.SIGKILL
    copy.run("score")
    assert_same_scores(small, copy, copy.config["systems"])


def test_a_run_that_cannot_write_says_so_and_is_finished_by_the_next(small, copy):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    assert not copy.run()
    for path in copy.exp.glob("speakers/*/main-enroll.*"):
        path.unlink()
    command = copy.command("score", "--forcerun", "score_shard", systems=MLLR)
    failed = subprocess.run(
        command, cwd=copy.path, preexec_fn=fill_the_disk, capture_output=True, text=True
    )
    assert failed.returncode and "tdsv: error: OSError" in failed.stderr
    assert not list(copy.exp.glob("speakers/*/main-enroll.*")) + list(copy.exp.rglob("*.partial"))
    copy.run("score", "--forcerun", "score_shard", systems=MLLR)
    assert_same_scores(small, copy, MLLR)


def test_two_runs_at_once_take_turns(small, copy):
    copy.afresh(systems=["mllr"])
    command = copy.command("score")
    runs = [
        subprocess.Popen(command, cwd=copy.path, stderr=subprocess.PIPE, text=True) for _ in "12"
    ]
    printed = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert sum("Nothing to be done" in text for text in printed) == 1
    assert_same_scores(small, copy, ["mllr"])


def test_a_failure_in_kaldi_reaches_the_terminal_with_its_log(copy):
    assert not copy.run()
    for model in copy.exp.glob("models/*/final.mdl"):
        model.write_bytes(b"\0B<Nonsense> ")
    failed = copy.attempt("align", systems=["mllr"])
    (line, *_) = (line for line in failed.stderr.splitlines() if line.startswith("tdsv: error"))
    assert "<TransitionModel>" in line and "log: exp/mine/log/align/" in line
    assert failed.returncode and "Traceback" not in failed.stderr


def test_another_experiment_on_the_same_data_trains_and_scores_nothing(small, copy):
    copy.config["name"] = "second"
    assert set(copy.run()) == RESULTS | {"lang", "verifier", "all"}
    assert_same_scores(small, copy, [*MLLR, "default"])
    assert (copy.model("hmm6") / "final.mdl").exists()


def test_two_experiments_that_share_files_can_be_started_at_once(small, copy):
    copy.afresh(systems=["mllr"])
    command = copy.command("score")
    runs = [
        subprocess.Popen([*command, "--config", f"name={name}"], cwd=copy.path) for name in "ab"
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert len(list(copy.path.glob("exp/*/log/train/*.log"))) == 1
    for copy.config["name"] in "ab":
        assert_same_scores(small, copy, ["mllr"])


def test_clean_removes_what_no_experiment_uses_and_nothing_else(copy):
    def clean(*options):
        return json.loads(tdsv("clean", "--json", *options, cwd=copy.path).stdout)["folders"]

    copy.run("score", name="second", systems=["mllr"])
    copy.config["systems"] = ["default"]
    copy.run()
    clean()
    assert not copy.would_run() and not copy.would_run("score", name="second", systems=["mllr"])
    (model,) = copy.path.glob("exp/shared/models/hmm6-*")
    shutil.rmtree(copy.path / "exp/second")
    assert str(model.relative_to(copy.path)) in clean("--dry-run") and model.exists()
    clean()
    assert not model.exists() and not copy.would_run()
