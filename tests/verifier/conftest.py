import shutil
from types import SimpleNamespace

import pytest

from tdsv import Verifier


@pytest.fixture(scope="session")
def bundle(small, tmp_path_factory):
    """Moved away from its experiment, to a path that Kaldi would misread."""
    return shutil.copytree(small.exp / "verifier", tmp_path_factory.mktemp("moved") / "a b,c|d:1")


@pytest.fixture(scope="session")
def speech(small):
    """A speaker's enrolment, another recording of hers and its score, and one of an impostor."""
    scores, said = small.scores("default"), small.recordings()
    best = scores.query("label == 'target'").nlargest(1, "score").iloc[0]
    worst = scores.query("label == 'nontarget' and model == @best.model").nsmallest(
        1, "speaker_score"
    )
    return SimpleNamespace(
        enrolment=small.enrolments()[best.model],
        genuine=said[best.utterance],
        impostor=said[worst["utterance"].item()],
        score=best.score,
    )


@pytest.fixture
def ann(speech, bundle, tmp_path):
    """That speech, and a verifier with her enrolled."""
    verifier = Verifier(bundle, tmp_path / "store")
    verifier.enroll("ann", speech.enrolment)
    options = ["--model", bundle, "--store", tmp_path / "store"]
    return SimpleNamespace(verifier=verifier, options=options, **vars(speech))
