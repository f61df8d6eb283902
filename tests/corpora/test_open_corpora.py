import subprocess
from collections import Counter

import pytest

from running import prepare
from tdsv.config.experiment import Config
from tdsv.corpora import an4
from tdsv.corpora.catalog import read_corpus
from tdsv.corpora.fetch import fetch
from tdsv.data.inputs import Inputs
from tdsv.data.prepared import read_models, read_recordings
from tdsv.data.text import slip_between
from tdsv.data.tsv import read_tsv
from tdsv.errors import InputError


def read(corpora, seed=0, untrained=False, **options):
    inputs = Inputs()
    config = Config.parse({"name": "x", "corpus": options, "corpora": str(corpora), "seed": seed})
    if untrained:
        config = config.but(corpus=config.corpus.but(train=()))
    corpus = read_corpus(config, None, inputs, False)
    inputs.raise_problems()
    return corpus


def test_an4_has_the_documented_protocol(corpora, tmp_path):
    summary = prepare(
        {"sample_rate": 8000, "corpora": str(corpora), "corpus": {"kind": "an4"}}, tmp_path
    )
    assert summary.sets["main-test"]["trials"] == {
        "target": 876,
        "nontarget": 55188,
        "wrong-text": 876,
    }
    assert (summary.sets["train"]["speakers"], summary.sets["cohort"]["models"]) == (115, 40)
    assert summary.left_out == summary.enrolled_tests["registered"] == []
    expected = tuple(f"fash-{prefix}" for prefix in ("an251", "an254", "cen1", "cen4", "cen7"))
    assert read_models(tmp_path / "main-enroll/models")["fash-a"] == expected
    speakers = sorted(
        {r.speaker for r in read_recordings(tmp_path / "main-enroll/audio.json").values()}
    )
    assert list(read_models(tmp_path / "registered-enroll/models")) == [
        f"{s}-a" for s in speakers[::2]
    ]
    assert read_tsv(tmp_path / "registered-test/trials.tsv").speaker.nunique() == 64


def test_wrong_prompts_differ_in_most_words_or_in_just_one(corpora):
    corpus = read(corpora, kind="an4", one_word_trials=True)
    wrong = [t for t in corpus.protocols["main"].trials if t.label == "wrong-text"]
    assert len({trial[:4] for trial in wrong}) == 2 * 876
    assert wrong[:876] == read(corpora, kind="an4").protocols["main"].trials[-876:]
    pairs = [(corpus.evaluation[t.utterance].text.split(), t.prompt.split()) for t in wrong]
    changed = [sum(map(str.__ne__, said, asked)) for said, asked in pairs]
    assert all(2 * n > min(map(len, pair)) for n, pair in zip(changed[:876], pairs, strict=False))
    assert sum(len(said) == len(asked) for said, asked in pairs) > 2 * 870
    assert set(changed[876:]) == {1}


def test_each_number_string_gets_each_slip(corpora):
    corpus = read(corpora, kind="an4", slip_trials=True)
    added = corpus.protocols["main"].trials[
        len(read(corpora, kind="an4").protocols["main"].trials) :
    ]
    kinds = Counter(
        slip_between(corpus.evaluation[t.utterance].text.split(), t.prompt.split()) for t in added
    )
    assert set(kinds) == {"replaced", "dropped", "added", "swapped"} and min(kinds.values()) > 200


def test_speechocean762_is_split_by_the_seed_with_both_genders_throughout(corpora):
    corpus = read(corpora, kind="speechocean762")

    def speakers(names):
        return {(corpus.evaluation[n].speaker, corpus.evaluation[n].gender) for n in names}

    train, cohort = speakers(corpus.train), speakers(corpus.cohort.used())
    tested = speakers(corpus.protocols["main"].tested())
    assert cohort < train and not tested & train
    women = [Counter(g for _, g in group)["f"] / len(group) for group in (tested, cohort, train)]
    assert (len(tested), len(cohort), len(train)) == (32, 15, 35)
    assert women == pytest.approx([41 / 67] * 3, abs=0.03)
    assert read(corpora, kind="speechocean762") == corpus != read(corpora, 1, kind="speechocean762")


def test_speechocean762_leaves_the_children_out(tmp_path):
    tables = {
        "train/wav.scp": "a\tWAVE/a.WAV\nb\tWAVE/b.WAV\n",
        "train/utt2spk": "a 1\nb 2\n",
        "train/spk2age": "1\t9\n2\t21\n",
        "WAVE/b.WAV": "",
    }
    for name, text in tables.items():
        (tmp_path / "speechocean762" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "speechocean762" / name).write_text(text)
    [adult] = read(tmp_path, kind="kaldi", train={"kind": "speechocean762"}).train.values()
    assert adult.audio.source == str(tmp_path / "speechocean762/WAVE/b.WAV")


@pytest.fixture
def upstream(tmp_path):
    """A repository, and a commit of it that is no longer the newest."""
    folder = tmp_path / "upstream"
    (folder / "etc").mkdir(parents=True)

    def git(*arguments):
        settings = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=0"]
        return subprocess.check_output(
            ["git", *settings, *arguments], cwd=folder, text=True
        ).strip()

    git("init", "-q")
    for word in ("PINNED", "NEWER"):
        for part, speaker in (("train", "fash"), ("test", "fcaw")):
            (folder / f"etc/an4_{part}.fileids").write_text(f"x/an1-{speaker}-b\n")
            (folder / f"etc/an4_{part}.transcription").write_text(f"{word} (an1-{speaker}-b)\n")
        git("add", ".")
        git("commit", "-qm", word)
    return folder.as_uri(), git("rev-parse", "HEAD~")


def test_an_absent_corpus_is_fetched_once_at_its_pinned_commit(tmp_path, upstream, monkeypatch):
    monkeypatch.setattr(an4, "URL", upstream[0])
    monkeypatch.setattr(an4, "COMMIT", upstream[1])
    corpus = read(tmp_path / "open corpora", kind="an4", untrained=True)
    assert corpus.evaluation["fash-an1"].text == "PINNED"
    monkeypatch.setattr(an4, "URL", str(tmp_path / "gone"))
    assert read(tmp_path / "open corpora", kind="an4", untrained=True) == corpus


def test_a_failed_fetch_leaves_nothing_and_says_what_to_do(tmp_path, upstream):
    with pytest.raises(InputError, match="git could not fetch an4.*\nPut a copy"):
        fetch(tmp_path / "corpora/an4", upstream[0], "1" * 40)
    assert not list((tmp_path / "corpora").iterdir())
