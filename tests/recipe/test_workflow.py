"""The recipe among Snakemake's own features, and what it prints."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml

from running import ROOT, Workdir, tdsv
from tdsv.config.experiment import Config
from tdsv.recipe.reference import markdown


def test_a_run_prints_its_rules_and_results_in_a_few_lines(small):
    assert len(small.printed.splitlines()) <= 60
    assert re.search(r"train_base +(\d+) of \1 +\d+ s", small.printed)
    assert "mllr-tnorm-state" in small.printed and "jobid" not in small.printed


def test_the_help_names_every_target_and_key():
    printed = tdsv("run", "--help").stdout
    for word in "features", "verifier", "toledano", "mllr-grid", "clean", *Config.model_fields:
        assert word in printed


def test_the_manuals_settings_are_those_of_the_code():
    assert (ROOT / "docs/settings.md").read_text() == markdown()


@pytest.mark.parametrize("kind", ["demo", "an4"])
def test_a_dry_run_neither_synthesizes_nor_fetches(tmp_path, kind):
    work = Workdir(tmp_path, {"name": "dry", "corpus": {"kind": kind}})
    assert {"train_base", "write_report", "verifier"} <= work.would_run()
    assert "A run will first" in work.printed
    assert not (tmp_path / "corpora").exists() and not (work.data / "corpus").exists()


def test_another_snakefile_uses_the_recipe_as_a_module(small, copy):
    (snippet,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S
    )
    own = """rule mine:
        input: "exp/part/scores/mllr.tsv"
        output: "mine.tsv"
        shell: "cp {input} {output}"
    """
    (copy.path / "Snakefile").write_text(f"{snippet}\n{own}")
    copy.afresh(name="part", systems=["mllr"])
    (copy.path / "all.yaml").write_text(yaml.safe_dump({"speakers": copy.config}))
    command = [sys.executable, "-m", "snakemake", "mine", "--cores=2", "--configfile", "all.yaml"]
    done = subprocess.run(command, cwd=copy.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert (copy.path / "mine.tsv").read_text() == (small.exp / "scores/mllr.tsv").read_text()


def test_a_job_on_a_cluster_finds_its_settings_from_its_outputs_name(copy):
    for pattern in "features/*/main-test.1of1.ark", "models/hmm12-*/base.npz", "voices/*/*.npy":
        path = next(copy.exp.glob(pattern)).resolve().relative_to(copy.path)
        assert len(copy.would_run(str(path), "--force")) == 1


@pytest.mark.parametrize(
    "where", [("--workflow-profile", "slurm"), ("--mode", "remote", "--cores", "12")]
)
def test_training_has_the_same_threads_where_it_is_submitted_and_where_it_runs(copy, where):
    copy.afresh()
    copy.would_run("train", *where, "--printshellcmds")
    commands = re.findall(r'"name": "train_base".* (\d+) exp/mine/log', copy.printed)
    assert commands == ["8"] * 3


@pytest.mark.installs
@pytest.mark.skipif(not (ROOT / ".conda/bin/conda").exists(), reason="needs conda in .conda/")
def test_jobs_run_in_an_environment_that_snakemake_builds(small, copy):
    copy.afresh(systems=["mllr"])
    try:
        copy.run("score", "--sdm", "conda", "--verbose")
        assert "Activating conda environment" in copy.printed
    finally:
        shutil.rmtree(copy.path / ".snakemake/conda", ignore_errors=True)
    assert copy.scores("mllr").equals(small.scores("mllr"))
