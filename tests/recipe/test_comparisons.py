"""The examples of docs/comparing.md, and Z-Norm and S-Norm, through the recipe."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

from running import example, kaldi
from tdsv.config.derived import ScoreFusion
from tdsv.config.experiment import Config
from tdsv.config.systems import FusedSystem
from tdsv.errors import InputError
from tdsv.recipe.catalogue import Catalogue


def test_systems_from_elsewhere_are_reported_and_fused(copy):
    changes = yaml.safe_load(example("comparing.md", "systems:"))
    copy.config |= changes | {"define": changes["define"] | copy.config["define"]}
    ours = copy.scores("mllr-tnorm-state")
    theirs = copy.scores("mllr").query("label != 'wrong-text'")[["model", "utterance", "score"]]
    theirs[::-1].to_csv(copy.path / "their-scores.txt", sep=" ", header=False, index=False)
    speakers = dict(map(str.split, (copy.path / "own/eval/utt2spk").read_text().splitlines()))
    rng = np.random.default_rng(0)
    voices = {speaker: rng.normal(size=8) for speaker in sorted(set(speakers.values()))}
    vectors = {name: voices[speaker] + rng.normal(size=8) for name, speaker in speakers.items()}
    text = "".join(f"{name} [ {' '.join(map(str, v))} ]\n" for name, v in vectors.items())
    written = "ark,scp:xvector.ark,xvector.scp"
    kaldi("copy-vector", "ark:-", written, cwd=copy.path, stdin=text.encode())
    copy.run()

    expected = ours[["model", "utterance"]].merge(theirs, how="left").score
    assert copy.scores("theirs").score.equals(expected)
    is_scored = ours.status == "ok"
    halves = np.where(is_scored, (ours.score + expected) / 2, -1000)
    np.testing.assert_allclose(copy.scores("half-and-half").score, halves, atol=1e-5)
    unit = {name: v / np.linalg.norm(v) for name, v in vectors.items()}
    model, *enrolled = (copy.path / "own/enroll").read_text().splitlines()[0].split()
    mean, found = sum(map(unit.get, enrolled)), copy.scores("xvector").query("model == @model")
    cosines = [unit[name] @ mean / np.linalg.norm(mean) for name in found.utterance]
    np.testing.assert_allclose(found.score, cosines, atol=1e-5)
    assert min(json.loads((copy.exp / "scores/both.json").read_text())["weights"]) > 0
    assert list(copy.metrics().xs("speaker", level="condition").index) == changes["systems"]
    assert "xvector &" in (copy.exp / "report/error-rates.tex").read_text()

    # A blind set, with the weights of the labelled one, and members that are not reported.
    copy.config["define"]["both"]["development"] = "mine"
    copy.config |= {"name": "blind", "systems": ["both"]}
    (copy.path / "own/trials").write_text("".join(f"{m} {u}\n" for m, u, _ in theirs.to_numpy()))
    known = (f"{u} {s}\n" for u, s in speakers.items() if u not in set(theirs.utterance))
    (copy.path / "own/eval/utt2spk").write_text("".join(known))
    copy.run("score")
    blind, is_target = copy.scores("both").score, (ours.label[theirs.index] == "target").to_numpy()
    assert blind[is_target].mean() > 0 > blind[~is_target].mean()


def test_seeds_train_again_and_every_normalization_runs(copy):
    copy.config |= yaml.safe_load(example("methods.md", "systems: [mllr-tnorm-state, mllr-znorm"))
    before = copy.scores("mllr-tnorm-state").score
    seeds = yaml.safe_load(example("comparing.md", "seeds:"))["seeds"][:2]
    assert copy.run(seeds=seeds)["train_base"] == 1
    assert copy.scores("mllr-tnorm-state").score.equals(before)
    again = pd.read_csv(copy.exp / "seeds/1/scores/mllr-tnorm-state.tsv", sep="\t").score
    assert (again != before).mean() > 0.8 and again.corr(before, "spearman") > 0.8
    table = pd.read_csv(copy.exp / "seeds.tsv", sep="\t").query("other != other")
    rates = copy.metrics().eer
    assert list(table.seed_0) == [rates[row.system, row.condition] for row in table.itertuples()]
    assert rates.xs("speaker", level="condition").max() < 35
    assert "Chance in training" in (copy.exp / "report.html").read_text()


def fusion(name="mine", **declared):
    config = {"name": "x", "corpus": {"kind": "demo"}, "define": {name: declared}}
    return Catalogue(Config.parse(config)).systems([name])[name]


def test_a_fusion_is_of_streams_where_it_can_be_and_otherwise_of_scores():
    assert isinstance(fusion(fusion=["mllr", "mllr-tnorm-state"]), FusedSystem)
    assert isinstance(fusion(fusion=["mllr", "mllr-tnorm-state"], weights="learnt"), ScoreFusion)
    assert list(fusion(fusion=["default", "tied-pooled-a"]).fusion) == ["default", "tied-pooled-a"]
    with pytest.raises(InputError, match="one of `weights` for each system"):
        fusion(fusion=["mllr", "gmm"], weights=[1])
    with pytest.raises(InputError, match="must use MLLR or MAP"):
        fusion("default", fusion=["mllr", "gmm"])
