import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from tdsv.data.prepared import read_cases
from tdsv.kaldi.aligner import align
from tdsv.kaldi.archives import Archive, write_archive
from tdsv.kaldi.graphs import compile_graph
from tdsv.kaldi.kalpy_binding import Model
from tdsv.speaker.mixtures import Mixtures
from tdsv.speaker.storage import read_base


@pytest.fixture
def trained(small, tmp_path, monkeypatch):
    """Trained HMMs and one speaker's speech, as objects and as files for Kaldi's programs."""
    plan, system = small.system("mllr")
    monkeypatch.chdir(small.path)
    files, hmm = plan.files, system["aligner"]
    base, self_loops = read_base(files.base(hmm))
    archive = Archive([files.features(hmm["features"], "cohort", s) for s in plan.shards("cohort")])
    cases = read_cases(files.data / "cohort")[:12]
    features = {case.key: archive[case.key] for case in cases}
    for path in files.kaldi_model(hmm), files.kaldi_model(hmm).with_name("tree"):
        shutil.copy(path, tmp_path)
    shutil.copytree(files.data / "lang", tmp_path / "lang")
    monkeypatch.chdir(tmp_path)

    model = Model((tmp_path / "final.mdl").read_bytes())
    alignments = {
        c.key: align(model, compile_graph(c.transcript), features[c.key])[0] for c in cases
    }
    write_archive(tmp_path / "feats.ark", features.items())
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
