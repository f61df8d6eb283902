"""The pykaldi binding, seen from this side: calls go down a pipe to `pykaldi_worker`."""

import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tdsv.kaldi.binding import Options
from tdsv.kaldi.pykaldi_worker import receive, send


class Pykaldi:
    """One worker process, which holds one model."""

    def __init__(self, python: str) -> None:
        command = [python, "-I", str(Path(__file__).with_name("pykaldi_worker.py"))]
        self._worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._turn = threading.Lock()

    def _call(self, function: str, *arguments: Any) -> Any:
        assert self._worker.stdin and self._worker.stdout
        with self._turn:
            try:
                send(self._worker.stdin, (function, arguments))
                return receive(self._worker.stdout)
            except (EOFError, BrokenPipeError):
                raise RuntimeError(f"pykaldi stopped in {function}") from None

    def mfcc(self, samples: np.ndarray, options: Options, warp: float) -> np.ndarray:
        return self._call("mfcc", samples, options, warp)

    def add_deltas(self, features: np.ndarray, order: int) -> np.ndarray:
        return self._call("add_deltas", features, order)

    def Model(self, content: bytes) -> "Pykaldi":
        self._call("load", content)
        return self

    def to_bytes(self) -> bytes:
        return self._call("to_bytes")

    def align(
        self, graph: bytes, features: np.ndarray, options: Options, loglikes: np.ndarray | None
    ) -> tuple[Sequence[int], Sequence[int]] | None:
        return self._call("align", graph, features, options, loglikes)

    def reestimate(
        self,
        frames: np.ndarray,
        transition_ids: np.ndarray,
        transition_counts: np.ndarray,
        options: Options,
        threads: int,
    ) -> float:
        return self._call("reestimate", frames, transition_ids, transition_counts, options)
