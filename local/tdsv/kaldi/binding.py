"""What the project asks of a Python binding of Kaldi."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

Options = Mapping[str, Any]


class Model(Protocol):
    """A Kaldi transition model with its Gaussian mixtures."""

    def to_bytes(self) -> bytes:
        """The content of a binary `.mdl` file."""

    def align(
        self, graph: bytes, features: np.ndarray, options: Options, loglikes: np.ndarray | None
    ) -> tuple[Sequence[int], Sequence[int]] | None:
        """The transition-ids and output labels of the best path.

        `loglikes`, (frames, states), spare the evaluation of the mixtures if they are known.
        """

    def reestimate(
        self,
        frames: np.ndarray,
        transition_ids: np.ndarray,
        transition_counts: np.ndarray,
        options: Options,
        threads: int,
    ) -> float:
        """One EM pass, then mixing up. Gives the frames' total log-likelihood before it."""


class Binding(Protocol):
    @property
    def Model(self) -> Callable[[bytes], Model]: ...

    def mfcc(self, samples: np.ndarray, options: Options, warp: float) -> np.ndarray: ...

    def add_deltas(self, features: np.ndarray, order: int) -> np.ndarray: ...
