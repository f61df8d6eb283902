"""The numbering that all models share, and Kaldi's text forms of such a model.

Phone p has the states 3p, 3p + 1 and 3p + 2, left to right; a state's number is its pdf-id.
State s has the transition-ids 2s + 1 (stay) and 2s + 2 (leave). As in Kaldi's reordered
graphs, an alignment gives the leaving id to a state's first frame.
"""

from typing import NamedTuple

import numpy as np

STATES_PER_PHONE = 3
SILENCE_STATES = tuple(range(STATES_PER_PHONE))


def stay_id[T: (int, np.ndarray)](state: T) -> T:
    return 2 * state + 1


def leave_id[T: (int, np.ndarray)](state: T) -> T:
    return 2 * state + 2


def state_of(transition_ids: np.ndarray) -> np.ndarray:
    return (transition_ids - 1) // 2


class Parameters(NamedTuple):
    """A Kaldi model as arrays. States with fewer Gaussians are padded with zero weights."""

    weights: np.ndarray  # (states, gaussians)
    means: np.ndarray  # (states, gaussians, dimensions)
    variances: np.ndarray  # (states, gaussians, dimensions)
    self_loops: np.ndarray  # (states,) the probability of staying


def topology_text(states: int) -> str:
    """Kaldi's `topo`. A model of one state is a phone HMM with one phone of one state."""
    length = min(states, STATES_PER_PHONE)
    phones = " ".join(str(phone + 1) for phone in range(states // length))
    rows = "".join(
        f"<State> {k} <PdfClass> {k} <Transition> {k} 0.75 <Transition> {k + 1} 0.25 </State>\n"
        for k in range(length)
    )
    return (
        f"<Topology>\n<TopologyEntry>\n<ForPhones>\n{phones}\n</ForPhones>\n{rows}"
        f"<State> {length} </State>\n</TopologyEntry>\n</Topology>\n"
    )


def tree_text(states: int) -> str:
    """Kaldi's `tree` for the context-independent phones."""
    leaves = np.arange(states).reshape(-1, min(states, STATES_PER_PHONE))
    tables = "".join(f"TE -1 {len(row)} ( CE {' CE '.join(map(str, row))} )\n" for row in leaves)
    return (
        f"ContextDependency 1 0 ToPdf TE 0 {len(leaves) + 1} ( NULL\n{tables}) "
        "EndContextDependency\n"
    )


def _numbers(array: np.ndarray) -> str:
    rows = np.atleast_2d(array).tolist()
    return "[ " + "\n".join(" ".join(f"{value:.9g}" for value in row) for row in rows) + " ]\n"


def model_text(parameters: Parameters) -> bytes:
    """A `.mdl` file that Kaldi's binaries and both bindings read."""
    weights, means, variances, self_loops = parameters
    states, length = len(weights), min(len(weights), STATES_PER_PHONE)
    triples = "".join(f"{s // length + 1} {s % length} {s}\n" for s in range(states))
    log_probabilities = np.r_[0, np.log(np.c_[self_loops, 1 - self_loops]).ravel()]
    mixtures = "".join(
        f"<DiagGMM>\n<WEIGHTS> {_numbers(w[w > 0])}<MEANS_INVVARS> {_numbers((m / v)[w > 0])}"
        f"<INV_VARS> {_numbers(1 / v[w > 0])}</DiagGMM>\n"
        for w, m, v in zip(weights, means, variances, strict=True)
    )
    return (
        f"<TransitionModel>\n{topology_text(states)}<Triples> {states}\n{triples}</Triples>\n"
        f"<LogProbs>\n{_numbers(log_probabilities)}</LogProbs>\n</TransitionModel>\n"
        f"<DIMENSION> {means.shape[2]} <NUMPDFS> {states}\n{mixtures}"
    ).encode()
