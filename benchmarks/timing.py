"""Running and timing commands, on a given number of cores."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import yaml

CORES = len(os.sched_getaffinity(0))
TDSV = str(Path(sys.executable).with_name("tdsv"))


class Row(NamedTuple):
    case: str
    seconds: float
    baseline_seconds: float | None = None
    note: str = ""


def run(command: str | Sequence[Any]) -> str:
    """A string is one of this package's own pipelines, for the shell. Gives all that it printed."""
    arguments = ["bash", "-eo", "pipefail", "-c", command] if isinstance(command, str) else command
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        list(map(str, arguments)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=one_thread,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-3000:]}")
    return done.stdout


def run_all(commands: Iterable[str | Sequence[Any]]) -> list[str]:
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(run, commands))


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


def recipe(config: dict, *options: Any, cores: int = CORES) -> list[Any]:
    """The command that runs an experiment in the working directory."""
    path = Path(f"{config['name']}.yaml")
    path.write_text(yaml.safe_dump(config))
    return [TDSV, "run", *options, "--cores", cores, "--configfile", path]


def validate(config: dict) -> None:
    """Fetch or synthesize the corpus, and prepare data/<name>."""
    run([TDSV, "validate", *recipe(config)[-2:]])


def seconds_and_peak(command: Sequence[Any]) -> tuple[float, str]:
    """The wall time, and the memory of the largest process."""
    probe = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    printed = []
    elapsed = seconds(lambda: printed.extend(run([sys.executable, "-c", probe, *command]).split()))
    return elapsed, f"largest process {printed[-1]} MB"
