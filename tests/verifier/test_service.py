import io
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import pytest
import soundfile
from serving import pairs, serving, started

from running import ROOT
from tdsv import Store


@pytest.fixture(scope="module")
def service(bundle, speech, tmp_path_factory):
    store = tmp_path_factory.mktemp("served")
    with serving(["--model", bundle, "--store", store], [speech.genuine[0]], key="") as running:
        running.store = Store(store)
        yield running


@pytest.fixture
def http(service, speech):
    service.http.put("v1/speakers/ann?overwrite=true", files=pairs(speech.enrolment))
    service.http.post("v1/speakers/ann/unlock").raise_for_status()
    return service.http


def draw(http):
    return http.post("v1/challenges", json={"name": "ann"})


def answer(http, challenge, recording, **fields):
    audio = Path(recording[1]).read_bytes()
    return http.post(f"v1/challenges/{challenge}", files={"audio": audio}, data=fields)


def outcome(response):
    return response.status_code, response.json().get("code")


def test_no_key_no_entry(service, http):
    described = httpx.get(f"{service.address}openapi.json", trust_env=False).json()["paths"]
    routes = [(method, path) for path in described for method in described[path]]
    routes.remove(("get", "/healthz"))
    assert len(routes) > 10 and len(service.key) >= 32
    with httpx.Client(base_url=service.address, trust_env=False) as stranger:
        for method, path in routes:
            for headers in {}, {"Authorization": "Bearer"}, {"Authorization": "Bearer wrong"}:
                refused = stranger.request(method, path.format(name="ann", id=1), headers=headers)
                assert outcome(refused) == (401, "unauthorized")
        assert stranger.get("healthz").status_code == 200


def test_other_sites_cannot_call_it_even_with_the_key(http):
    for headers in {"Origin": "https://shop.example"}, {"Sec-Fetch-Site": "same-site"}:
        for method in "GET", "OPTIONS":
            refused = http.request(method, "v1/speakers", headers=headers)
            assert outcome(refused) == (403, "cross_origin")
            assert "access-control-allow-origin" not in refused.headers


def test_a_speaker_from_enrolment_to_deletion(http, speech):
    path, first, rest = "v1/speakers/a%2F%3Cb%3E", speech.enrolment[:4], speech.enrolment[4:]
    known = http.put(path, files=pairs(first)).json()
    assert (
        known["name"] == "a/<b>" and [take["speech_s"] > 0.5 for take in known["heard"]] == [1] * 4
    )
    assert outcome(http.put(path, files=pairs(first))) == (409, "already_enrolled")
    assert http.post(f"{path}/recordings", files=pairs(rest)).json()["recordings"] == 6
    assert http.post(f"{path}/undo").json()["recordings"] == 4
    assert [row["name"] for row in http.get("v1/speakers").json()] == ["a/<b>", "ann"]
    assert [outcome(http.delete(path)) for _ in "12"] == [(200, None), (404, "unknown_speaker")]
    events = http.get("v1/audit", params={"name": "a/<b>"}).json()
    assert [event["event"] for event in events] == ["enroll", "add", "undo", "delete"]


def test_a_used_expired_or_other_persons_challenge_is_refused(service, http, speech):
    used = draw(http).json()["id"]
    decision = answer(http, used, speech.genuine).json()
    assert decision["accepted"] and decision["score"] == pytest.approx(speech.score, abs=1e-4)
    refused = [answer(http, used, speech.genuine)]
    refused += [answer(http, draw(http).json()["id"], speech.genuine, name="bob")]
    refused += [answer(http, service.store.ledger.draw("ann", "1", 1e-3).id, speech.genuine)]
    assert list(map(outcome, refused)) == [(410, "bad_challenge")] * 3


def test_of_twenty_answers_at_once_one_is_judged(service, http, speech):
    drawn = draw(http).json()["id"]
    with ThreadPoolExecutor(20) as pool:
        statuses = pool.map(lambda _: answer(http, drawn, speech.genuine).status_code, range(20))
    assert sorted(statuses) == [200] + [410] * 19
    assert [e.event for e in service.store.audit() if e.challenge == drawn].count("decision") == 1


def test_bad_requests_get_json_with_a_code(http, speech):
    soundfile.write(long := io.BytesIO(), np.zeros(8000 * 31), 8000, format="FLAC")
    path = f"v1/challenges/{draw(http).json()['id']}"
    endless = (b" " * 10**6 for _ in range(21))
    wrong = [("yes no maybe apple zebra", speech.enrolment[0][1]), *speech.enrolment[1:]]
    refused = http.put("v1/speakers/bob", files=pairs(wrong))
    assert [bool(take["problem"]) for take in refused.json()["heard"]] == [True] + [False] * 5
    for response, expected in (
        (refused, (422, "enrollment_refused")),
        (http.post(path, files={"audio": long.getvalue()}), (422, "bad_audio")),
        (http.post(path, files={"audio": b"/etc/hostname"}), (422, "bad_audio")),
        (http.post(path, data={"audio": speech.genuine[1]}), (422, "bad_input")),
        (http.post(path, files={"audio": bytes(21 * 10**6)}), (413, "too_large")),
        (http.post("v1/challenges", content=endless), (413, "too_large")),
        (http.post("v1/challenges", json={"name": ""}), (422, "bad_input")),
        (http.put("v1/speakers/bob", files=pairs(wrong)[:3]), (422, "bad_input")),
        (http.get("v1/nothing"), (404, "not_found")),
    ):
        assert outcome(response) == expected and response.json()["error"]


def test_stalled_uploads_block_nobody(service, http, speech):
    head = f"POST /v1/challenges HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {service.key}\r\n"
    stalled = [socket.create_connection(("127.0.0.1", http.base_url.port)) for _ in range(100)]
    for connection in stalled:
        connection.sendall(f"{head}Content-Length: 99\r\n\r\n{{".encode())
    assert answer(http, draw(http).json()["id"], speech.genuine).json()["accepted"]
    for connection in stalled:
        connection.close()


def test_a_kill_under_load_loses_no_enrolment_and_no_lockout(ann):
    acknowledged, enough, numbers = [], threading.Event(), count()

    def enroll(http):
        with suppress(httpx.TransportError):
            while True:
                name = f"p{next(numbers)}"
                http.put(f"v1/speakers/{name}", files=pairs(ann.enrolment)).raise_for_status()
                acknowledged.append(name)
                if len(acknowledged) >= 5:
                    enough.set()

    with ThreadPoolExecutor(4) as pool, serving(ann.options, ["1"]) as first:
        assert [draw(first.http).status_code for _ in range(6)] == [200] * 5 + [429]
        lengthened = "UPDATE failures SET count = 12"  # so that it outlasts a slow restart
        ann.verifier.store.ledger._connection().execute(lengthened)
        clients = [pool.submit(enroll, first.http) for _ in range(4)]
        assert enough.wait(120)
        first.process.kill()
        assert [client.result() for client in clients] == [None] * 4
        assert first.process.stdout.read() == ""  # its workers have ended too
    with serving(ann.options, ["1"]) as second:
        locked = draw(second.http)
        assert outcome(locked) == (429, "locked_out") and int(locked.headers["Retry-After"]) > 0
        assert set(acknowledged) <= {row["name"] for row in second.http.get("v1/speakers").json()}
    assert all(ann.verifier.verify(name, *ann.genuine) for name in acknowledged)


@pytest.mark.skipif(not (ROOT / ".conda/built-from").exists(), reason="./run.sh has not run")
def test_run_sh_builds_a_bundle_once_and_serves_it(copy):
    corpus = copy.config["corpus"] | {"enroll": None, "trials": None}  # so nothing is trained again
    for options in ["--config", f"corpus={json.dumps(corpus)}", "shards=1", "augmentation=[]"], []:
        command = [ROOT / "run.sh", "serve", *options, "--port", "0", "--store", "people"]
        with started(command, key="secret", cwd=copy.path) as service:
            assert service.http.get("v1/speakers").json() == []
        assert (copy.path / "people").is_dir()
        assert (copy.path / "exp/verifier/verifier/bundle.json").exists()
