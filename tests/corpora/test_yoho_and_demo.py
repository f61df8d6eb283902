import importlib.util
import os
from collections import Counter
from contextlib import nullcontext
from random import Random

import pytest

from running import prepare
from tdsv.config.experiment import Config
from tdsv.corpora.catalog import read_corpus
from tdsv.data.inputs import Inputs
from tdsv.data.prepared import read_cases
from tdsv.data.tsv import read_tsv
from tdsv.errors import InputError

TINY = {
    "kind": "demo",
    "train_speakers": 2,
    "train_phrases": 12,
    "speakers": 4,
    "cohort_speakers": 2,
}
TINY |= {"enroll_sessions": 2, "enroll_phrases": 2, "verify_sessions": 2, "verify_phrases": 1}


def write_tree(root, speakers, folders=("enroll", "verify"), suffix="wav"):
    """YOHO's shape, with empty files: the reader goes by names alone."""
    rng = Random(0)
    shapes = (((1, 2, 3, 10), 24), (range(1316, 1326), 4))
    for speaker in range(101, 101 + speakers):
        for top, (sessions, phrases) in zip(folders, shapes, strict=True):
            for session in sessions:
                folder = root / top / str(speaker) / str(session)
                folder.mkdir(parents=True)
                for first in rng.sample(range(21, 98), phrases):
                    name = f"{first}_{rng.randint(21, 97)}_{rng.randint(21, 97)}.{suffix}"
                    os.close(os.open(f"{folder}/{name}", os.O_CREAT))


def read_yoho(root, **options):
    inputs, options = Inputs(), {"kind": "yoho", "path": str(root), **options}
    config = Config.parse({"name": "x", "corpus": options})
    corpus = read_corpus(config.but(corpus=config.corpus.but(train=())), None, inputs, False)
    inputs.raise_problems()
    return corpus


def test_the_full_shape_gives_the_papers_protocols(tmp_path):
    write_tree(tmp_path, 138)
    (tmp_path / "spk2gender").write_text(
        "".join(f"{101 + i} {'fm'[i >= 32]}\n" for i in range(138))
    )
    corpus = read_yoho(tmp_path)
    utterances, main, full = corpus.evaluation, corpus.protocols["main"], corpus.protocols["full"]
    assert len(utterances) == 18768
    assert Counter(t.label for t in full.trials) == {"target": 5520, "nontarget": 18906}
    assert len({(t.model, utterances[t.utterance].speaker) for t in full.trials}) == 138 * 138
    sessions = [utterances[name].session for name in full.models.utterances["101"]]
    assert sessions == [f"enroll-{n}" for n in (1, 2, 3, 10) for _ in range(24)]

    counts = {"target": 118 * 40, "nontarget": 118 * 117, "wrong-text": 118 * 40}
    assert Counter(t.label for t in main.trials) == counts
    assert all(
        names == full.models.utterances[m][:6] for m, names in main.models.utterances.items()
    )
    firsts = [utterances[names[0]] for names in corpus.cohort.utterances.values()]
    assert Counter(u.gender for u in firsts) == {"f": 40, "m": 40}
    assert [u.session for u in firsts[:4]] == sessions[::24]
    assert not {u.speaker for u in firsts} & {utterances[name].speaker for name in main.tested()}
    assert len(corpus.protocols["registered"].models.utterances) == 59


def test_names_match_in_any_case_and_missing_genders_are_noted(tmp_path):
    write_tree(tmp_path, 4, ("ENROLL", "Disc2/Test"), "WAV")
    (tmp_path / "ENROLL/101/1/11_40_57.WAV").touch()
    with pytest.raises(InputError, match="verify_folder"):
        read_yoho(tmp_path)
    corpus = read_yoho(tmp_path, verify_folder="disc2/test", cohort_speakers=2)
    assert corpus.evaluation["101-enroll-1-11_40_57"].text == "ELEVEN FORTY FIFTY SEVEN"
    assert "regardless of gender" in corpus.notes[0]


def test_stray_audio_and_too_few_speakers_are_errors(tmp_path):
    write_tree(tmp_path, 3)
    (tmp_path / "verify/101/1316/take2.wav").touch()
    with pytest.raises(InputError, match="take2.wav: the name.*\n.*lower `cohort_speakers`"):
        read_yoho(tmp_path)


def test_the_demo_is_seeded_and_generated_only_when_needed(tmp_path):
    config = {"sample_rate": 8000, "seed": 1, "corpus": TINY}
    summary = prepare(config, tmp_path)
    assert summary.synthetic and summary.protocols == ["main", "full", "registered"]
    assert set(read_tsv(tmp_path / "main-test/trials.tsv").session) == {"verify-1", "verify-2"}
    words = [
        word for case in read_cases(tmp_path / "train/cases.json") for [[word]] in case.transcript
    ]
    assert {phone for word in words for phone in word.pronunciations[0]} == set(range(1, 40))

    recording = tmp_path / "corpus/train/wav/t000-000.wav"
    before = recording.stat().st_mtime_ns
    prepare(config | {"corpus": TINY | {"one_word_trials": True}}, tmp_path)
    assert recording.stat().st_mtime_ns == before
    recording.unlink()
    assert prepare(config, tmp_path) == summary
    assert prepare(config | {"seed": 2}, tmp_path).digest != summary.digest


def test_the_demo_says_when_praat_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install praat-parselmouth"):
        prepare({"sample_rate": 8000, "corpus": TINY}, tmp_path)


@pytest.mark.parametrize(
    ("corpus", "valid"),
    [
        (TINY, True),
        ({"kind": "kaldi", "train": "a"}, True),
        ({"kind": "yoho", "path": "a", "train": ["b", {"kind": "timit", "path": "c"}]}, True),
        ({"kind": "an4", "train": {"kind": "speechocean762"}, "one_word_trials": True}, True),
        ({"kind": "an4", "speakers": 3}, False),
        ({"kind": "yoho"}, False),
        ({"kind": "kaldi", "train": []}, False),
        ({"kind": "kaldi", "train": {"kind": "timit"}}, False),
        ({"kind": "kaldi", "train": "a", "eval": "b", "trials": "c"}, False),
    ],
)
def test_the_schema_knows_each_kinds_keys(corpus, valid):
    with nullcontext() if valid else pytest.raises(InputError):
        Config.parse({"name": "test", "corpus": corpus})
