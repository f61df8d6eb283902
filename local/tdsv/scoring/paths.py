"""Best paths through chains of states, in NumPy alone: Numba would double a cold start.

The search goes state by state, with all frames at once. If S[t] is a state's sum over the first t
frames, the best score on leaving it at t is S[t] + max over u < t of (entering[u] - S[u]).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tdsv.kaldi.graphs import states_of
from tdsv.kaldi.topology import STATES_PER_PHONE

Phones = tuple[int, ...]

# Lifts every score above 0. The bits of such floats, and of -inf, are in the same order when read
# as integers, whose running maximum NumPy finds four times as fast.
LIFT = 2.0**28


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
    """Pronunciations as rows: all their first states, then all second ones, and so on.

    The longest come first in each step, so that a step's rows follow the first of the step before.
    """

    states: np.ndarray  # (rows,)
    previous: np.ndarray  # (rows,) the state before each, if there is one
    steps: list[tuple[slice, slice]]  # the rows that lead to a step, and its own
    last: np.ndarray  # for each pronunciation, the row of its last state


@lru_cache(maxsize=1024)
def chains(pronunciations: tuple[Phones, ...], backwards: bool = False) -> Chains:
    lengths = STATES_PER_PHONE * np.array([len(phones) for phones in pronunciations])
    grid = np.full((lengths.max(), len(lengths)), -1)
    columns = np.argsort(np.argsort(-lengths, kind="stable"))
    for column, length, phones in zip(columns, lengths, pronunciations, strict=True):
        grid[:length, column] = states_of(phones)[:: -1 if backwards else 1]
    used = grid >= 0
    starts = np.append(0, used.sum(1).cumsum())
    rows = pairwise(slice(*edges) for edges in pairwise(starts.tolist()))
    steps = [(slice(a.start, a.start + b.stop - b.start), b) for a, b in rows]
    return Chains(grid[used], np.roll(grid, 1, axis=0)[used], steps, starts[lengths - 1] + columns)


def running_sums(table: np.ndarray) -> np.ndarray:
    """(frames, columns) to each column's sum over the first t frames, (columns, frames + 1)."""
    sums = np.zeros((table.shape[1], len(table) + 1))
    np.cumsum(table.T, axis=1, out=sums[:, 1:])
    return sums


def through(entering: np.ndarray, sums: np.ndarray, searched: Chains) -> np.ndarray:
    """From scores on entering, (times,), to those on leaving each chain, (chains, times)."""
    own, count = sums[searched.states], len(searched.last)
    # Each row is to hold entering[u] - S[u]. It starts with the part that needs no search.
    rows = sums[searched.previous]
    rows[:, 0] = -np.inf
    rows[:count] = entering + LIFT
    rows -= own
    earlier, later = rows.view(np.int64)[:, :-1], rows[:, 1:]
    for source, target in searched.steps:
        reached = later[target]
        reached += np.maximum.accumulate(earlier[source], axis=1).view(np.float64)
    left = own[searched.last] - LIFT
    left[:, 0] = -np.inf
    left[:, 1:] += np.maximum.accumulate(earlier[searched.last], axis=1).view(np.float64)
    return left


def lingering(entering: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """The scores after any number of frames, or none, in the state with these running sums."""
    return np.fmax.accumulate(entering - sums) + sums


def free_path(table: np.ndarray, phone_cost: float) -> np.ndarray:
    """Each frame's state on the best path through any phones, from (frames, states) scores."""
    frames, phones = len(table), table.shape[1] // STATES_PER_PHONE
    by_phone = table.reshape(frames, phones, STATES_PER_PHONE)
    by_depth = np.ascontiguousarray(by_phone.mT, np.float64).reshape(frames, -1)
    # For each phone the score on entering it, then for each that of its first state, and so on.
    best = np.full((frames + 1, (STATES_PER_PHONE + 1) * phones), -np.inf)
    best[0, :phones] = 0
    moving, staying = best[:, :-phones], best[:, phones:]
    views = moving, staying, by_depth, staying[1:], best[1:, -phones:], best[1:, :phones]
    for moves, stays, frame, after, leaving, entering in zip(*views, strict=False):
        np.maximum(moves, stays, out=after)
        after += frame
        entering.fill(leaving.item(leaving.argmax()) - phone_cost)
    has_moved, came_from = moving > staying, best[:, -phones:].argmax(1).tolist()
    (depth, phone), path = divmod(int(staying[-1].argmax()), phones), []
    for t in range(frames - 1, -1, -1):
        path.append(phone * STATES_PER_PHONE + depth)
        if has_moved.item(t, depth * phones + phone):
            phone = phone if depth else came_from[t]
            depth = (depth - 1) % STATES_PER_PHONE
    return np.array(path[::-1])


def phones_on(path: Sequence[int] | np.ndarray) -> Phones:
    """The phones that a path of states enters, without silence."""
    states = np.asarray(path)
    phones = states // STATES_PER_PHONE
    return tuple(phones[(np.diff(phones, prepend=-1) != 0) & (phones > 0)].tolist())
