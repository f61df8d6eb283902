"""Running the product as its users do."""

import os
import pickle
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import soundfile
import yaml

from tdsv.config.experiment import Config
from tdsv.files import lock
from tdsv.kaldi.archives import Archive
from tdsv.recipe import prepare as preparation
from tdsv.recipe.catalogue import Catalogue

ROOT = Path(__file__).parents[1]
TDSV = str(Path(sys.executable).with_name("tdsv"))
MLLR = ["mllr", "mllr-tnorm-utterance", "mllr-tnorm-phone", "mllr-tnorm-state"]


def tdsv(*arguments, cwd=None, **options):
    command = [TDSV, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)


def built_once(tmp_path_factory, name, build):
    """What `build` makes in a new folder. Parallel workers wait for the first, and share it."""
    own = tmp_path_factory.getbasetemp()
    result = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / f"{name}.pickle"
    with lock(result.with_suffix(".lock")):
        if not result.exists():
            result.write_bytes(pickle.dumps(build(tmp_path_factory.mktemp(name))))
    return pickle.loads(result.read_bytes())


def prepare(config, directory):
    """From a config as a user writes it."""
    return preparation.prepare(Config.parse({"name": "test"} | config), directory)


def kaldi(*command, cwd=None, stdin=None):
    """Run one of Kaldi's programs, and give what it wrote."""
    program = Path(sys.executable).with_name(command[0])
    done = subprocess.run(
        [program, *map(str, command[1:])], cwd=cwd, input=stdin, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


class Workdir:
    """A working directory with one experiment."""

    def __init__(self, path, config):
        self.path, self.config = path, config
        path.mkdir(exist_ok=True)

    @property
    def exp(self):
        return self.path / "exp" / self.config["name"]

    @property
    def data(self):
        return self.path / "data" / self.config["name"]

    def command(self, *options, **changes):
        (self.path / "config.yaml").write_text(yaml.safe_dump(self.config | changes))
        return [TDSV, "run", *options, "--configfile", "config.yaml"]

    def attempt(self, *options, **changes):
        return tdsv(*self.command(*options, **changes)[1:], cwd=self.path)

    def run(self, *options, **changes):
        """Run the recipe, and count the jobs of each rule."""
        done = self.attempt(*options, **changes)
        assert done.returncode == 0, done.stderr[-4000:]
        self.printed = done.stdout + done.stderr
        logs = re.findall(r"^Complete log\(s\): (.*)", self.printed, re.MULTILINE)
        jobs = Path(logs[0]).read_text() if logs else self.printed
        return Counter(re.findall(r"^(?:local)?rule (\w+):", jobs, re.MULTILINE))

    def would_run(self, *options, **changes):
        return set(self.run(*options, "--dry-run", **changes)) - {"all"}

    def scores(self, system):
        return pd.read_csv(
            self.exp / f"scores/{system}.tsv",
            sep="\t",
            dtype={"model": str, "utterance": str},
            keep_default_na=False,
        )

    def metrics(self):
        return pd.read_csv(self.exp / "metrics.tsv", sep="\t").set_index(["system", "condition"])

    def system(self, name):
        return Catalogue(Config.parse(self.config)).systems([name])[name]

    def model(self, label):
        """The folder of the one model with such a name as hmm40."""
        (folder,) = self.exp.glob(f"models/{label}-*")
        return folder

    def test_features(self):
        """Those of the system mllr, since `default` keeps none."""
        (folder,) = {path.parent for path in self.exp.glob("features/*/main-test.*.ark")}
        return Archive(sorted(folder.glob("main-test.*.ark")))

    def copy(self, path):
        """With the results so far. Inputs in `own/` are copied too, and audio is shared."""

        def share_if_large(source, target):  # the recipe replaces files, and never edits one
            large = Path(source).suffix in (".ark", ".npy", ".npz")
            (os.link if large else shutil.copy2)(source, target)

        shutil.copytree(self.path, path, symlinks=True, copy_function=share_if_large)
        return Workdir(path, dict(self.config))

    def afresh(self, **changes):
        """Another experiment, with nothing to share."""
        self.config |= changes
        shutil.rmtree(self.path / "exp")

    def recordings(self):
        """For each evaluation utterance, its text and its file."""
        text, files = (
            dict(
                line.split(" ", 1) for line in (self.data / "eval" / name).read_text().splitlines()
            )
            for name in ("text", "wav.scp")
        )
        return {utterance: (text[utterance], files[utterance]) for utterance in files}

    def enrolments(self):
        said, rows = self.recordings(), (self.data / "enroll.txt").read_text().splitlines()
        return {model: [said[u] for u in utterances] for model, *utterances in map(str.split, rows)}


def append(path, *lines):
    path.write_text(path.read_text() + "".join(f"{line}\n" for line in lines))


def add_utterance(work, name, speaker, samples, text):
    soundfile.write(work.path / f"own/{name}.wav", samples, 8000)
    for table, value in {"wav.scp": f"own/{name}.wav", "utt2spk": speaker, "text": text}.items():
        append(work.path / "own/eval" / table, f"{name} {value}")
    for derived in "spk2utt", "utt2session":
        (work.path / "own/eval" / derived).unlink(missing_ok=True)


def example(page, start):
    """The code block of a page in docs/ that starts so."""
    blocks = re.findall(r"^```\w*\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M)
    return next(block for block in blocks if block.startswith(start))
