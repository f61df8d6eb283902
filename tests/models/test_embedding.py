import numpy as np
import pytest
import soundfile
from onnx import TensorProto, helper

from running import kaldi
from tdsv.config.embedding import Embedding
from tdsv.errors import InputError
from tdsv.kaldi import kalpy_binding
from tdsv.kaldi.archives import Archive
from tdsv.kaldi.features import log_bands, mfcc_options
from tdsv.kaldi.sound import Excerpt, Sound
from tdsv.stages import convert_resemblyzer as conversion
from tdsv.streams.backend import Backend, Examples, fit_backend, read_arrays, write_arrays
from tdsv.streams.embedding import EmbeddingStream
from tdsv.streams.network import WESPEAKER, Network, network_input, unit_length, windows_of


def peak_network(bands):
    """As WeSpeaker names its input and output; its embedding is each band's peak."""
    node = helper.make_node("ReduceMax", ["feats"], ["embs"], axes=[1], keepdims=0)
    ends = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in {"feats": ["B", "T", bands], "embs": ["B", bands]}.items()
    )
    graph, version = helper.make_graph([node], "peak", *ends), helper.make_opsetid("", 17)
    return helper.make_model(graph, opset_imports=[version], ir_version=8).SerializeToString()


def test_the_converted_network_is_pytorchs_lstm():
    rng, size = np.random.default_rng(0), conversion.SIZE
    shapes = {"linear.weight": (size, size), "linear.bias": (size,)}
    for k in range(3):
        shapes |= {f"lstm.weight_ih_l{k}": (4 * size, size if k else 40)}
        shapes |= {f"lstm.weight_hh_l{k}": (4 * size, size)}
        shapes |= {f"lstm.bias_{side}_l{k}": (4 * size,) for side in ("ih", "hh")}
    weights = {name: rng.normal(0, 0.1, shape).astype(np.float32) for name, shape in shapes.items()}
    frames = rows = rng.normal(size=(20, 40)).astype(np.float32)
    means = []
    for k in range(3):
        hidden, cell, outputs = np.zeros(size), np.zeros(size), []
        for row in rows:
            gates = sum(
                weights[f"lstm.weight_{side}_l{k}"] @ x + weights[f"lstm.bias_{side}_l{k}"]
                for side, x in (("ih", row), ("hh", hidden))
            ).reshape(4, size)
            enter, keep, _, leave = 1 / (1 + np.exp(-gates))
            cell = keep * cell + enter * np.tanh(gates[2])
            outputs.append(hidden := leave * np.tanh(cell))
        rows = outputs
        means.append(np.mean(outputs, axis=0))
    wanted = unit_length(np.maximum(weights["linear.weight"] @ hidden + weights["linear.bias"], 0))
    wanted = unit_length(np.r_[wanted, means[0], 0.45 * means[1]])
    network = Network(Embedding(window_frames=20), conversion._model(weights).SerializeToString())
    np.testing.assert_allclose(network.embed([frames])[0], wanted, atol=1e-4)


def test_wespeakers_input_is_kaldis_filter_bank(tmp_path):
    samples = np.random.default_rng(0).integers(-3000, 3000, 16000).astype(np.int16)
    soundfile.write(tmp_path / "a.wav", samples, 16000)
    options = "--num-mel-bins=80", "--dither=0", "--window-type=hamming"
    kaldi(
        "compute-fbank-feats",
        *options,
        "scp:-",
        "ark,scp:a.ark,a.scp",
        cwd=tmp_path,
        stdin=b"a a.wav\n",
    )
    ours = log_bands(kalpy_binding, samples.astype(np.float32), mfcc_options(WESPEAKER, 16000), 1.0)
    np.testing.assert_allclose(ours, Archive([tmp_path / "a.ark"])["a"], atol=1e-3)


def test_a_users_network_runs_on_its_own_bands_and_a_misfit_is_named():
    samples = np.random.default_rng(0).normal(0, 0.1, 20000).astype(np.float32)
    sound, excerpt = Sound(samples, 8000, kalpy_binding), Excerpt(None, samples, samples)
    fitting = Embedding(network="mine.onnx", bands="kaldi-fbank")
    frames = network_input(fitting, sound, excerpt)
    alone, among_others = (Network(fitting, peak_network(80)).embed([frames] * n) for n in (1, 20))
    assert alone.shape == (1, 80)
    np.testing.assert_allclose(among_others, alone.repeat(20, 0), atol=1e-6)
    with pytest.raises(InputError, match="(?s)mine.onnx refuses its input.*`bands`"):
        Network(fitting, peak_network(40)).embed([frames])
    with pytest.raises(InputError, match="mine.onnx is no usable ONNX file"):
        Network(fitting, b"PK nonsense")


@pytest.mark.parametrize("count", [7, 160, 161, 500])
def test_windows_cover_every_frame_and_end_on_the_last(count):
    windows = windows_of(np.arange(count), 160)
    assert {len(window) for window in windows} == {160} and windows[-1][-1] == count - 1
    assert set(np.concatenate(windows)) == set(range(count))


def test_the_backend_plays_down_what_varies_within_a_speaker():
    rng, speakers = np.random.default_rng(0), np.arange(400) // 10
    voices = rng.normal(size=(40, 16))[speakers]
    vectors = unit_length(8 + voices + rng.normal(size=(400, 16)) * np.r_[6, [0.3] * 15])
    backend = fit_backend(Examples(vectors[:300], speakers[:300], speakers[:300]))

    def alike(points):
        return (points[300:-1:2] * points[301::2]).sum(1).mean()

    assert alike(backend.project(vectors)) > alike(unit_length(vectors - backend.mean)) + 0.3


def test_a_backend_fitted_without_a_speaker_knows_nothing_of_her(tmp_path):
    rng, speakers = np.random.default_rng(0), (np.arange(60) // 10).astype(str)
    vectors, backends = unit_length(rng.normal(size=(60, 8))), []
    for hers in vectors[:10], -vectors[:10]:
        examples = Examples(np.r_[hers, vectors[10:]], speakers, speakers)
        write_arrays(tmp_path / "examples.npz", examples)
        network = Network(Embedding(), peak_network(40))
        stream = EmbeddingStream(network, fit_backend(examples), tmp_path / "examples.npz")
        stream.fitted_without({"0"}).save(tmp_path)
        backends.append(read_arrays(tmp_path / "backend.npz", Backend))
    np.testing.assert_equal(*backends)
