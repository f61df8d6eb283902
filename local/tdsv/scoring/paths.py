"""Best paths through chains of states, in NumPy alone: Numba would double a cold start.

The search goes state by state, with all frames at once. If S[t] is a state's sum over the first t
frames, the best score on leaving it at t is S[t] + max over u < t of (entering[u] - S[u]).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tdsv.kaldi.topology import STATES_PER_PHONE

Phones = tuple[int, ...]


class Scores(NamedTuple):
    """The best score of a path at each of some consecutive boundaries between frames."""

    first: int
    values: np.ndarray

    def between(self, first: int, stop: int) -> np.ndarray:
        """The values from `first` up to `stop`; where there are none, no path."""
        result = np.full(stop - first, -np.inf)
        low, high = max(first, self.first), min(stop, self.first + len(self.values))
        if low < high:
            result[low - first : high - first] = self.values[low - self.first : high - self.first]
        return result


@dataclass(frozen=True)
class Chains:
    """Pronunciations as chains of states, longest first, to be searched side by side."""

    order: np.ndarray  # for each chain, its place among the pronunciations as they were given
    steps: list[np.ndarray]  # the k-th state of each chain that has one


@lru_cache(maxsize=1024)
def chains(pronunciations: tuple[Phones, ...], backwards: bool = False) -> Chains:
    order = np.argsort([-len(phones) for phones in pronunciations], kind="stable")
    rows = [
        [
            phone * STATES_PER_PHONE + k
            for phone in pronunciations[i]
            for k in range(STATES_PER_PHONE)
        ]
        for i in order
    ]
    rows = [row[::-1] for row in rows] if backwards else rows
    steps = [np.array([row[k] for row in rows if k < len(row)]) for k in range(len(rows[0]))]
    return Chains(order, steps)


def running_sums(table: np.ndarray) -> np.ndarray:
    """(frames, columns) to each column's sum over the first t frames, (columns, frames + 1)."""
    sums = np.zeros((table.shape[1], len(table) + 1))
    np.cumsum(table.T, axis=1, out=sums[:, 1:])
    return sums


def through(entering: np.ndarray, sums: np.ndarray, searched: Chains) -> np.ndarray:
    """From scores on entering, (times,), to those on leaving each chain, (chains, times)."""
    best = np.tile(entering, (len(searched.order), 1))
    for states in searched.steps:
        own, going = sums[states], best[: len(states)]
        going -= own
        np.add(np.fmax.accumulate(going[:, :-1], axis=1), own[:, 1:], out=going[:, 1:])
        going[:, 0] = -np.inf
    return best[np.argsort(searched.order)]


def lingering(entering: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """The scores after any number of frames, or none, in the state with these running sums."""
    return np.fmax.accumulate(entering - sums) + sums


def free_path(table: np.ndarray, phone_cost: float) -> np.ndarray:
    """Each frame's state on the best path through any phones, from (frames, states) scores."""
    frames, phones = len(table), table.shape[1] // STATES_PER_PHONE
    by_depth = table.reshape(frames, phones, STATES_PER_PHONE).transpose(0, 2, 1)
    # Row 0 holds the score on entering any phone, and row k + 1 that of its k-th state.
    best = np.full((frames + 1, STATES_PER_PHONE + 1, phones), -np.inf)
    best[0, 0] = 0
    for before, after, frame in zip(best, best[1:], by_depth, strict=False):
        np.add(np.maximum(before[:-1], before[1:]), frame, out=after[1:])
        after[0] = after[-1].max() - phone_cost
    row, phone = np.unravel_index(best[-1, 1:].argmax(), (STATES_PER_PHONE, phones))
    depth, path = int(row), np.empty(frames, int)
    for t in range(frames - 1, -1, -1):
        path[t] = phone * STATES_PER_PHONE + depth
        if best[t, depth, phone] > best[t, depth + 1, phone]:
            phone = phone if depth else best[t, -1].argmax()
            depth = (depth - 1) % STATES_PER_PHONE
    return path


def phones_on(path: Sequence[int] | np.ndarray) -> Phones:
    """The phones that a path of states enters, without silence."""
    states = np.asarray(path)
    phones = states // STATES_PER_PHONE
    return tuple(phones[(np.diff(phones, prepend=-1) != 0) & (phones > 0)].tolist())
