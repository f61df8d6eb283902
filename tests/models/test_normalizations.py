"""Each normalization, through the batched scorer, against a slow and literal version."""

import itertools
import math
from dataclasses import replace
from statistics import fmean, pstdev

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from tdsv.config.systems import MixtureSystem, Normalization
from tdsv.errors import InputError
from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.graphs import states_of
from tdsv.scoring.calibration import (
    FLOOR,
    MIN_THRESHOLD,
    Calibration,
    fit_ratio,
    fit_tail,
)
from tdsv.scoring.normalizations import NORMALIZATIONS, normalization, normalize
from tdsv.scoring.registry import Registry
from tdsv.scoring.scorer import Attempt, Batch, Scorer
from tdsv.scoring.tnorm import nearest_weights
from tdsv.scoring.words import Tolerance
from tdsv.speaker.likelihood import Panel
from tdsv.speaker.phone_loop import phone_loop

# A pause, a word of two phones, a pause, and the first phone again; some one-frame states.
SEGMENTS = list(
    zip(states_of([0, 5, 9, 0, 5]), [2, 1, 3, 1, 4, 2, 3, 1, 1, 1, 1, 2, 2, 5, 1], strict=True)
)
STATES = [state for state, count in SEGMENTS for _ in range(count)]
IDS = [2 * state + (1 if i else 2) for state, count in SEGMENTS for i in range(count)]
ALIGNMENT = Alignment(np.array(IDS), np.array([2, 1]))
FEATURES = np.random.default_rng(1).normal(size=(len(STATES), 4)).astype(np.float32)
SPEECH = [t for t, state in enumerate(STATES) if state >= 3]
TNORM = {"kind": "tnorm", "models_per_speaker": None, "nearest": None}


def acs(model, t, state=None):
    state = (STATES[t] if state is None else state) % len(model.weights)
    densities = norm.logpdf(FEATURES[t], model.means[state], np.sqrt(model.variances[state]))
    return logsumexp(densities.sum(1), b=model.weights[state])


def units(level):
    """The frames of each occurrence of a state or a phone, or of all speech."""
    owner = [k for k, (_, count) in enumerate(SEGMENTS) for _ in range(count)]
    size = {"state": 1, "phone": 3, "utterance": 99}[level]
    return [list(group) for _, group in itertools.groupby(SPEECH, lambda t: owner[t] // size)]


def system(**settings):
    return MixtureSystem(normalization=Normalization(kind="none"), **settings)


def score(base, speakers, method, silence="removed", alignment="shared", **parts):
    settings = system(alignment=alignment, silence=silence, beam=40)
    scorer = Scorer(base, np.full(len(base.weights), 0.6), settings, **parts)
    attempt = Attempt(FEATURES, ALIGNMENT if len(base.weights) > 1 else None, list(speakers))
    return normalize(Batch(scorer, [attempt], speakers), NORMALIZATIONS.parse(method, "test"))[
        0
    ].sum(1)


@pytest.mark.parametrize(("silence", "frames"), [("kept", range(len(STATES))), ("removed", SPEECH)])
def test_sc1_and_sc2(random_mixtures, silence, frames):
    base, speaker = random_mixtures(), random_mixtures()
    raw, independent = (fmean(acs(model, t) for t in frames) for model in (speaker, base))
    for subtract, expected in (True, raw - independent), (False, raw):
        found = score(base, {"a": speaker}, {"kind": "none", "subtract_base": subtract}, silence)
        assert found == pytest.approx([expected], abs=1e-5)


@pytest.mark.parametrize("level", ["utterance", "phone", "state"])
@pytest.mark.parametrize("per_speaker", [None, 1])
def test_tnorm(random_mixtures, level, per_speaker):
    base, speaker, *cohort = (random_mixtures() for _ in range(8))
    used = cohort[::2] if per_speaker else cohort
    expected = 0
    for frames in units(level):
        own, *impostors = (
            fmean(acs(m, t) - acs(base, t) for t in frames) for m in (speaker, *used)
        )
        expected += len(frames) / len(SPEECH) * (own - fmean(impostors)) / pstdev(impostors)
    settings = TNORM | {"unit": level, "models_per_speaker": per_speaker}
    found = score(base, {"a": speaker}, settings, cohort=Panel(cohort), cohort_speakers="xxyyzz")
    assert found == pytest.approx([expected], abs=1e-4)


@pytest.mark.parametrize("alignment", ["shared", "own"])
@pytest.mark.parametrize("copies", [1, 4])
def test_a_cohort_without_spread_gives_no_evidence(random_mixtures, alignment, copies):
    cohort = {"cohort": Panel([random_mixtures()] * copies), "cohort_speakers": "wxyz"[:copies]}
    settings = TNORM | {"unit": "state"}
    assert score(
        random_mixtures(), {"a": random_mixtures()}, settings, alignment=alignment, **cohort
    ) == [0]


def test_the_adaptive_cohort_takes_the_highest_and_has_no_jump():
    closeness = np.random.default_rng(0).permutation(90).astype(float)
    weights = nearest_weights(closeness, 30)
    assert (weights[closeness >= 70] == 1).all() and (weights[closeness < 49] == 0).all()
    assert weights.sum() == pytest.approx(30, abs=1)
    swapped = np.where(closeness == 60, 59, np.where(closeness == 59, 60, closeness))
    assert np.abs(nearest_weights(swapped, 30) - weights).max() < 0.06


@pytest.mark.parametrize("states", [1, 120])
@pytest.mark.parametrize("highest", [1, 2, None])
@pytest.mark.parametrize("include_claimed", [True, False])
@pytest.mark.parametrize("method", ["log-of-sum", "sum-of-logs"])
def test_posterior(random_mixtures, states, highest, include_claimed, method):
    speakers, frames = {name: random_mixtures(states) for name in "abcd"}, range(len(STATES))

    def any_text(model):
        if states == 1:
            return fmean(acs(model, t) for t in frames)
        densities = norm.logpdf(FEATURES[:, None, None], model.means, np.sqrt(model.variances))
        return phone_loop(logsumexp(densities.sum(3), 2, model.weights), np.full(120, 0.6)) / len(
            STATES
        )

    registered, expected = {name: any_text(model) for name, model in speakers.items()}, []
    for claimed, model in speakers.items():
        terms = [p for name, p in registered.items() if include_claimed or name != claimed]
        terms = sorted(terms, reverse=True)[:highest]
        total = math.log(sum(map(math.exp, terms))) if method == "log-of-sum" else fmean(terms)
        expected.append(fmean(acs(model, t) for t in frames) - total)
    settings = {
        "kind": "posterior",
        "highest": highest,
        "include_claimed": include_claimed,
        "combine": method,
        "likelihood": "per-frame",
    }
    assert score(random_mixtures(states), speakers, settings, "kept") == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize(("silence", "frames"), [("kept", range(len(STATES))), ("removed", SPEECH)])
def test_pooled_normalization(random_mixtures, silence, frames):
    speaker, pooled = random_mixtures(), random_mixtures(states=1)
    settings, models = {"kind": "pooled-b", "gaussians": 3}, {("pooled-b", 3): pooled}
    found = score(random_mixtures(), {"a": speaker}, settings, silence, pooled=models)
    assert found == pytest.approx(
        [fmean(acs(speaker, t) - acs(pooled, t) for t in frames)], abs=1e-5
    )


@pytest.mark.parametrize(
    "claims",
    [
        ["a", "b", "c", "d"] * 3,
        ["abc", "cab", "ab", "bc", "ac", "d"] * 4,
        ["abcd"] * 9 + ["db", "a"],
    ],
    ids=["sparse", "nearly dense", "dense and sparse"],
)
def test_any_pattern_of_claims_gives_the_scores_of_all_claims(random_mixtures, claims):
    base = random_mixtures()
    speakers = {name: replace(base, means=random_mixtures().means) for name in "abcd"}
    scorer = Scorer(base, np.full(120, 0.6), system())
    settings = Normalization(kind="none", subtract_base=True)
    attempts = [Attempt(FEATURES + k / 10, ALIGNMENT, names) for k, names in enumerate(claims)]
    everyone = [replace(attempt, claims="abcd") for attempt in attempts]
    found, dense = (normalize(Batch(scorer, a, speakers), settings) for a in (attempts, everyone))
    for names, scores, of_all in zip(claims, found, dense, strict=True):
        assert scores == pytest.approx(of_all[["abcd".index(name) for name in names]], abs=1e-5)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda batch, _: np.zeros(2), "must yield once for each attempt"),
        (lambda batch, _: iter([np.zeros(2)] * 2), "must yield once for each attempt"),
        (lambda batch, _: iter([1.0]), r"shape \(\) for 2 claims"),
        (lambda batch, _: iter([np.zeros(3)]), r"shape \(3,\) for 2 claims"),
        (lambda batch, _: iter([np.zeros((2, 5))]), r"shape \(2, 5\) for 2 claims"),
        (lambda batch, _: iter([np.array([0, np.nan])]), "NaN or infinity for the model b"),
        (lambda batch, _: iter(batch.cohort), 'mine. reads .* must say needs="cohort"'),
        (lambda batch, _: iter(batch.registered), 'must say needs="registered"'),
    ],
)
def test_a_slip_in_a_new_normalization_is_named(random_mixtures, function, message):
    registry = Registry()
    registry.declare("mine")(function)
    scorer = Scorer(random_mixtures(), np.full(120, 0.6), system(), Panel([random_mixtures()]))
    with pytest.raises(InputError, match=message):
        registry.apply(
            Batch(scorer, [Attempt(FEATURES, ALIGNMENT, "ab")], {}), Normalization(kind="mine")
        )


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"kind": "tnorm"}, "declared twice"),
        ({"kind": "mine", "needs": "cohorts"}, "`needs` is one of"),
        ({"kind": "mine", "floor": 0.5}, "declare floor as a JSON Schema"),
        ({"kind": "mine", "floor": {"type": "number"}}, "with a default"),
    ],
)
def test_a_slip_in_a_declaration_is_named(declared, message):
    with pytest.raises(InputError, match=message):
        normalization(**declared)


def test_calibration_finds_the_ratio_of_two_gaussians_and_a_threshold_for_any_rate():
    is_true = np.arange(60_000) < 10_000
    scores = np.random.default_rng(0).normal(np.where(is_true, 3, 0))[:, None]
    ratio = fit_ratio(scores, np.full(len(scores), 2.0), is_true)
    assert ratio(np.array([[0], [1.5], [3]]), 2.0) == pytest.approx(
        [-4.5, 0, 4.5], abs=0.3
    )  # ridge
    assert 0 < ratio(np.array([[3]]), 0.2) < 2 < ratio(np.array([[3]]), 60.0) < 5

    tail = fit_tail([ratio(scores[~is_true], 2.0)])
    calibration = Calibration([1], None, ratio, Tolerance(), 0, *tail)
    assert calibration.threshold(1) == pytest.approx(3 * norm.isf(0.01) - 4.5, abs=0.2)
    assert calibration.threshold(1e-4) > calibration.threshold(0.01) > calibration.threshold(1)
    assert calibration.threshold(99.9) == MIN_THRESHOLD > FLOOR


def test_a_cohort_that_is_told_apart_perfectly_gives_finite_ratios():
    is_true = np.arange(100) < 20
    scores = np.where(is_true, 5.0, -5.0)[:, None]
    ratios = fit_ratio(scores, np.linspace(1, 3, 100), is_true)(scores, 2.0)
    assert (np.sign(ratios) == np.sign(scores[:, 0])).all() and np.abs(ratios).max() < 10
