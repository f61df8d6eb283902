"""Faults of the recording that must do no harm, and channels on which the verifier must refuse."""

import numpy as np
import pytest
import soundfile

from tdsv.data.filters import filtered


def faults(samples, rate):
    time_s, click = np.arange(len(samples)) / rate, np.zeros(len(samples))
    click[200:216] = np.tile([0.9, -0.9], 8)
    hum = samples.std() * 10 ** (-10 / 20) * 2**0.5
    return {
        "50 Hz": samples + hum * np.sin(2 * np.pi * 50 * time_s),
        "60 Hz": samples + hum * np.sin(2 * np.pi * 60 * time_s + 1),
        "settling": samples + 0.3 * np.exp(-time_s / 0.5),
        "click": samples / 10 + click,
    }


def muffled(path):
    samples, rate = soundfile.read(path)
    return filtered(samples, rate, lambda hertz: hertz < 1700), rate


def test_hum_an_offset_or_a_click_leaves_the_score_as_it_was(ann):
    text, (samples, rate) = ann.genuine[0], soundfile.read(ann.genuine[1])
    for name, spoilt in faults(samples, rate).items():
        decision = ann.verifier.verify("ann", text, (spoilt, rate))
        assert decision and decision.score == pytest.approx(ann.score, rel=0.2), name


def test_the_terms_account_for_the_voices_score(ann):
    decision = ann.verifier.verify("ann", *ann.genuine)
    terms = {term.label: term.contribution for term in decision.terms}
    assert list(terms) == ["mixtures", "embedding", "pitch", "conditions", "unfamiliar"]
    assert sum(terms.values()) == pytest.approx(decision.speaker_score, abs=1e-4)
    assert decision.problem is None


def test_on_a_channel_that_calibration_never_saw_nobody_passes_and_the_problem_is_named(ann):
    ann.verifier.enroll("dull", [(text, muffled(path)) for text, path in ann.enrolment])
    for text, path in ann.genuine, ann.impostor:
        decision = ann.verifier.verify("dull", text, muffled(path))
        assert (decision.reason, decision.score) == ("audio", -10)
        assert decision.problem.startswith("the enrolment and the attempt have")
