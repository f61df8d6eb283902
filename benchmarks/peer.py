"""Asking Resemblyzer's own package, which runs in an environment of its own, for embeddings."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Embedded(NamedTuple):
    seconds: float
    vectors: list[list[float]]  # for each file, of unit length


type Embed = Callable[[Sequence[str]], Embedded]


@contextmanager
def resemblyzer(python: Path) -> Iterator[Embed]:
    """A function that embeds audio files."""
    command = [python, "-I", Path(__file__).with_name("resemblyzer_peer.py")]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=one_thread) as peer:

        def embed(paths: Sequence[str]) -> Embedded:
            assert peer.stdin and peer.stdout
            print(json.dumps(paths), file=peer.stdin, flush=True)
            if not (answer := peer.stdout.readline()):
                raise RuntimeError(f"{python} could not run Resemblyzer: see its error above.")
            return Embedded(*json.loads(answer))

        yield embed
