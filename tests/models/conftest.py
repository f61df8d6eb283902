import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from tdsv.config.acoustic import Mfcc
from tdsv.data.audio import load
from tdsv.data.prepared import read_cases, read_recordings
from tdsv.kaldi import kalpy_binding
from tdsv.kaldi.aligner import align
from tdsv.kaldi.archives import write_archive
from tdsv.kaldi.graphs import compile_graph
from tdsv.kaldi.kalpy_binding import Model
from tdsv.kaldi.sound import Sound
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.storage import read_base


@pytest.fixture
def trained(small, tmp_path, monkeypatch):
    """Trained HMMs and one speaker's speech, as objects and as files for Kaldi's programs."""
    base, self_loops = read_base(small.model("hmm6") / "base.npz")
    recordings = read_recordings(small.data / "cohort/audio.json")
    cases = read_cases(small.data / "cohort/cases.json")[:12]
    sounds = {c.key: Sound(load(recordings[c.key].audio, 8000), 8000, kalpy_binding) for c in cases}
    features = {key: sound.features(Mfcc()) for key, sound in sounds.items()}
    for name in "final.mdl", "tree":
        shutil.copy(small.model("hmm6") / name, tmp_path)
    shutil.copytree(small.data / "lang", tmp_path / "lang")
    monkeypatch.chdir(tmp_path)

    model = Model((tmp_path / "final.mdl").read_bytes())
    alignments = {
        c.key: align(model, compile_graph(c.transcript), features[c.key])[0] for c in cases
    }
    write_archive(tmp_path / "feats.ark", features.items(), tmp_path / "feats.scp")
    write_archive(tmp_path / "ali.ark", ((k, a.transition_ids) for k, a in alignments.items()))
    utterances = [(features[key], alignments[key]) for key in features]
    return SimpleNamespace(base=base, self_loops=self_loops, cases=cases, utterances=utterances)


@pytest.fixture
def random_mixtures():
    rng = np.random.default_rng(0)

    def make(states=120, gaussians=3, dimensions=4, tied=False):
        shape = (1 if tied else states, gaussians, dimensions)
        arrays = (
            rng.dirichlet(np.ones(gaussians), states),
            rng.normal(size=shape),
            rng.uniform(0.5, 2, shape),
        )
        return Mixtures(*(array.astype(np.float32) for array in arrays))

    return make
