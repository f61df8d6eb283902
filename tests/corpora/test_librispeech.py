import hashlib
import tarfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pytest
import soundfile

from tdsv.config.corpus import Librispeech
from tdsv.config.experiment import Config
from tdsv.corpora import librispeech
from tdsv.corpora.catalog import read_corpus
from tdsv.corpora.request import CorpusAbsent, Request
from tdsv.data.corpus import Corpus
from tdsv.data.inputs import Inputs
from tdsv.errors import InputError


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """Both parts on a local server. Utterance 1 has an unknown word, and 2 is too long to test."""
    served = tmp_path / "served"
    for part, (number, _) in librispeech.PARTS.items():
        top = tmp_path / part / "LibriSpeech"
        for chapter, count in ("10", 4), ("20", 13):
            (folder := top / part / "7" / chapter).mkdir(parents=True)
            texts = {f"7-{chapter}-{i:04}": "ZZXQ" if i == 1 else "YES" for i in range(count)}
            rows = (f"{name} {text}\n" for name, text in texts.items())
            (folder / f"7-{chapter}.trans.txt").write_text("".join(rows))
            for i, name in enumerate(texts):
                soundfile.write(folder / f"{name}.flac", np.zeros(112_000 + (i == 2)), 16000)
        (top / "SPEAKERS.TXT").write_text(";ID |SEX| SUBSET\n7   | F | dev-clean | 8 | |CBW|S\n")
        (served / str(number)).mkdir(parents=True)
        with tarfile.open(path := served / f"{number}/{part}.tar.gz", "w:gz") as archive:
            archive.add(top, top.name)
        checksum = hashlib.md5(path.read_bytes()).hexdigest()
        monkeypatch.setitem(librispeech.PARTS, part, (number, checksum))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as web:
        Thread(target=web.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(librispeech, "URL", f"http://127.0.0.1:{web.server_port}")
        yield served
        web.shutdown()


def request_in(folder, dry_run=False):
    return Request(Librispeech(), 0, folder / "corpora", folder, Inputs(), dry_run)


def test_absent_parts_are_downloaded_once_and_cut_as_documented(upstream, tmp_path, monkeypatch):
    with pytest.raises(CorpusAbsent):
        librispeech.read_training(request_in(tmp_path, dry_run=True))
    train = librispeech.read_training(request_in(tmp_path)).train
    assert list(train)[3:] == [f"libri-7-20-{i:04}" for i in (0, *range(2, 11))]
    assert {(u.speaker, u.gender) for u in train.values()} == {("libri-7", "f")}
    (upstream / "31/train-clean-5.tar.gz").unlink()
    assert librispeech.read_training(request_in(tmp_path)).train == train

    monkeypatch.setattr(librispeech, "read_cohort", lambda request: (Corpus(), {}))
    corpus = librispeech.prepare_librispeech(request_in(tmp_path))
    main = corpus.protocols["main"]
    assert len(corpus.evaluation) == 2 + 9
    assert main.models.used() == {f"libri-7-20-{i:04}" for i in (0, 3, 4, 5, 6, 7)}
    assert main.tested() == {"libri-7-10-0000", "libri-7-10-0003"}


def test_a_damaged_or_missing_archive_leaves_nothing(upstream, tmp_path):
    archive = upstream / "31/train-clean-5.tar.gz"
    archive.write_bytes(archive.read_bytes()[:-9])
    with pytest.raises(InputError, match="has the checksum .*\nUnpack it"):
        librispeech.read_training(request_in(tmp_path))
    archive.unlink()
    with pytest.raises(InputError, match="could not be downloaded: .*404"):
        librispeech.read_training(request_in(tmp_path))
    assert not list((tmp_path / "corpora/LibriSpeech").iterdir())


def test_it_trains_as_an4_does_and_tests_across_chapters(corpora, tmp_path):
    def read(kind):
        config = Config.parse({"name": "x", "corpora": str(corpora), "corpus": {"kind": kind}})
        return read_corpus(config, tmp_path, Inputs(), False)

    an4, corpus = read("an4"), read("librispeech")
    assert (corpus.train, corpus.cohort, corpus.lexicons) == (an4.train, an4.cohort, an4.lexicons)
    trained, tested = (
        [u.speaker for name, u in part.items() if name.startswith("libri-")]
        for part in (corpus.train, corpus.evaluation)
    )
    assert (len(trained), len(set(trained)), len(tested), len(set(tested))) == (288, 28, 729, 40)
    assert set(trained).isdisjoint(tested)
    main = corpus.protocols["main"]
    enrolled = {name.rpartition("-")[0] for name in main.models.used()}
    assert enrolled.isdisjoint(name.rpartition("-")[0] for name in main.tested())
