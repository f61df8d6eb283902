import numpy as np
import pytest

from tdsv import Verifier
from tdsv.data.prepared import read_cases
from tdsv.evaluation.metrics import eer
from tdsv.kaldi.aligner import ALIGN_OPTIONS, align
from tdsv.kaldi.graphs import compile_graph
from tdsv.kaldi.kalpy_binding import Model


def test_an4_meets_its_targets(an4):
    rates = an4.metrics()
    speaker = rates.xs("speaker", level="condition")
    assert (speaker[["targets", "nontargets"]] == [876, 55188]).all(axis=None)
    for level in "phone", "state":
        assert speaker.eer[f"mllr-tnorm-{level}"] < min(9.0, speaker.eer["mllr"])
    default = speaker.loc["default"]
    assert default.eer <= min(4.7, 0.6 * speaker.eer["mllr-tnorm-state"])
    assert default.cllr - default.min_cllr <= 0.08 and 0.05 <= default.fa <= 1
    # An utterance of a word or two says too little of a voice, once the microphone is ignored.
    scores = an4.scores("default")
    phrases = scores[scores["prompt"].str.split().str.len() >= 4]
    targets, impostors = (phrases[phrases.label == k].score for k in ("target", "nontarget"))
    assert eer(targets.to_numpy(), impostors.to_numpy()) <= 0.025
    assert rates.eer["default", "text"] <= 2


def test_verify_gives_the_recipes_scores_on_an4(an4, tmp_path):
    verifier, said = Verifier(an4.exp / "verifier", tmp_path), an4.recordings()
    trials = (
        an4.scores("default")
        .query("model in ['fash-a', 'mwhw-b']")
        .groupby("label")
        .sample(10, random_state=0)
    )
    for model in trials["model"].unique():
        verifier.enroll(model, an4.enrolments()[model])
    for trial in trials.itertuples():
        decision = verifier.verify(trial.model, trial.prompt, said[trial.utterance][1])
        assert decision.score == pytest.approx(trial.score, abs=1e-4)
        assert decision.accepted == trial.accepted


def test_pruning_of_own_alignments_hardly_moves_the_scores(an4):
    define = {
        "pruned": {"extends": "mllr-tnorm-state", "alignment": "own"},
        "exact": {"extends": "pruned", "beam": 1e9},
    }
    an4.run("score", define=define, systems=["pruned", "exact"])
    tables = [an4.scores(name).query("label != 'wrong-text'") for name in define]
    pruned, exact = (
        eer(*(t[t.label == k].score.to_numpy() for k in ("target", "nontarget"))) for t in tables
    )
    assert abs(pruned - exact) < 0.001  # a tenth of a point
    assert np.corrcoef([table["score"] for table in tables])[0, 1] > 0.995


def test_the_aligners_beam_hardly_ever_loses_the_best_path(an4):
    archive = an4.test_features()
    model = Model((an4.model("hmm40") / "final.mdl").read_bytes())
    exact_options = ALIGN_OPTIONS | {"beams": [1000.0], "log_sum_exp_prune": -1.0}
    same = []
    for case in read_cases(an4.data / "main-test/cases.json"):
        if case.key in archive:
            graph, features = compile_graph(case.transcript), archive[case.key]
            exact, _ = model.align(graph.fst, features, exact_options, None)
            same.append(align(model, graph, features)[0].transition_ids == exact)
    assert len(same) > 400 and np.concatenate(same).mean() > 0.998
