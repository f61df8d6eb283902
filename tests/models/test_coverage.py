"""Calibration across channels, on made-up trials whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from tdsv.scoring.calibration import FLOOR
from tdsv.scoring.cohort_trials import Trials
from tdsv.scoring.coverage import Sides
from tdsv.scoring.fitting import fit_calibration
from tdsv.scoring.quality import PROBLEMS

COUNT, BASS = 8000, 0
CLIPPING = [when_low for when_low, _ in PROBLEMS].index("clipping")


def trials(seed, enrolment_line, attempt_line, inflation=0.0, measure=BASS, size=6):
    """A line lowers one measure. Sharing it raises the scores, and differing lowers them."""
    rng = np.random.default_rng(seed)
    is_target, qualities = np.arange(COUNT) % 8 == 0, rng.normal(size=(2, COUNT, len(PROBLEMS)))
    qualities[:, :, measure] -= size * np.array([[enrolment_line], [attempt_line]])
    shift = 3 * is_target + inflation
    scores = rng.normal(size=(COUNT, 3)) + np.c_[shift, shift / 2, 0 * shift]
    flags = False, not enrolment_line, enrolment_line == attempt_line
    return Trials(
        scores * [1, 100, 1],
        is_target,
        *(np.full(COUNT, flag) for flag in flags),
        np.full(COUNT, 12.0),
        rng.uniform(1, 4, COUNT),
        *qualities,
        rng.normal(size=10),
        np.zeros((10, 2)),
    )


@pytest.fixture(scope="module")
def calibration():
    return fit_calibration([trials(0, 0, 0), trials(1, 1, 1, 1.0), trials(2, 0, 1, -0.5)])


def judge(calibration, tried):
    """The share of targets and of impostors that pass, and the assessment."""
    found = calibration.assess(tried.scores @ calibration.weights, Sides(*tried[5:9]))
    margins = found.margin - found.discount
    passes = calibration.speaker(margins[:, None], tried.attempt_s) >= calibration.threshold(1)
    passes &= ~found.is_outside
    return passes[tried.is_target].mean(), passes[~tried.is_target].mean(), found


def test_streams_are_weighted_by_their_worth_whatever_their_scale(calibration):
    strong, weak, useless = calibration.weights * np.array([1, 100, 1])
    assert weak / strong == pytest.approx(0.5, abs=0.1) and abs(useless / strong) < 0.05


@pytest.mark.parametrize("condition", [(0, 0), (1, 1, 1.0), (0, 1, -0.5)])
def test_one_threshold_holds_on_a_shared_line_and_across_two(calibration, condition):
    targets, impostors, _ = judge(calibration, trials(3, *condition))
    assert 0.001 < impostors < 0.018 and targets > 0.6


def test_doubt_of_the_audio_takes_evidence_away_but_makes_none_against(calibration):
    found = judge(calibration, trials(4, 1, 1, measure=CLIPPING, size=7))[2]
    assert found.discount.max() > 0.3
    assert (np.sign(found.margin - found.discount) == np.sign(found.margin)).all()


def test_no_voice_makes_up_for_wrong_words(calibration):
    assert calibration.combine(np.array([5.0, -3.0]), np.full(2, 20.0)).tolist() == [5, -3]
    assert calibration.combine(np.array([50.0]), np.array([-8.0])) == FLOOR


def test_the_words_decide_alike_whatever_the_threshold_for_the_voice(calibration):
    for shift in -2, 0, 4:
        moved = replace(calibration, thresholds=[t + shift for t in calibration.thresholds])
        scores = moved.combine(np.full(2, 50.0), np.array([0.4, 0.6]))
        assert (scores >= moved.threshold(1)).tolist() == [False, True]


@pytest.mark.parametrize("size", [4, 8, 16])
def test_a_shared_channel_of_an_unseen_kind_does_not_let_impostors_in(calibration, size):
    tried = trials(4, 1, 1, inflation=size / 5, measure=CLIPPING, size=size)
    _, impostors, found = judge(calibration, tried)
    assert impostors < 0.02 and found.is_outside.all() == (size == 16)


def test_an_unseen_difference_that_leaves_the_scores_alone_does_not_lower_the_bar(calibration):
    tried = trials(5, 0, 1, measure=CLIPPING, size=16)
    assert judge(calibration, tried)[1] < 0.012
    problem = calibration.coverage.problem(tried.enrolment_quality[0], tried.attempt_quality[0])
    assert problem == "the attempt has clipping"
