import zlib
from pathlib import Path

import numpy as np
import pytest
import soundfile

from running import prepare
from tdsv.data import lexicon
from tdsv.errors import InputError

TEXTS = ("twenty six eighty one", "fifty seven", "one two three")
TRIALS = """\
A ann-3 target
A bob-3 nontarget
B bob-3 target
B ann-3 nontarget
A ann-3 wrong-text one two four
"""


class Experiment:
    """A small, valid `kind: kaldi` experiment in the working directory, for tests to vary."""

    def __init__(self):
        self.out = Path("data/x")
        self.datadir("train", ["tom", "una"])
        self.datadir("eval", ["ann", "bob", "cat"])
        Path("eval/spk2gender").write_text("ann f\nbob m\ncat f\n")
        Path("enroll").write_text("A ann-2 ann-1\nB bob-1 bob-2\n")
        Path("cohort").write_text("C cat-1 cat-2\n")
        Path("trials").write_text(TRIALS)
        corpus = {key: key for key in ("train", "eval", "enroll", "cohort", "trials")}
        self.config = {"name": "x", "sample_rate": 8000, "seed": 0, "lexicon": []}
        self.config |= {"allow_wav_commands": False, "corpus": {"kind": "kaldi", **corpus}}

    def datadir(self, folder, speakers):
        Path(folder, "wav").mkdir(parents=True)
        rows = [(f"{s}-{i}", s, text) for s in speakers for i, text in enumerate(TEXTS, 1)]
        for name, _, _ in rows:
            self.record(f"{folder}/wav/{name}.wav")
        Path(folder, "wav.scp").write_text("".join(f"{n} wav/{n}.wav\n" for n, _, _ in rows))
        Path(folder, "utt2spk").write_text("".join(f"{n} {s}\n" for n, s, _ in rows))
        Path(folder, "text").write_text("".join(f"{n} {text}\n" for n, _, text in rows))

    def record(self, path, take=0):
        rng = np.random.default_rng(zlib.crc32(path.encode()) + take)
        soundfile.write(path, rng.uniform(-0.3, 0.3, 2000), 8000)

    def edit(self, path, old, new):
        text = Path(path).read_text()
        assert old in text
        Path(path).write_text(text.replace(old, new))

    def append(self, path, line):
        Path(path).write_text(Path(path).read_text() + line + "\n")

    def prepare(self):
        return prepare(self.config, self.out)

    def problems(self):
        with pytest.raises(InputError) as error:
            self.prepare()
        return error.value.problems

    def rewritten_by(self, change):
        """The prepared files that a run after `change` writes."""

        def times():
            files = (path for path in self.out.rglob("[!.]*") if path.is_file())
            return {
                str(p.relative_to(self.out)): (p.stat().st_ino, p.stat().st_mtime_ns) for p in files
            }

        self.prepare()
        before = times()
        change()
        self.prepare()
        return {name for name, time in times().items() if before.get(name) != time}


@pytest.fixture(scope="session")
def small_cmudict():
    numbers = "one two three four five six seven eight twenty fifty eighty"
    return {word: lexicon._cmudict()[word] for word in numbers.upper().split()}


@pytest.fixture
def experiment(tmp_path, monkeypatch, small_cmudict):
    folder = tmp_path / "José's $HOME, a|b"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(lexicon, "_cmudict", lambda: small_cmudict)  # the whole takes 0.2 s a run
    return Experiment()
