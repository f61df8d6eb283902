from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import logsumexp
from scipy.stats import norm
from whole_mllr import mllr

from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.lpc import lpc_cepstra
from tdsv.speaker.baum_welch import aligned_statistics, expectation, maximization
from tdsv.speaker.lattice import build_lattice, forward_backward
from tdsv.speaker.likelihood import Panel, all_state_loglikes
from tdsv.speaker.map import map_means, map_weights
from tdsv.speaker.mixtures import Mixtures, accumulate
from tdsv.speaker.mllr import regression_tree
from tdsv.speaker.phone_loop import phone_loop
from tdsv.speaker.pooled import PASSES_A, PooledA, pooled_b
from tdsv.speaker.tied import tie

EVERYTHING = ["weights", "means", "variances"]


def frames(count, seed=1, shift=0.0):
    return np.random.default_rng(seed).normal(shift, 1.5, (count, 4)).astype(np.float32)


def literal_terms(model, frame, state):
    k = model.codebook(state)
    densities = norm.logpdf(frame, model.means[k], np.sqrt(model.variances[k])).sum(1)
    return np.log(model.weights[state]) + densities


def exact_statistics(model, counts):
    """As if each Gaussian had seen `counts` frames exactly at its mean."""
    rows = np.concatenate(
        [np.ones_like(model.means[..., :1]), model.means, model.means**2], axis=-1
    )
    return rows * np.reshape(counts, (-1, 1, 1))


@pytest.mark.parametrize("tied", [False, True])
def test_loglikes_follow_the_formula(random_mixtures, tied):
    models, x = [random_mixtures(tied=tied) for _ in range(3)], frames(40)
    states = np.random.default_rng(0).integers(0, 6, 40)
    expected = [
        [logsumexp(literal_terms(m, f, s)) for m in models] for f, s in zip(x, states, strict=True)
    ]
    np.testing.assert_allclose(Panel(models).loglikes(x, states), expected, atol=1e-4)
    table = all_state_loglikes(models[0], x)
    np.testing.assert_allclose(table[np.arange(40), states], np.array(expected)[:, 0], atol=1e-4)


def test_shared_variances_hold_across_blocks_and_far_from_the_means(random_mixtures):
    base, rng = random_mixtures(), np.random.default_rng(0)
    shifts = rng.normal(size=(200, *base.means.shape)).astype(np.float32)
    models = [Mixtures(base.weights, base.means + shift, base.variances) for shift in shifts]
    states = np.r_[np.full(600, 7), rng.integers(0, 120, 300)]  # one common, and many rare
    x = frames(900) * rng.choice(np.float32([1, 30]), (900, 1), p=[0.9, 0.1])
    expected = [all_state_loglikes(model, x)[np.arange(900), states] for model in models[::40]]
    np.testing.assert_allclose(Panel(models).loglikes(x, states).T[::40], expected, rtol=1e-4)


@pytest.mark.parametrize("classes", [1, 2, 5, 32])
def test_the_tree_has_as_many_classes_as_asked_and_keeps_silence_apart(random_mixtures, classes):
    tree = regression_tree(random_mixtures(), classes)
    leaves = [tree.members[leaf] for leaf in tree.leaves]
    assert len(leaves) == classes
    assert sorted(np.concatenate(leaves)) == list(range(360))
    assert classes == 1 or all((leaf < 9).all() or (leaf >= 9).all() for leaf in leaves)


def test_mllr_recovers_a_transform_and_backs_off_to_the_parent_when_data_is_short(random_mixtures):
    base = random_mixtures()
    tree, true = regression_tree(base, 2), base.means * 1.3 + 0.5
    true[:3] = base.means[:3] - 2
    plenty = exact_statistics(replace(base, means=true), 20)
    np.testing.assert_allclose(mllr(base, plenty, tree, 100, 0).means, true, atol=1e-3)

    little_silence = exact_statistics(
        replace(base, means=true), np.where(np.arange(120) < 3, 1, 20)
    )
    adapted = mllr(base, little_silence, tree, 100, 0).means
    one_class = mllr(base, little_silence, regression_tree(base, 1), 100, 0).means
    np.testing.assert_allclose(adapted[3:], true[3:], atol=1e-3)
    np.testing.assert_allclose(adapted[:3], one_class[:3], atol=1e-5)
    np.testing.assert_array_equal(mllr(base, plenty / 1000, tree, 100, 0).means, base.means)


def test_a_prior_keeps_mllr_between_the_base_and_the_data(random_mixtures):
    base = random_mixtures()
    statistics = exact_statistics(replace(base, means=base.means + 1), 1)
    tree = regression_tree(base, 1)
    shifts = [
        (mllr(base, statistics, tree, 0, prior).means - base.means).mean()
        for prior in (0, 360, 1e9)
    ]
    assert shifts == pytest.approx([1, 0.5, 0], abs=0.05)


def test_map_follows_the_formula(random_mixtures):
    base, x = random_mixtures(states=1), frames(30)
    terms = np.array([literal_terms(base, frame, 0) for frame in x])
    posteriors = np.exp(terms - logsumexp(terms, 1, keepdims=True))
    counts, statistics = posteriors.sum(0), accumulate(base, x, np.zeros(30, int))
    means = (posteriors.T @ x + 8 * base.means[0]) / (counts[:, None] + 8)
    np.testing.assert_allclose(map_means(base, statistics, 8).means[0], means, atol=1e-4)
    np.testing.assert_allclose(
        map_weights(base, statistics, 8).weights[0], (counts + 8 * base.weights[0]) / 38, atol=1e-5
    )


def test_baum_welch_never_lowers_the_likelihood_and_leaves_unvisited_states_alone(trained):
    model, utterances, loglikes = trained.base, trained.utterances[:2], []
    for _ in range(6):
        statistics, loglike = expectation(model, utterances, trained.self_loops)
        model = maximization(model, statistics, trained.base, EVERYTHING)
        loglikes.append(loglike)
    assert (np.diff(loglikes) > -0.05).all() and loglikes[-1] > loglikes[0] + 1000
    assert statistics[..., 0].sum() == pytest.approx(sum(len(f) for f, _ in utterances), rel=1e-3)
    unvisited = aligned_statistics(model, utterances)[..., 0].sum(1) == 0
    assert unvisited.any()
    for name in EVERYTHING:
        np.testing.assert_array_equal(
            getattr(model, name)[unvisited], getattr(trained.base, name)[unvisited]
        )
        assert np.isfinite(getattr(model, name)).all()


def test_forward_backward_sums_over_every_path():
    # One phone, between optional pauses, in 8 frames.
    alignment = Alignment(np.array([8, 7, 7, 10, 9, 12, 11, 11]), np.array([1]))
    rng = np.random.default_rng(0)
    stay, table = rng.uniform(0.3, 0.8, 120), rng.normal(size=(8, 120))

    def paths(chain, t):
        """Log-likelihoods of all ways through `chain` from frame t on."""
        here = table[t, chain[0]]
        if t == 7:
            return [here] * (len(chain) == 1)
        staying = [np.log(stay[chain[0]]) + p for p in paths(chain, t + 1)]
        leaving = (
            [np.log1p(-stay[chain[0]]) + p for p in paths(chain[1:], t + 1)] if chain[1:] else []
        )
        return [here + p for p in staying + leaving]

    chains = [3, 4, 5], [0, 1, 2, 3, 4, 5], [3, 4, 5, 0, 1, 2]
    lattice = build_lattice(alignment, stay)
    occupancy, total = forward_backward(lattice, table[lattice.frames, lattice.states])
    assert total == pytest.approx(logsumexp([p for chain in chains for p in paths(chain, 0)]))
    np.testing.assert_allclose(np.bincount(lattice.frames, occupancy), 1)


def test_the_phone_loop_takes_any_phones_but_each_of_them_whole():
    table = np.full((7, 120), -50, np.float32)
    table[np.arange(7), [30, 31, 31, 32, 6, 7, 8]] = -1
    table[2, 90] = 10  # better, but no path can afford to pass through it
    assert phone_loop(table, np.full(120, 0.5)) == -7


def test_tied_states_share_gaussians_and_learn_their_own_weights(random_mixtures):
    codebook = random_mixtures(states=1)
    codebook.means[0] = [[-9] * 4, [0] * 4, [9] * 4]
    model = tie(
        codebook, np.r_[frames(200, shift=-9), frames(200, shift=9)], np.repeat([4, 7], 200), 120
    )
    assert model.means is codebook.means
    assert model.weights[4, 0] > 0.95 and model.weights[7, 2] > 0.95
    np.testing.assert_allclose(model.weights[5], codebook.weights[0], atol=1e-6)


def test_pooled_a_averages_reestimated_weights_and_updates_as_if_built_afresh(random_mixtures):
    initial = random_mixtures(states=1, gaussians=8)
    speech = {name: frames(80, seed, seed / 3 - 0.5) for seed, name in enumerate("abcd")}

    def literal_weights(x):
        model = initial
        for _ in range(PASSES_A):
            terms = np.array([literal_terms(model, frame, 0) for frame in x])
            shares = np.exp(terms - logsumexp(terms, 1, keepdims=True)).mean(0)
            model = replace(model, weights=0.99 * shares + 0.01 * model.weights)
        return model.weights

    pooled = PooledA(initial)
    for name in "abc":
        pooled = pooled.register(name, [speech[name]])
    updated = pooled.remove("b").register("d", [speech["d"]]).model
    afresh = np.mean([literal_weights(speech[name]) for name in "acd"], axis=0)
    np.testing.assert_allclose(updated.weights, afresh, atol=1e-5)
    assert updated.means is initial.means and updated.variances is initial.variances


def test_pooled_b_of_one_gaussian_is_the_mean_and_variance_of_all_speech(random_mixtures):
    speech = [frames(100, 1, -1), frames(300, 2, 2)]
    model = pooled_b(random_mixtures(states=1, gaussians=1), speech)
    np.testing.assert_allclose(model.means[0, 0], np.concatenate(speech).mean(0), rtol=1e-4)
    np.testing.assert_allclose(model.variances[0, 0], np.concatenate(speech).var(0), rtol=1e-4)


def test_lpc_cepstra_of_an_all_pole_signal_are_the_sums_of_its_poles_powers():
    poles = np.array([0.9, 0.8]) * np.exp(1j * np.array([0.5, 1.9]))
    poles = np.r_[poles, poles.conj()]
    signal = lfilter([1], np.poly(poles).real, np.random.default_rng(0).normal(size=80_000))
    expected = [(poles**n).sum().real / n for n in range(1, 17)]
    np.testing.assert_allclose(lpc_cepstra(signal, 16, 4096, 1024).mean(0), expected, atol=0.015)
