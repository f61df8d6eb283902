"""Logins through `tdsv serve`. The baseline is the Python API, in one process for each core."""

import json
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import tdsv
from benchmarks.speech import eval_table
from benchmarks.timing import CORES, Row
from tdsv.data.prepared import read_models
from tdsv.verifier import api

CROWD, REQUESTS, ROUNDS, STORE = 10_000, 5000, 5, Path("crowd")
CLIENTS = 2 * CORES
# The prompt is fixed, so that a recording can answer it and the whole check is timed.
SERVE = """
import sys, tdsv.cli, tdsv.verifier.api
tdsv.verifier.api.verification_prompt = lambda: sys.argv[1]
tdsv.cli.main(["serve", "--port", "0", *sys.argv[2:]])
"""

_verifier: tdsv.Verifier  # in each process of the baseline


def _open(bundle: Path, text: str) -> None:
    global _verifier
    _verifier, api.verification_prompt = tdsv.Verifier(bundle, STORE), lambda: text


def _directly(audio: bytes, names: Sequence[str]) -> float:
    """The processor time."""
    start = time.process_time()
    for name in names:
        _verifier.answer(_verifier.challenge(name).id, audio)
    return time.process_time() - start


def _over_http(port: int, audio: bytes, names: Sequence[str]) -> list[float]:
    """Each answer's delay. Any error stops the benchmark."""
    connection, delays = HTTPConnection("127.0.0.1", port), []
    head = b'--cut-here\r\nContent-Disposition: form-data; name="audio"; filename="a"\r\n\r\n'

    def post(path: str, body: bytes, kind: str) -> dict:
        connection.request("POST", path, body, {"Authorization": "Bearer k", "Content-Type": kind})
        result = json.load(connection.getresponse())
        assert "error" not in result, result
        return result

    for name in names:
        drawn = post("/v1/challenges", json.dumps({"name": name}).encode(), "application/json")
        start, body = time.perf_counter(), head + audio + b"\r\n--cut-here--\r\n"
        post(f"/v1/challenges/{drawn['id']}", body, "multipart/form-data; boundary=cut-here")
        delays.append(time.perf_counter() - start)
    return delays


def _usage(server: int) -> np.ndarray:
    """Processor seconds and resident MB, of the server and its workers together."""
    children = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    rows = [
        Path(f"/proc/{pid}/stat").read_text().split(")")[-1].split() for pid in [server, *children]
    ]
    ticks, pages = sum(int(r[11]) + int(r[12]) for r in rows), sum(int(r[21]) for r in rows)
    return np.array([ticks / os.sysconf("SC_CLK_TCK"), pages * resource.getpagesize() / 1e6])


def _fill_store(data: Path, bundle: Path) -> tuple[str, bytes]:
    """One speaker's voiceprint under every name. Gives one of her other utterances."""
    texts, files, speakers = (eval_table(data, name) for name in ("text", "wav.scp", "utt2spk"))
    own = next(iter(read_models(data / "main-enroll/models").values()))
    shutil.rmtree(STORE, ignore_errors=True)
    tdsv.Verifier(bundle, STORE).enroll("first", [(texts[u], files[u]) for u in own])
    (voiceprint,) = STORE.glob("*.voiceprint")
    for number in range(CROWD):
        os.link(voiceprint, voiceprint.with_stem(sha256(str(number).encode()).hexdigest()))
    others = [u for u in files if speakers[u] == speakers[own[0]] and u not in own]
    chosen = sorted(others, key=lambda u: os.path.getsize(files[u]))[len(others) // 2]
    return texts[chosen], Path(files[chosen]).read_bytes()


def cases(data: Path, bundle: Path) -> Iterator[Row]:
    """The two take turns, so that other load on the machine falls on both."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    text, audio = _fill_store(data, bundle)
    command = [sys.executable, "-c", SERVE, text, "--model", str(bundle), "--store", str(STORE)]
    keyed, logins = os.environ | {"TDSV_API_KEY": "k"}, REQUESTS // 2
    names = np.arange(CROWD).astype(str).reshape(ROUNDS, -1)
    served_s, bare_s, bare_cpu_s, delays, sample = 0.0, 0.0, 0.0, list[float](), logins // 5
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=keyed) as server,
        ProcessPoolExecutor(CORES, get_context("spawn"), _open, (bundle, text)) as bare,
        ThreadPoolExecutor(CLIENTS) as clients,
    ):
        try:
            port = int(re.findall(r":(\d+)/", next(server.stdout or iter(())))[0])
            list(bare.map(partial(_directly, audio), names[:CORES, -3:]))
            usage = [_usage(server.pid)]
            for some in names:
                start, shares = (
                    time.perf_counter(),
                    np.array_split(some[: logins // ROUNDS], CLIENTS),
                )
                for own in clients.map(partial(_over_http, port, audio), shares):
                    delays += own
                middle, shares = (
                    time.perf_counter(),
                    np.array_split(some[-sample // ROUNDS :], CORES),
                )
                bare_cpu_s += sum(bare.map(partial(_directly, audio), shares))
                served_s, bare_s = served_s + middle - start, bare_s + time.perf_counter() - middle
                usage.append(_usage(server.pid))
        finally:
            server.terminate()
    note = (
        f"{REQUESTS / served_s:.0f} requests a second, {CLIENTS} clients; 99% of answers within "
        f"{np.quantile(delays, 0.99) * 1000:.0f} ms; MB after each 1,000 requests: "
        + " ".join(f"{megabytes:.0f}" for _, megabytes in usage[1:])
    )
    yield Row(f"service-login-{CROWD}-speakers", served_s / logins, bare_s / sample, note)
    yield Row("service-login-processor", (usage[-1][0] - usage[0][0]) / logins, bare_cpu_s / sample)
