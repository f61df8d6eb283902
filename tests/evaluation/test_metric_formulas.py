import math
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tdsv.evaluation import bootstrap, metrics

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
# Small whole numbers, so that ties are common.
scores = st.lists(st.integers(-6, 6), min_size=1, max_size=25).map(lambda x: np.array(x, float))


def every_operating_point(targets, nontargets):
    thresholds = [*sorted({*targets, *nontargets}), math.inf]
    return [(np.mean(nontargets >= t), np.mean(targets < t)) for t in thresholds]


@pytest.mark.parametrize(
    ("targets", "nontargets", "expected"),
    [
        ([3, 4], [1, 2], 0),
        ([1, 2], [3, 4], 1),
        ([2, 4, 5, 6], [0, 1, 1.5, 3], 1 / 4),
        ([1, 3], [0, 0, 0, 2], 1 / 4),  # FR jumps from 0 to 1/2 while FA stays at 1/4
        ([7, 7, 7], [7, 7], 1 / 2),
        ([1, 2], [0, 1], 1 / 4),  # the tie joins (1/2, 0) to (0, 1/2)
        ([-1000, 5, 6, 7], [-1000, 0, 1, 2], 1 / 4),
    ],
)
def test_eer_of_cases_worked_out_on_paper(targets, nontargets, expected):
    assert metrics.eer(np.array(targets), np.array(nontargets)) == pytest.approx(expected)


@pytest.mark.skipif(not shutil.which("compute-eer"), reason="Kaldi's compute-eer is not on PATH")
@pytest.mark.parametrize("distance", [0.5, 2, 4])
def test_eer_is_within_one_target_trial_of_kaldi(distance):
    rng = np.random.default_rng(1)
    targets, nontargets = rng.normal(distance, 1, 2000), rng.normal(0, 1, 9000)
    lines = [f"{s} target\n" for s in targets] + [f"{s} nontarget\n" for s in nontargets]
    kaldi = subprocess.run(
        ["compute-eer", "-"], input="".join(lines), text=True, capture_output=True, check=True
    )
    assert 100 * metrics.eer(targets, nontargets) == pytest.approx(float(kaldi.stdout), abs=0.06)


@quick
@given(scores, scores, st.lists(st.floats(1e-3, 1e6), min_size=13, max_size=13))
def test_an_increasing_map_changes_no_ranking_metric(targets, nontargets, steps):
    mapped = [np.cumsum(steps)[each.astype(int) + 6] for each in (targets, nontargets)]
    for metric in (metrics.eer, metrics.fr_at_fa, metrics.min_dcf, metrics.min_cllr):
        assert metric(*mapped) == pytest.approx(metric(targets, nontargets))


@quick
@given(scores, scores)
def test_eer_is_symmetric_in_the_two_classes(targets, nontargets):
    eer = metrics.eer(targets, nontargets)
    assert metrics.eer(-nontargets, -targets) == pytest.approx(eer)
    assert metrics.eer(nontargets, targets) == pytest.approx(1 - eer)


@quick
@given(scores, scores)
def test_minima_equal_a_search_over_every_threshold(targets, nontargets):
    points = every_operating_point(targets, nontargets)
    assert metrics.fr_at_fa(targets, nontargets, 0.2) == min(fr for fa, fr in points if fa <= 0.2)
    assert metrics.min_dcf(targets, nontargets) == pytest.approx(
        min(fr + 99 * fa for fa, fr in points)
    )


def test_exactly_one_percent_of_false_accepts_is_allowed():
    assert metrics.fr_at_fa(np.array([98.5, 98.0, 200, 300]), np.arange(100.0)) == 1 / 4


@quick
@given(scores, scores)
def test_cllr_and_actual_dcf_equal_their_formulas(targets, nontargets):
    literal = np.mean([math.log2(1 + math.exp(-s)) for s in targets]) / 2
    literal += np.mean([math.log2(1 + math.exp(s)) for s in nontargets]) / 2
    assert metrics.cllr(targets, nontargets) == pytest.approx(literal)
    assert metrics.actual_dcf(targets, nontargets) == pytest.approx(
        np.mean(targets < math.log(99)) + 99 * np.mean(nontargets >= math.log(99))
    )


@quick
@given(scores, scores)
def test_min_cllr_equals_pooling_violators_one_at_a_time(targets, nontargets):
    pools = []
    for score in sorted({*targets, *nontargets}):
        pools.append(np.array([np.mean(targets == score), np.mean(nontargets == score)]))
        while len(pools) > 1 and pools[-2][0] / sum(pools[-2]) > pools[-1][0] / sum(pools[-1]):
            pools.append(pools.pop() + pools.pop())
    literal = sum(-mass * math.log2(mass / sum(pool)) for pool in pools for mass in pool if mass)
    assert metrics.min_cllr(targets, nontargets) == pytest.approx(literal / 2)
    assert literal / 2 <= metrics.cllr(targets, nontargets) + 1e-12


def test_cllr_does_not_overflow():
    assert metrics.cllr(np.array([-1e4]), np.array([1e4])) == pytest.approx(1e4 / math.log(2))


@pytest.mark.parametrize(("takes", "tolerance"), [(3, 1e-6), (60, 0.002)])
def test_bootstrap_equals_repeating_the_trials_of_each_drawn_speaker(takes, tolerance):
    rng = np.random.default_rng(2)
    claimed, speaker, take = np.indices((12, 12, takes)).reshape(3, -1)
    target = (claimed == speaker) & (take > 0)  # take 0 stands for a wrong-text trial
    values = (rng.normal(size=len(take)) + target * rng.normal(2, 0.7, 12)[claimed]).round(3)
    draws = bootstrap.draw_speakers(12, seed=3, resamples=40)

    literal = []
    for counts in draws.T.astype(int):
        repeats = np.where(claimed == speaker, counts[claimed], counts[claimed] * counts[speaker])
        resample = [np.repeat(values[mask], repeats[mask]) for mask in (target, ~target)]
        literal.append((metrics.eer(*resample), metrics.fr_at_fa(*resample)))

    trials = [bootstrap.ScoredTrials(values[m], claimed[m], speaker[m]) for m in (target, ~target)]
    eers, frs = bootstrap.resampled_rates(*trials, draws)
    assert eers == pytest.approx(np.array(literal)[:, 0], abs=tolerance)
    assert frs == pytest.approx(np.array(literal)[:, 1], abs=10 * tolerance)
