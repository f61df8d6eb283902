"""Own alignments, Z-Norm, S-Norm and the literal posterior, against slow and literal versions."""

import itertools
import math
from dataclasses import replace
from statistics import fmean, pstdev

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from running import example
from tdsv.config.systems import MixtureSystem
from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.graphs import states_of
from tdsv.scoring.normalizations import NORMALIZATIONS, normalize
from tdsv.scoring.scorer import Attempt, Batch, Scorer
from tdsv.scoring.tnorm import nearest_weights
from tdsv.speaker.exponentials import compiled_exp_sums
from tdsv.speaker.likelihood import Panel, exp_sums
from tdsv.speaker.pooled import PooledA
from tdsv.speaker.storage import read_base

STAY = np.random.default_rng(2).uniform(0.3, 0.8, 120)
LEVELS = {"utterance": 999, "phone": 3, "state": 1}  # in states


def said(phones, seed):
    """One word between two pauses: its frames, and each one's state and place in the chain."""
    rng, chain = np.random.default_rng(seed), states_of([0, *phones, 0])
    places = np.repeat(range(len(chain)), rng.integers(1, 3, len(chain)))
    states = np.array(chain)[places]
    ids = 2 * states + np.where(np.diff(places, prepend=-1), 2, 1)
    features = rng.normal(size=(len(states), 4)).astype(np.float32)
    return Attempt(features, Alignment(ids, np.array([len(phones)])), ["a"]), chain, places


def acs(model, frame, state):
    book = state % len(model.means)
    densities = norm.logpdf(frame, model.means[book], np.sqrt(model.variances[book]))
    return logsumexp(densities.sum(1), b=model.weights[state])


def best_path(model, frames, chain):
    """Viterbi through the whole chain, whose pauses are optional: each frame's place."""
    paths = {0: (0, []), 3: (0, [])}
    for frame in frames:
        here = {
            place: (score + acs(model, frame, chain[place]), [*path, place])
            for place, (score, path) in paths.items()
        }
        paths = {}
        for place, (score, path) in here.items():
            for onward, chance in (place, STAY[chain[place]]), (place + 1, 1 - STAY[chain[place]]):
                if onward < len(chain):
                    way = score + math.log(chance), path
                    paths[onward] = max(way, paths.get(onward, way))
    return max(here[len(chain) - 1], here[len(chain) - 4])[1]


def unit_means(model, frames, chain, places, unit_of):
    """The mean acoustic score and the number of frames in each unit of speech."""
    found = {}
    for frame, place in zip(frames, places, strict=True):
        if chain[place] >= 3:
            found.setdefault(unit_of(place), []).append(acs(model, frame, chain[place]))
    return {unit: (fmean(scores), len(scores)) for unit, scores in found.items()}


def score(base, speakers, attempt, settings, cohort=(), impostors=(), **choices):
    method = NORMALIZATIONS.parse(settings, "")
    system = MixtureSystem(normalization=method, beam=1e9, **choices)
    scorer = Scorer(base, STAY[: len(base.weights)], system, Panel(cohort), range(len(cohort)))
    batch = Batch(scorer.with_impostors(impostors, speakers), [attempt], speakers)
    return normalize(batch, method)[0].sum(1)


@pytest.mark.parametrize("tied", [False, True])
def test_tnorm_with_each_models_own_alignment(random_mixtures, tied):
    attempt, chain, _ = said([5, 9, 5], 0)
    models = base, speaker, *cohort = [random_mixtures(tied=tied) for _ in range(6)]
    paths = [best_path(model, attempt.features, chain) for model in models]
    assert len(set(map(tuple, paths))) == len(models)
    for level, size in LEVELS.items():
        independent, own, *others = (
            unit_means(model, attempt.features, chain, path, lambda p, n=size: (p - 3) // n)
            for model, path in zip(models, paths, strict=True)
        )
        expected, speech = 0, sum(frames for _, frames in independent.values())
        for unit, (usual, frames) in independent.items():
            mine, *impostors = (each[unit][0] - usual for each in (own, *others))
            expected += frames / speech * (mine - fmean(impostors)) / pstdev(impostors)
        settings = {"kind": "tnorm", "unit": level}
        found = score(base, {"a": speaker}, attempt, settings, cohort, alignment="own")
        assert abs(expected) > 0.01 and found == pytest.approx([expected], abs=1e-4)


@pytest.mark.parametrize("share", [1, 0.5])
@pytest.mark.parametrize("level", LEVELS)
def test_znorm_and_snorm(random_mixtures, level, share):
    base, speaker, *cohort = (random_mixtures() for _ in range(10))
    attempt, chain, places = said([5, 9, 5, 7], 0)
    # Only two of the cohort's utterances hold the phone 7, which is too few.
    texts = [*[[9, 5, 5], [5, 9]] * 6, [5, 7, 9], [9, 7, 5]]
    impostors = [said(phones, seed) for seed, phones in enumerate(texts, 1)]

    def sc_p(attempt, chain, places, unit_of):
        own, usual = (
            unit_means(model, attempt.features, chain, places, unit_of) for model in (speaker, base)
        )
        return {unit: (own[unit][0] - mean, frames) for unit, (mean, frames) in usual.items()}

    size = LEVELS[level]
    by_kind = [sc_p(*each, lambda p, each=each: each[1][p] // size) for each in impostors]
    closeness = np.array([sc_p(*each, lambda _: 0)[0][0] for each in impostors])
    weights = nearest_weights(closeness, round(share * len(impostors)))
    units = sc_p(attempt, chain, places, lambda p: ((p - 3) // size, chain[p] // size))
    expected, speech = 0, sum(frames for _, frames in units.values())
    for (_, kind), (own, frames) in units.items():
        if all(kind in each for each in by_kind):
            others = np.array([each[kind][0] for each in by_kind])
            mean = np.average(others, weights=weights)
            deviation = np.average((others - mean) ** 2, weights=weights) ** 0.5
            expected += frames / speech * (own - mean) / deviation

    def found(kind, **settings):
        settings |= {"kind": kind, "unit": level}
        return score(base, {"a": speaker}, attempt, settings, cohort, [i[0] for i in impostors])

    assert abs(expected) > 0.01
    assert found("znorm", nearest_share=share) == pytest.approx([expected], abs=1e-4)
    both = (expected + found("tnorm", nearest=round(share * len(cohort)))) / 2
    assert found("snorm", nearest_share=share) == pytest.approx(both, abs=1e-4)


def test_the_literal_posteriors_of_all_speakers_add_up_to_one(random_mixtures):
    speakers = {name: random_mixtures(states=1) for name in "abc"}
    frames = said([5], 0)[0].features[:4]
    likelihoods = [math.prod(math.exp(acs(m, f, 0)) for f in frames) for m in speakers.values()]
    settings = {"kind": "posterior", "likelihood": "whole"}
    found = score(speakers["a"], speakers, Attempt(frames, None, "abc"), settings, silence="kept")
    assert np.exp(found) == pytest.approx(np.array(likelihoods) / sum(likelihoods), rel=1e-4)


def test_a_stored_method_a_takes_a_new_speaker_without_the_others_speech(random_mixtures, tmp_path):
    speech = {name: [said([5, 9], seed)[0].features] for seed, name in enumerate("abc")}
    *_, two, three = itertools.accumulate(
        speech, lambda a, name: a.register(name, speech[name]), initial=PooledA(random_mixtures(1))
    )
    two.write(tmp_path / "a.npz")
    manual = example("methods.md", "from tdsv.speaker.pooled")
    exec(manual, {"path": tmp_path / "a.npz", "features": speech["c"]})
    updated, _ = read_base(tmp_path / "a.npz")
    assert updated.weights == pytest.approx(three.model.weights)
    assert updated.weights != pytest.approx(two.model.weights)


@pytest.mark.parametrize("add_up", [exp_sums, compiled_exp_sums])
def test_a_panel_gives_the_log_density_of_near_and_far_models(random_mixtures, add_up):
    base, rng = random_mixtures(), np.random.default_rng(0)
    moves = (rng.normal(0, size, base.means.shape).astype("f4") for size in (0, 0.3, 3, 30))
    models = [replace(base, means=base.means + move) for move in moves]
    frames = rng.normal(size=(20_000, base.means.shape[-1])).astype("f4")
    states = rng.choice([3, 4, 7, 50], len(frames), p=[0.1, 0.001, 0.8, 0.099])
    found = Panel(models).loglikes(frames, states, add_up)
    for model, own in zip(models, found.T, strict=True):
        each = norm.logpdf(frames[:, None], model.means[states], model.variances[states] ** 0.5)
        expected = logsumexp(each.sum(2), b=model.weights[states], axis=1)
        np.testing.assert_allclose(own, expected, rtol=1e-5, atol=1e-4)
