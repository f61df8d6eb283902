"""Run one stage for a rule: python -m tdsv.stages CALL THREADS LOG <<< PATHS.

CALL is JSON with the stage's name and settings, and PATHS is JSON with the rule's named files.
"""

import ctypes
import gc
import importlib
import inspect
import json
import logging
import os
import sys
import traceback
from pathlib import Path
from typing import Any

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def reuse_freed_memory() -> None:
    """Or each array of a megabyte would go back to the system, and cost page faults again.

    The sizes are the largest that glibc would reach by itself.
    """
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(M_TRIM_THRESHOLD, 64 << 20)


def call(name: str, arguments: dict[str, Any], threads: int) -> None:
    """The stage's annotations turn text into paths, and mappings into specifications."""
    gc.disable()  # what the imports make lives to the end, so collections need never visit it
    from pydantic import validate_call

    stage = getattr(importlib.import_module(f"tdsv.stages.{name}"), name)
    gc.freeze()
    gc.enable()
    if "threads" in inspect.signature(stage).parameters:
        arguments["threads"] = threads
    validate_call(stage)(**arguments)
    gc.freeze()  # spares the collections at exit, which take 0.3 s once Numba is loaded


def main(described: str, threads: str, log_path: str) -> int:
    from tdsv.errors import InputError

    # Stages use their threads themselves, and results must not depend on the core count.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # the search reads every package's metadata
    reuse_freed_memory()
    stage, log = json.loads(described), Path(log_path)
    with log.open("w") as log_file:
        for descriptor in 1, 2:  # Kaldi and FFmpeg write to the descriptors themselves
            os.dup2(log_file.fileno(), descriptor)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("tdsv").setLevel(logging.INFO)
    logging.getLogger("tdsv").info("%s, threads: %s", stage["name"], threads)
    try:
        call(stage["name"], stage["settings"] | json.load(sys.stdin), int(threads))
    except Exception as error:
        lines = log.read_text(errors="replace").splitlines()
        causes = [line for line in lines if line.startswith(("ERROR", "ASSERTION"))]
        own = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        traceback.print_exc()
        print("tdsv: error:", *causes[-1:], own, f"(log: {log})", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    # An environment that Snakemake built has all dependencies, but not this package.
    sys.path.append(str(Path(__file__).parents[2]))
    sys.exit(main(*sys.argv[1:]))
