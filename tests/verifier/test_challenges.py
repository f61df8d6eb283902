import json
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from running import tdsv
from tdsv import errors
from tdsv.verifier import api, ledger


@pytest.fixture
def verifier(ann, monkeypatch):
    """Its prompt is always one that has a recording."""
    monkeypatch.setattr(api, "verification_prompt", lambda: ann.genuine[0])
    return ann.verifier


@pytest.fixture
def wait(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(ledger, "time", type("Clock", (), {"time": lambda: now[0]}))
    return lambda seconds: now.append(now.pop() + seconds)


def test_a_challenge_is_answered_once_in_time_and_by_its_owner(verifier, ann, wait):
    def refused(challenge, message, name=None):
        with pytest.raises(errors.BadChallenge, match=message):
            verifier.answer(challenge.id, ann.genuine[1], name=name)

    replaced, drawn = verifier.challenge("ann"), verifier.challenge("ann")
    refused(replaced, "replaced")
    with pytest.raises(errors.BadAudio):
        verifier.answer(drawn.id, b"not audio")
    assert verifier.answer(drawn.id, ann.genuine[1], name="ann")
    refused(drawn, "used")
    refused(verifier.challenge("ann"), "another person's", name="bob")
    late = verifier.challenge("ann")
    wait(121)
    refused(late, "expired")


def test_failures_and_redraws_lead_to_a_lockout_that_doubles(verifier, ann, wait):
    def locked_for():
        with pytest.raises(errors.LockedOut) as caught:
            verifier.challenge("ann")
        return caught.value.retry_after_s

    for _ in range(4):
        verifier.challenge("ann")
    assert not verifier.answer(verifier.challenge("ann").id, ann.impostor[1])
    for seconds in 60, 120, 240:
        assert locked_for() == seconds
        wait(seconds)
        last = verifier.challenge("ann")
    assert verifier.answer(last.id, ann.genuine[1])
    for _ in range(5):  # a match forgave all
        verifier.challenge("ann")
    assert locked_for() == 60
    verifier.store.unlock("ann")
    assert verifier.challenge("ann")


def test_processes_at_once_draw_exactly_the_free_attempts(tmp_path):
    shared = ledger.Ledger(tmp_path / "state.sqlite")
    with ProcessPoolExecutor(4, get_context("spawn")) as pool:
        draws = [pool.submit(shared.draw, "ann", "1", 60) for _ in range(40)]
    outcomes = [type(draw.exception()) for draw in draws]
    assert (outcomes.count(type(None)), outcomes.count(errors.LockedOut)) == (5, 35)


def test_the_audit_log_tells_what_happened(verifier, ann):
    drawn = verifier.challenge("ann")
    decision = verifier.answer(drawn.id, ann.genuine[1])
    verifier.verify("ann", *ann.impostor)
    verifier.store.delete("ann")
    events = verifier.store.audit("ann")
    assert [e.event for e in events] == ["enroll", "challenge", "decision", "decision", "delete"]
    expected = drawn.id, decision.bundle, decision.score, "match"
    assert (events[2].challenge, events[2].bundle, events[2].score, events[2].reason) == expected
    assert events[3].reason == "voice" and verifier.store.audit(last=1) == events[-1:]


def test_the_command_line_has_challenges_too(ann):
    drawn = json.loads(tdsv("challenge", *ann.options, "ann", "--json").stdout)
    answer = "answer", *ann.options, "ann", drawn["id"], ann.impostor[1]
    assert [tdsv(*answer).returncode for _ in "12"] == [1, 2]
    assert tdsv("unlock", *ann.options[2:], "ann").returncode == 0
    last = json.loads(tdsv("audit", *ann.options[2:], "--last", 2, "--json").stdout)
    assert [(e["event"], e["challenge"]) for e in last] == [
        ("decision", drawn["id"]),
        ("unlock", None),
    ]
