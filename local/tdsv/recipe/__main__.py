"""Run one stage for a Snakemake rule: python -m tdsv.recipe module.function JSON THREADS LOG."""

import ctypes
import importlib
import inspect
import json
import logging
import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from tdsv.errors import InputError

PROGRESS_INTERVAL_S = 8
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def call(stage: str, arguments: dict, threads: int) -> None:
    from tdsv.recipe.job import Job
    from tdsv.recipe.parts import Files

    module, _, name = stage.partition(".")
    function = getattr(importlib.import_module(f"tdsv.recipe.{module}"), name)
    own = {key: arguments.pop(key) for key in list(inspect.signature(function).parameters)[1:]}
    function(Job(Files(arguments.pop("experiment")), threads=threads, **arguments), **own)


def _now_and_then() -> Callable[[logging.LogRecord], bool]:
    """The log gets all progress, and the terminal only that of stages which take a while."""
    last = time.monotonic()

    def is_due(_: logging.LogRecord) -> bool:
        nonlocal last
        if due := time.monotonic() - last > PROGRESS_INTERVAL_S:
            last = time.monotonic()
        return due

    return is_due


def _keep_freed_memory() -> None:
    """glibc hands large temporary arrays back at once, and each new one then faults in afresh."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_TRIM_THRESHOLD, 128 << 20)
        mallopt(M_MMAP_THRESHOLD, 32 << 20)


def main(stage: str, arguments: str, threads: str, log_path: str) -> int:
    # Stages use their threads themselves, and results must not depend on the core count.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    _keep_freed_memory()
    log = Path(log_path)
    with os.fdopen(os.dup(2), "w") as terminal, log.open("w") as log_file:
        for descriptor in 1, 2:  # Kaldi and FFmpeg write to the descriptors themselves
            os.dup2(log_file.fileno(), descriptor)
        progress = logging.StreamHandler(terminal)
        progress.addFilter(_now_and_then())
        logging.basicConfig(
            format=f"  {log.stem.replace('%', '%%')}: %(message)s",
            handlers=[logging.StreamHandler(), progress],
        )
        logging.getLogger("tdsv").setLevel(logging.INFO)
        try:
            call(stage, json.loads(arguments), int(threads))
        except Exception as error:
            lines = log.read_text(errors="replace").splitlines()
            causes = [line for line in lines if line.startswith(("ERROR", "ASSERTION"))]
            own = (
                str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            )
            traceback.print_exc()
            for file in terminal, sys.stderr:  # the end of the run repeats it from the log
                print("tdsv: error:", *causes[-1:], own, f"(log: {log})", file=file, flush=True)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
