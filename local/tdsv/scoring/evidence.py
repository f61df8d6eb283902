"""Acoustic scores: what each model makes of each unit of an utterance.

The alignment is a parameter. A shared one is a lattice with a single path, so it needs no search.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tdsv.kaldi.alignment import Alignment
from tdsv.speaker.likelihood import Panel, all_state_loglikes
from tdsv.speaker.mixtures import Mixtures

if TYPE_CHECKING:
    from tdsv.speaker.lattice import Lattice

# Models share their work when they meet the same utterances, if there are at least this many.
MIN_BLOCK_CASES = 8
# A model that this share of the utterances claim is quicker to score on all of them, with others.
POPULAR_SHARE = 0.25


@dataclass(frozen=True)
class Evidence:
    """The units are the speech segments in order, then all silence as one."""

    loglikes: np.ndarray  # (models, units) summed over the unit's frames
    frames: np.ndarray  # (models or 1, units)

    def of(self, models: np.ndarray) -> "Evidence":
        frames = self.frames[models] if len(self.frames) == len(self.loglikes) else self.frames
        return Evidence(self.loglikes[models], frames)


@dataclass(frozen=True)
class Cells:
    """The pairs of a frame and a state at which an utterance's models are evaluated."""

    features: np.ndarray  # (cells, dimensions)
    states: np.ndarray  # (cells,)
    unit_frames: np.ndarray  # (units,) in the speaker-independent alignment
    lattice: "Lattice | None" = None  # None: every model takes all cells, which are in unit order

    def evidence(self, loglikes: np.ndarray) -> Evidence:
        """From (cells, models) log-likelihoods."""
        units, models = len(self.unit_frames), loglikes.shape[1]
        if self.lattice is None:
            used = self.unit_frames[self.unit_frames > 0]  # only silence can be empty
            sums = np.zeros((units, models))
            sums[: len(used)] = np.add.reduceat(loglikes, np.cumsum(used) - used, dtype=np.float64)
            return Evidence(sums.T, self.unit_frames[None])
        from tdsv.speaker.lattice import viterbi  # Numba is slow to import

        paths, model = viterbi(self.lattice, loglikes), np.arange(models)
        bins = (self.lattice.units[paths] + units * model).ravel()
        sums = np.bincount(bins, loglikes[paths, model].ravel(), models * units)
        frames = np.bincount(bins, minlength=models * units)
        return Evidence(sums.reshape(models, units), frames.reshape(models, units))


def shared_cells(features: np.ndarray, alignment: Alignment | None, keep_silence: bool) -> Cells:
    """The speaker-independent alignment for all models. Without one, all frames are one unit."""
    if alignment is None:
        return Cells(features, np.zeros(len(features), int), np.array([len(features), 0]))
    silent = np.flatnonzero(~alignment.is_speech & keep_silence)
    order = np.append(np.flatnonzero(alignment.is_speech), silent)
    unit_frames = np.append(alignment.speech_frames, len(silent))
    return Cells(features.take(order, 0), alignment.states[order], unit_frames)


def own_cells(
    utterances: Sequence[tuple[np.ndarray, Alignment]],
    base: Mixtures,
    self_loops: np.ndarray,
    beam: float,
) -> list[Cells]:
    """Let every model find its own path, among those within `beam` for the base model."""
    from tdsv.speaker.lattice import build_lattice, lattice_loglikes, prune

    def cells(features: np.ndarray, alignment: Alignment, lattice: "Lattice") -> Cells:
        unit_frames = shared_cells(features[:, :0], alignment, True).unit_frames
        return Cells(features.take(lattice.frames, 0), lattice.states, unit_frames, lattice)

    result = []
    for features, alignment in utterances:
        lattice = build_lattice(alignment, self_loops)
        loglikes = lattice_loglikes(base, features, lattice)
        result.append(cells(features, alignment, prune(lattice, loglikes, beam)))
    return result


def cell_loglikes(panel: Panel, cases: Sequence[Cells]) -> list[np.ndarray]:
    """(cells, models) for each case, computed together."""
    first = panel.models[0]
    if cases[0].lattice and len(first.means) < len(first.weights):
        return [_tied_loglikes(panel.models, case) for case in cases]
    features = np.concatenate([case.features for case in cases])
    states = np.concatenate([case.states for case in cases])
    if cases[0].lattice:  # Numba is loaded already
        from tdsv.speaker.exponentials import compiled_exp_sums

        loglikes = panel.loglikes(features, states, compiled_exp_sums)
    else:
        loglikes = panel.loglikes(features, states)
    return np.split(loglikes, np.cumsum([len(case.states) for case in cases])[:-1])


def _tied_loglikes(models: Sequence[Mixtures], case: Cells) -> np.ndarray:
    """All states share their Gaussians, which are evaluated once for a frame, not for each cell."""
    assert case.lattice
    _, first_cells, frames = np.unique(case.lattice.frames, return_index=True, return_inverse=True)
    tables = (all_state_loglikes(model, case.features[first_cells]) for model in models)
    return np.column_stack([table[frames, case.states] for table in tables])


def _blocks(claims: Sequence[Sequence[str]]) -> Iterator[tuple[Sequence[str], list[int]]]:
    """Models, and the cases to score them on together, such that every claim is in one block."""
    by_claims, claimants = defaultdict(list), defaultdict[str, list[int]](list)
    for case, names in enumerate(claims):
        by_claims[tuple(names)].append(case)
    rest = []
    for names, cases in by_claims.items():
        if len(cases) >= MIN_BLOCK_CASES:
            yield names, cases
        else:
            rest += cases
            for name in names:
                claimants[name] += cases
    enough = max(MIN_BLOCK_CASES, POPULAR_SHARE * len(rest))
    if popular := [name for name, cases in claimants.items() if len(cases) >= enough]:
        yield popular, rest
    yield from (([name], cases) for name, cases in claimants.items() if len(cases) < enough)


def claimed_loglikes(
    models: Mapping[str, Mixtures], cases: Sequence[Cells], claims: Sequence[Sequence[str]]
) -> list[np.ndarray]:
    """(cells, claimed models) for each case. The cost grows with the claims, not the models."""
    columns = [{name: column for column, name in enumerate(names)} for names in claims]
    result = [
        np.empty((len(cells.states), len(names)), np.float32)
        for cells, names in zip(cases, claims, strict=True)
    ]
    for names, members in _blocks(claims):
        panel = Panel([models[name] for name in names])
        block = cell_loglikes(panel, [cases[case] for case in members])
        for case, loglikes in zip(members, block, strict=True):
            if names == tuple(claims[case]):
                result[case] = loglikes
            else:
                claimed = [k for k, name in enumerate(names) if name in columns[case]]
                result[case][:, [columns[case][names[k]] for k in claimed]] = loglikes[:, claimed]
    return result
