import os
import shutil
from pathlib import Path

import pytest
import yaml

from running import ROOT, Workdir, built_once, tdsv

# The tests start hundreds of processes, each of which would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session")
def corpora():
    """The folder of real speech that TDSV_CORPORA names."""
    if not os.environ.get("TDSV_CORPORA"):
        pytest.skip("set TDSV_CORPORA to run the tests on real speech")
    return Path(os.environ["TDSV_CORPORA"]).resolve()


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A finished `kind: kaldi` experiment on a few synthetic voices. To change it, copy it."""
    return built_once(tmp_path_factory, "small", build_small)


def build_small(base):
    corpus = {"kind": "demo", "train_speakers": 6, "train_phrases": 14, "speakers": 10}
    corpus |= {
        "cohort_speakers": 6,
        "enroll_sessions": 2,
        "verify_sessions": 2,
        "verify_phrases": 2,
    }
    source = Workdir(base / "source", {"name": "voices", "corpus": corpus})
    source.command()
    assert not tdsv("validate", "--configfile", "config.yaml", cwd=source.path).returncode

    work = Workdir(base / """José's "$HOME", a|b {x}""", {"name": "mine", "shards": 1})
    for name in "train", "eval":
        shutil.copytree(source.data / name, work.path / "own" / name)
    for name in "enroll", "cohort", "trials":
        shutil.copy(source.data / f"{name}.txt", work.path / "own" / name)
    names = ("train", "eval", "enroll", "cohort", "trials")
    work.config["corpus"] = {"kind": "kaldi", **{name: f"own/{name}" for name in names}}
    work.config["define"] = {"mllr": {"base": {"gaussians": 6}}}
    work.config["augmentation"] = []  # the tests on AN4 have it
    work.run()
    return work


@pytest.fixture
def copy(small, tmp_path):
    return small.copy(tmp_path / "copy")


@pytest.fixture(scope="session")
def an4(corpora, tmp_path_factory):
    """The finished experiment of conf/an4.yaml."""
    config = yaml.safe_load((ROOT / "conf/an4.yaml").read_text()) | {"corpora": str(corpora)}

    def build(folder):
        work = Workdir(folder, config)
        work.run()
        return work

    return built_once(tmp_path_factory, "an4", build)
