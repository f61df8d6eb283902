"""A real `tdsv serve`, on loopback. Its prompts are fixed, so that recordings can answer them."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx

SERVE = """
import itertools, json, sys, tdsv.cli, tdsv.service.routes, tdsv.verifier.api
challenges, enrolment = json.loads(sys.argv[1])
tdsv.verifier.api.verification_prompt = itertools.cycle(challenges).__next__
if enrolment:
    tdsv.service.routes.enrollment_prompts = lambda count: enrolment
sys.exit(tdsv.cli.main(["serve", "--port", "0", "--workers", "2", *sys.argv[2:]]))
"""


def serving(options, challenges, enrolment=(), key="secret"):
    command = [sys.executable, "-c", SERVE, json.dumps([challenges, enrolment]), *map(str, options)]
    return started(command, key)


@contextmanager
def started(command, key, cwd=None):
    environment = os.environ | {"TDSV_API_KEY": key, "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environment, cwd=cwd, start_new_session=True
    ) as process:
        try:
            announced = next(line for line in process.stdout if line.startswith("Serving"))
            address = re.search(r"http://127\.0\.0\.1:\d+/", announced)[0]
            key = key or process.stdout.readline().split()[-1]
            headers = {"Authorization": f"Bearer {key}"}
            with httpx.Client(
                base_url=address, headers=headers, timeout=60, trust_env=False
            ) as http:
                yield SimpleNamespace(process=process, address=address, key=key, http=http)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def pairs(recordings):
    """As curl sends them: text, audio, text, audio."""
    return [
        part
        for text, path in recordings
        for part in (("text", (None, text)), ("audio", Path(path).read_bytes()))
    ]
