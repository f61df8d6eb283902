"""The paths near a speaker-independent alignment, for Viterbi and forward-backward on them.

The words and pronunciations stay as Kaldi chose them, so all models have the same phones to
compare. They form a chain of states, in which the pauses around words can be skipped. A cell is
one place in the chain at one frame.
"""

from dataclasses import dataclass

import numba
import numpy as np

from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.topology import SILENCE_STATES, STATES_PER_PHONE
from tdsv.speaker.likelihood import all_state_loglikes
from tdsv.speaker.mixtures import Mixtures, pieces

# How far a state may move from the speaker-independent alignment. It keeps the cost linear.
REACH_FRAMES = 40

kernel = numba.njit(cache=True, nogil=True)


@dataclass(frozen=True)
class Lattice:
    """Cells in order of time. Each can be reached by staying, advancing or skipping a pause."""

    frames: np.ndarray  # (cells,)
    states: np.ndarray  # (cells,)
    units: np.ndarray  # (cells,) the number of its speech segment; for silence, one past the last
    sources: np.ndarray  # (cells, 3) the cells before it, or -1
    log_transitions: np.ndarray  # (cells, 3)
    is_edge: np.ndarray  # (cells,) whether a path may start or end here

    def keep(self, cells: np.ndarray) -> "Lattice":
        number = np.append(np.where(cells, np.cumsum(cells) - 1, -1), -1)
        index = np.flatnonzero(cells)
        return Lattice(
            *(self.frames[index], self.states[index], self.units[index]),
            *(number[self.sources[index]], self.log_transitions[index], self.is_edge[index]),
        )


@kernel
def _connect(
    first: np.ndarray,
    last: np.ndarray,
    after_pause: np.ndarray,
    log_stay: np.ndarray,
    log_leave: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Cells for the places first[t] to last[t] of each frame t, and the links between them."""
    size = (last - first + 1).sum()
    frames, places = np.empty(size, np.int64), np.empty(size, np.int64)
    sources, log_transitions = np.full((size, 3), -1), np.zeros((size, 3))
    cell = previous_start = 0
    for t in range(len(first)):
        start = cell
        for place in range(first[t], last[t] + 1):
            frames[cell], places[cell] = t, place
            for way in range(3 if after_pause[place] else 2):
                source = place - (way if way < 2 else STATES_PER_PHONE + 1)
                if t and first[t - 1] <= source <= last[t - 1]:
                    sources[cell, way] = previous_start + source - first[t - 1]
                    log_transitions[cell, way] = log_leave[source] if way else log_stay[source]
            cell += 1
        previous_start = start
    return frames, places, sources, log_transitions


def build_lattice(alignment: Alignment, self_loops: np.ndarray) -> Lattice:
    """Every cell within REACH_FRAMES of the alignment."""
    pause = STATES_PER_PHONE
    speech = alignment.speech_states
    word_edges = np.append(0, np.cumsum(alignment.word_lengths)) * STATES_PER_PHONE
    chain = np.insert(speech, word_edges.repeat(pause), SILENCE_STATES * len(word_edges))
    is_speech = chain >= pause
    units = np.where(is_speech, np.cumsum(is_speech) - 1, len(speech))
    after_pause = is_speech & ~np.roll(is_speech, 1)

    # Where the alignment is at each frame: a pause follows the speech segment before it.
    spoken = alignment.segment_states >= pause
    place = np.append(-1, np.flatnonzero(is_speech))[np.cumsum(spoken)]
    place = np.where(spoken, place, place + 1 + alignment.segment_states)
    path = place.repeat(alignment.segment_frames)
    first = np.append(np.zeros(REACH_FRAMES, int), path)[: len(path)]
    last = np.append(path, np.full(REACH_FRAMES, len(chain) - 1))[REACH_FRAMES:]

    stay = self_loops[chain]
    frames, places, sources, log_transitions = _connect(
        first, last, after_pause, np.log(stay), np.log1p(-stay)
    )
    depth = np.where(frames == 0, places, len(chain) - 1 - places)
    is_edge = ((frames == 0) | (frames == len(path) - 1)) & ((depth == 0) | (depth == pause))
    return Lattice(frames, chain[places], units[places], sources, log_transitions, is_edge)


def lattice_loglikes(model: Mixtures, features: np.ndarray, lattice: Lattice) -> np.ndarray:
    """One model's log-likelihood in each cell."""
    result = np.empty(len(lattice.frames), np.float32)
    for piece in pieces(len(features), 2 * REACH_FRAMES):
        cells = slice(*np.searchsorted(lattice.frames, [piece.start, piece.stop]))
        present = np.bincount(lattice.states[cells]) > 0
        table = all_state_loglikes(model, features[piece], np.flatnonzero(present))
        columns = np.cumsum(present)[lattice.states[cells]] - 1
        result[cells] = table[lattice.frames[cells] - piece.start, columns]
    return result


@kernel
def _through(
    frames: np.ndarray,
    sources: np.ndarray,
    log_transitions: np.ndarray,
    is_edge: np.ndarray,
    loglikes: np.ndarray,
    best_only: bool,
) -> tuple[np.ndarray, float]:
    forward, backward = np.full(len(frames), -np.inf), np.full(len(frames), -np.inf)

    def add(a: float, b: float) -> float:
        return max(a, b) if best_only else np.logaddexp(a, b)

    for cell in range(len(frames)):
        arriving = 0.0 if is_edge[cell] and frames[cell] == 0 else -np.inf
        for way in range(3):
            if sources[cell, way] >= 0:
                arriving = add(arriving, forward[sources[cell, way]] + log_transitions[cell, way])
        forward[cell] = arriving + loglikes[cell]
    total = -np.inf
    for cell in range(len(frames) - 1, -1, -1):
        if is_edge[cell] and frames[cell] > 0:
            backward[cell] = 0.0
            total = add(total, forward[cell])
        for way in range(3):
            source = sources[cell, way]
            if source >= 0:
                onward = backward[cell] + loglikes[cell] + log_transitions[cell, way]
                backward[source] = add(backward[source], onward)
    return forward + backward - total, total


def forward_backward(lattice: Lattice, loglikes: np.ndarray) -> tuple[np.ndarray, float]:
    """Each cell's posterior probability, and the log-likelihood summed over all paths."""
    links = lattice.frames, lattice.sources, lattice.log_transitions, lattice.is_edge
    log_posteriors, total = _through(*links, loglikes, False)
    return np.exp(log_posteriors), total


def prune(lattice: Lattice, loglikes: np.ndarray, beam: float) -> Lattice:
    """Keep the cells on some whole path that is within `beam` nats of the best."""
    links = lattice.frames, lattice.sources, lattice.log_transitions, lattice.is_edge
    return lattice.keep(_through(*links, loglikes, True)[0] >= -beam)


@kernel
def _viterbi(
    frames: np.ndarray,
    sources: np.ndarray,
    log_transitions: np.ndarray,
    is_edge: np.ndarray,
    loglikes: np.ndarray,
) -> np.ndarray:
    cells, models = loglikes.shape
    best = np.full((cells, models), -np.inf)
    came_by = np.zeros((cells, models), np.int8)
    for cell in range(cells):
        here, ways = best[cell], came_by[cell]
        if is_edge[cell] and frames[cell] == 0:
            here[:] = 0.0
        for way in range(3):
            if sources[cell, way] >= 0:
                before, step = best[sources[cell, way]], log_transitions[cell, way]
                for model in range(models):
                    better = before[model] + step > here[model]
                    ways[model] = way if better else ways[model]
                    here[model] = before[model] + step if better else here[model]
        for model in range(models):
            here[model] += loglikes[cell, model]
    ends = np.flatnonzero(is_edge & (frames > 0))
    paths = np.empty((frames[-1] + 1, models), np.int64)
    for model in range(models):
        paths[-1, model] = ends[np.argmax(best[ends, model])]
    for t in range(frames[-1], 0, -1):
        for model in range(models):
            paths[t - 1, model] = sources[paths[t, model], came_by[paths[t, model], model]]
    return paths


def viterbi(lattice: Lattice, loglikes: np.ndarray) -> np.ndarray:
    """(cells, models) log-likelihoods to each model's best path of cells, (frames, models)."""
    links = lattice.frames, lattice.sources, lattice.log_transitions, lattice.is_edge
    return _viterbi(*links, np.ascontiguousarray(loglikes))
