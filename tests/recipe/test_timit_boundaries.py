from pathlib import Path

import numpy as np
import pytest

from running import prepare
from tdsv.config.acoustic import Mfcc
from tdsv.corpora.timit import read_phones
from tdsv.data.audio import load
from tdsv.data.inputs import Inputs
from tdsv.data.lexicon import CMU_PHONES
from tdsv.data.prepared import read_cases, read_recordings
from tdsv.kaldi import kalpy_binding
from tdsv.kaldi.aligner import align
from tdsv.kaldi.graphs import compile_graph
from tdsv.kaldi.sound import Sound
from tdsv.kaldi.training import train_hmm


@pytest.mark.parametrize("rate", [8000, 16000])
def test_models_trained_on_timit_find_its_phone_boundaries(corpora, tmp_path, monkeypatch, rate):
    """With -s, this prints the share that docs/results.md gives."""
    monkeypatch.chdir(tmp_path)
    corpus = {"kind": "kaldi", "train": {"kind": "timit", "path": str(corpora / "timit-sample")}}
    summary = prepare({"corpus": corpus, "sample_rate": rate}, tmp_path)
    assert summary.sets["train"]["utterances"] == 128
    recordings = read_recordings(tmp_path / "train/audio.json")
    cases = read_cases(tmp_path / "train/cases.json")
    audio = [recordings[case.utterance].audio for case in cases]
    features = [Sound(load(a, rate), rate, kalpy_binding).features(Mfcc()) for a in audio]
    utterances = [(frames, case.transcript) for frames, case in zip(features, cases, strict=True)]
    model = kalpy_binding.Model(train_hmm(kalpy_binding, utterances, len(CMU_PHONES), 4, 2))

    errors_s = []
    for source, (frames, transcript) in zip(audio, utterances, strict=True):
        alignment, _ = align(model, compile_graph(transcript), frames)
        marked = [
            s for s in read_phones(Path(source.source).with_suffix(".PHN"), Inputs()) if s.phone
        ]
        starts = alignment.segment_starts[alignment.segment_states >= 3][::3]
        # A boundary lies midway between the centres of two 25 ms frames.
        errors_s += list(starts * 0.01 + 0.0075 - [segment.start_s for segment in marked])
    share = (np.abs(errors_s) <= 0.02).mean()
    print(f"{share:.1%} of {len(errors_s)} phone starts within 20 ms at {rate} Hz")
    assert share > 0.65
