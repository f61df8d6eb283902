"""Changing the code, as docs/architecture.md shows it."""

import json
import re
import shutil

import numpy as np
import pytest
import yaml

from running import ROOT, tdsv


def example(heading):
    """The code blocks of one of the manual's sections."""
    section = (ROOT / "docs/architecture.md").read_text().split(f"## {heading}\n")[1]
    return re.findall(r"```\w+\n(.*?)```", section.split("\n## ")[0], re.DOTALL)


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The source of a checkout that runs in place of this one."""
    checkout = tmp_path / "checkout"
    for folder in "local", "workflow", "conf", "profiles":
        shutil.copytree(ROOT / folder, checkout / folder)
    for file in "Snakefile", "environment.yml":
        shutil.copy(ROOT / file, checkout)
    monkeypatch.setenv("PYTHONPATH", str(checkout / "local"))
    return checkout / "local/tdsv"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_normalization_is_added_in_one_place_and_an_edit_of_it_rescores(copy, package):
    function, config = example("Add a normalization")
    changes = yaml.safe_load(config)
    changes["define"] |= copy.config["define"]
    module = package / "scoring/normalizations.py"
    module.write_text(module.read_text() + function)

    def penalties():
        assert set(copy.run("score", **changes)) == {"score_shard", "collect_scores", "score"}
        plain = copy.scores("mllr").query("status == 'ok'")["score"]
        names = "mine.weight=0.5", "mine.weight=1"
        return [plain - copy.scores(name)["score"][plain.index] for name in names]

    half, whole = penalties()
    np.testing.assert_allclose(2 * half, whole, atol=1e-4)

    module.write_text(module.read_text().replace("base).max()", "base).max() * np.nan"))
    for _ in range(2):  # the second run must not take the old tables for finished work
        failed = copy.attempt("score", **changes)
        assert failed.returncode and "'cohort-max' gave NaN" in failed.stderr[-600:]
    module.write_text(module.read_text().replace("base).max() * np.nan", "base).min()"))
    assert (penalties()[1] < whole).all()


def verify(work, trial):
    """Enrol a trial's model with the command, if the store lacks it, and then verify."""
    options = "--model", work.exp / "verifier", "--store", work.path / "store", "ann", "--json"
    if not (work.path / "store").exists():
        said = [part for pair in work.enrolments()[trial.model] for part in ("--say", *pair)]
        assert not tdsv("enroll", *options, *said[:9]).returncode
        assert not tdsv("add", *options, *said[9:]).returncode
    return json.loads(tdsv("verify", *options, "--say", *work.recordings()[trial.utterance]).stdout)


def best_target(work):
    return work.scores("default").query("label == 'target'").nlargest(1, "score").iloc[0]


def test_a_stream_takes_one_file_and_one_line_and_reaches_the_verifier(small, copy, package):
    module, line, config = example("Add a stream")
    (package / "streams/average.py").write_text(module)
    edit(package / "streams/kinds.py", "KINDS = {\n", "KINDS = {\n" + line)
    define = yaml.safe_load(config)["define"] | copy.config["define"]
    assert not {"train_base", "adapt"} & set(copy.run(define=define))
    ours, before = (work.scores("default")["speaker_score"] for work in (copy, small))
    assert (ours != before).mean() > 0.8 and np.corrcoef(ours, before)[0, 1] > 0.9
    trial = best_target(copy)
    assert verify(copy, trial)["score"] == pytest.approx(trial.score, abs=1e-4)


def test_comments_and_descriptions_rerun_nothing(copy, package):
    for module in package.rglob("*.py"):
        module.write_text("# A remark.\n" + module.read_text())
    edit(package / "speaker/map.py", "Maximum a posteriori", "Bayesian")
    edit(package / "config/acoustic.py", "Shared by all states.", "For all states.")
    assert not copy.would_run()


def test_voiceprints_move_to_a_new_bundle_only_if_an_edit_of_adaptation_changes_nothing(
    copy, package
):
    def newest():
        return json.loads((copy.exp / "verifier/bundle.json").read_text())["id"]

    trial = best_target(copy)
    copy.config["systems"] = ["default"]
    assert verify(copy, trial)["accepted"]
    edit(package / "speaker/map.py", "smoothed", "blended")
    rules = copy.run("verifier")
    assert "adapt" in rules and not {"train_base", "train_phone_network"} & set(rules)
    assert verify(copy, trial)["bundle"] == newest()
    edit(package / "speaker/mllr.py", "= shift * tree.unit", "= 1.01 * shift * tree.unit")
    copy.run("verifier")
    decision = verify(copy, trial)
    assert decision["accepted"] and decision["bundle"] != newest()
