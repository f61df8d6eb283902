"""The Python against Kaldi's own programs."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from whole_mllr import mllr

from running import kaldi
from tdsv.config.acoustic import Mfcc
from tdsv.kaldi import kalpy_binding
from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.archives import Archive
from tdsv.kaldi.sound import Sound
from tdsv.kaldi.topology import Parameters, model_text
from tdsv.scoring.evidence import cell_loglikes, own_cells
from tdsv.speaker.baum_welch import aligned_statistics
from tdsv.speaker.likelihood import Panel, all_state_loglikes
from tdsv.speaker.mllr import regression_tree
from tdsv.stages.force_align import force_align

ALIGN = ("gmm-align-compiled", "--acoustic-scale=0.1", "--self-loop-scale=0.1", "--beam=40")


def read(name, integers=False):
    return Archive([Path(f"{name}.ark")], integers=integers)


def output(name):
    return f"ark,scp:{name}.ark,{name}.scp"


def adapt(trained, classes=2):
    statistics = aligned_statistics(trained.base, trained.utterances[:6])
    return mllr(trained.base, statistics, regression_tree(trained.base, classes), 100, 0)


def save(model, trained, name):
    parameters = Parameters(model.weights, model.means, model.variances, trained.self_loops)
    Path(name).write_bytes(model_text(parameters))


def compile_graphs(trained):
    numbers = dict(map(str.split, Path("lang/words.txt").read_text().splitlines()))
    rows = (
        " ".join([case.key, *(numbers[w.spelling] for token in case.transcript for w in token[0])])
        for case in trained.cases
    )
    Path("text").write_text("\n".join(rows) + "\n")
    kaldi("compile-train-graphs", "tree", "final.mdl", "lang/L.fst", "ark:text", "ark:graphs")


def test_frame_loglikes_are_those_of_gmm_compute_likes(trained):
    adapted = adapt(trained)
    save(adapted, trained, "adapted.mdl")
    features, alignment = trained.utterances[-1]
    together = Panel([trained.base, adapted]).loglikes(features, alignment.states)
    for column, (name, model) in enumerate({"final": trained.base, "adapted": adapted}.items()):
        kaldi("gmm-compute-likes", f"{name}.mdl", "ark:feats.ark", output("likes"))
        expected = read("likes")[trained.cases[-1].key]
        np.testing.assert_allclose(all_state_loglikes(model, features), expected, rtol=1e-4)
        on_path = expected[np.arange(len(features)), alignment.states]
        np.testing.assert_allclose(together[:, column], on_path, atol=2e-3)


def test_mllr_means_are_those_of_gmm_est_regtree_mllr(trained):
    kaldi("ali-to-post", "ark:ali.ark", "ark:post")
    Path("occs").write_text(f"[ {'1000 ' * 120}]\n")
    kaldi(
        "gmm-make-regtree",
        "--sil-phones=1",
        "--max-leaves=2",
        "--state-occs=occs",
        "final.mdl",
        "regtree",
    )
    Path("spk2utt").write_text(
        " ".join(["speaker", *(case.key for case in trained.cases[:6])]) + "\n"
    )
    arguments = "final.mdl", "scp:feats.scp", "ark:post", "regtree", "ark,t:-"
    text = kaldi(
        "gmm-est-regtree-mllr", "--mllr-min-count=100", "--spk2utt=ark:spk2utt", *arguments
    )
    matrices = [np.array(m.split(), float) for m in re.findall(r"\[([^\]]*)\]", text.decode())]
    transforms = [m.reshape(39, 40) for m in matrices if len(m) == 39 * 40]

    speech = trained.base.weights > 0
    speech[:3] = False
    means, deviations = trained.base.means[speech], np.sqrt(trained.base.variances[speech])
    ours = adapt(trained).means[speech]
    errors = [
        np.abs((means @ w[:, :-1].T + w[:, -1] - ours) / deviations).max() for w in transforms
    ]
    assert min(errors) < 0.02 < np.abs((ours - means) / deviations).mean()


def test_our_graphs_align_as_those_of_compile_train_graphs(trained):
    compile_graphs(trained)
    kaldi(*ALIGN, "final.mdl", "ark:graphs", "ark:feats.ark", output("stock"))
    stock = read("stock", integers=True)
    same = [
        stock[c.key] == a.transition_ids
        for c, (_, a) in zip(trained.cases, trained.utterances, strict=True)
    ]
    assert np.concatenate(same).mean() > 0.999


def test_the_recipe_aligns_from_its_table_as_gmm_align_compiled_does(small, trained):
    compile_graphs(trained)
    kaldi(*ALIGN, "final.mdl", "ark:graphs", "ark:feats.ark", output("stock"))
    force_align(
        cases=small.data / "cohort/cases.json",
        features=Path("feats.ark"),
        model=Path("final.mdl"),
        arrays=small.model("hmm6") / "base.npz",
        pykaldi=[],
        transition_ids=Path("ours.ark"),
        scp=Path("ours.scp"),
        word_lengths=Path("words.ark"),
        skipped=Path("skipped"),
        set_name="cohort",
        beam=None,
    )
    ours, stock = read("ours", integers=True), read("stock", integers=True)
    assert np.concatenate([ours[key] == stock[key] for key in stock]).mean() > 0.999


def test_own_alignment_scores_are_those_of_gmm_align_compiled_on_the_adapted_model(trained):
    adapted = adapt(trained)
    save(adapted, trained, "adapted.mdl")
    compile_graphs(trained)
    kaldi(*ALIGN, "adapted.mdl", "ark:graphs", "ark:feats.ark", output("stock"))
    cells = own_cells(trained.utterances, trained.base, trained.self_loops, np.inf)
    compared = moved = 0
    for case, (features, shared), own, loglikes in zip(
        trained.cases,
        trained.utterances,
        cells,
        cell_loglikes(Panel([adapted]), cells),
        strict=True,
    ):
        stock = Alignment(read("stock", integers=True)[case.key], shared.word_lengths)
        if np.array_equal(stock.speech_states, shared.speech_states):  # the same pronunciations
            evidence = own.evidence(loglikes)
            expected = Panel([adapted]).loglikes(features, stock.states).mean()
            assert evidence.loglikes.sum() / len(features) == pytest.approx(expected, abs=1e-3)
            assert evidence.frames[0, :-1].tolist() == stock.speech_frames.tolist()
            compared, moved = compared + 1, moved + (stock.states != shared.states).any()
    assert compared >= 6 and moved >= 3


def test_features_are_those_of_kaldis_programs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples = np.random.default_rng(0).normal(0, 0.1, 8000) * np.linspace(0.2, 1, 8000)
    soundfile.write("a.wav", samples, 8000)
    Path("wav.scp").write_text("a a.wav\n")
    options = "--sample-frequency=8000", "--window-type=hamming", "--use-energy=false", "--dither=0"
    kaldi("compute-mfcc-feats", *options, "scp:wav.scp", "ark:raw")
    kaldi("compute-cmvn-stats", "ark:raw", "ark:cmvn")
    kaldi("apply-cmvn", "ark:cmvn", "ark:raw", "ark:normalized")
    kaldi("add-deltas", "ark:normalized", output("feats"))
    audio = soundfile.read("a.wav", dtype="float32")[0]
    ours = Sound(audio, 8000, kalpy_binding).features(Mfcc())
    assert ours.shape == (98, 39)
    np.testing.assert_allclose(ours, read("feats")["a"], atol=0.05)  # ours are dithered
