import shutil
from types import SimpleNamespace

import pytest

from tdsv import Verifier


@pytest.fixture(scope="session")
def bundle(small, tmp_path_factory):
    """Moved away from its experiment, to a path that Kaldi would misread."""
    return shutil.copytree(small.exp / "verifier", tmp_path_factory.mktemp("moved") / "a b,c|d:1")


@pytest.fixture
def ann(small, bundle, tmp_path):
    """A verifier with one speaker enrolled, a recording of hers, and one of an impostor."""
    scores, said = small.scores("default"), small.recordings()
    best = scores.query("label == 'target'").nlargest(1, "score").iloc[0]
    worst = scores.query("label == 'nontarget' and model == @best.model").nsmallest(
        1, "speaker_score"
    )
    verifier, enrolment = Verifier(bundle, tmp_path / "store"), small.enrolments()[best.model]
    verifier.enroll("ann", enrolment)
    return SimpleNamespace(
        verifier=verifier,
        options=["--model", bundle, "--store", tmp_path / "store"],
        enrolment=enrolment,
        genuine=said[best.utterance],
        impostor=said[worst["utterance"].item()],
        score=best.score,
    )
