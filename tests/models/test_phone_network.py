"""The network that helps the aligner, on made-up speech whose states are known."""

import numpy as np
import pytest

from tdsv.scoring.phone_network import CONTEXT, PhoneNetwork, _gradients, train_network

STATES, CEPSTRA, STAY = 12, 4, 10
MEANS = np.random.default_rng(0).normal(size=(STATES, CEPSTRA)) * [100, 10, 1, 1]


def utterance(seed, states=STATES):
    """So noisy that one frame alone says little."""
    rng = np.random.default_rng(seed)
    path = rng.integers(states, size=30).repeat(STAY)
    noise = rng.normal(size=(len(path), CEPSTRA)) * [100, 10, 1, 1]
    return (MEANS[path] + noise).astype(np.float32), path


@pytest.fixture(scope="module")
def network():
    return train_network([utterance(seed, STATES - 1) for seed in range(200)], STATES, seed=0)


def test_it_hears_more_than_any_model_of_single_frames_can(network):
    spoken = [utterance(1000 + k, STATES - 1) for k in range(9)]
    cepstra, states = map(np.concatenate, zip(*spoken, strict=True))
    nearest = (((cepstra[:, None] - MEANS) / [100, 10, 1, 1]) ** 2).sum(2).argmin(1)
    heard = network.loglikes(cepstra).argmax(1)
    assert (heard == states).mean() > (nearest == states).mean() + 0.1
    assert (heard == STATES - 1).mean() < 0.01  # training lacks that state


def test_a_stored_network_hears_the_same_even_in_one_frame(network, tmp_path):
    network.write(tmp_path / "network.npz")
    frame = utterance(0)[0][:1]
    stored = PhoneNetwork.read(tmp_path / "network.npz").loglikes(frame)
    assert stored.shape == (1, STATES) and np.array_equal(stored, network.loglikes(frame))


def test_the_gradients_are_those_of_the_cross_entropy():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) / 3 for shape in [(len(CONTEXT) + 1, 5), (6, 5), (6, 3)]]
    windows, states = rng.normal(size=(8, len(CONTEXT), 1)), rng.integers(3, size=8)

    def loss(layers):
        values = windows[..., 0]
        for layer in layers:
            sums = values @ layer[:-1] + layer[-1]
            values = np.maximum(sums, 0)
        return (np.log(np.exp(sums).sum(1)) - sums[np.arange(8), states]).sum()

    steps = [1e-7 * rng.normal(size=layer.shape) for layer in layers]
    gradients = _gradients(layers, windows, states)
    expected = sum((gradient * step).sum() for gradient, step in zip(gradients, steps, strict=True))
    moved = [layer + step for layer, step in zip(layers, steps, strict=True)]
    assert loss(moved) - loss(layers) == pytest.approx(expected, rel=1e-3)
