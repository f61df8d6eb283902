"""What is learnt about embeddings: which of their directions tell voices apart, and a cohort."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tdsv.files import atomic
from tdsv.streams.network import unit_length

# Added to each variance within and between voices, as a share of their mean: voices are few.
WITHIN_SHRINKAGE, BETWEEN_SHRINKAGE = 0.08, 1.0
DIRECTIONS = 160  # those that tell voices apart least add nothing but their sensitivity to channels
COHORT_STEP = 2  # every second example is enough for the cohort


class Examples(NamedTuple):
    """Embeddings to learn from. A speaker who is played at another speed is another voice."""

    vectors: np.ndarray  # (examples, dimensions)
    voices: np.ndarray  # (examples,)
    speakers: np.ndarray  # (examples,)

    def without(self, speakers: Collection[str]) -> Self:
        kept = ~np.isin(self.speakers, list(speakers))
        return type(self)(*(column[kept] for column in self))


class Backend(NamedTuple):
    mean: np.ndarray  # (dimensions,)
    projection: np.ndarray  # (dimensions, directions)
    cohort: np.ndarray  # (embeddings, directions)
    speakers: np.ndarray  # (embeddings,)

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return unit_length((unit_length(vectors) - self.mean) @ self.projection)


def write_arrays(path: Path, arrays: Examples | Backend) -> None:
    with atomic(path) as file:
        np.savez(file, allow_pickle=False, **arrays._asdict())


def read_arrays[T: (Examples, Backend)](path: Path, kind: type[T]) -> T:
    with np.load(path) as arrays:
        return kind(**arrays)


def _axes(deviations: np.ndarray, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
    """The variances and directions of (examples, dimensions)."""
    variances, directions = np.linalg.eigh(deviations.T @ deviations / len(deviations))
    return variances + shrinkage * variances.mean() + 1e-12, directions


def fit_backend(examples: Examples) -> Backend:
    """Within-class covariance normalization, then the best directions, each with a weight.

    The weight is sqrt(b / (b + 1)), where b is the variance between voices, and 1 that within.
    """
    vectors, mean = examples.vectors, examples.vectors.mean(0)
    centres = np.empty_like(vectors)
    for voice in np.unique(examples.voices):
        centres[examples.voices == voice] = vectors[examples.voices == voice].mean(0)
    within, directions = _axes(vectors - centres, WITHIN_SHRINKAGE)
    whitening = directions / np.sqrt(within)
    between, directions = _axes((centres - mean) @ whitening, BETWEEN_SHRINKAGE)
    projection = (whitening @ directions * np.sqrt(between / (between + 1)))[:, -DIRECTIONS:]
    backend = Backend(mean, projection, vectors[::COHORT_STEP], examples.speakers[::COHORT_STEP])
    return backend._replace(cohort=backend.project(backend.cohort))
