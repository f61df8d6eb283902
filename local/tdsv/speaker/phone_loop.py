"""The likelihood of speech whatever was said."""

import numpy as np

from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.speaker.lattice import kernel


@kernel
def phone_loop(loglikes: np.ndarray, self_loops: np.ndarray) -> float:
    """The acoustic log-likelihood of the best path through a free loop of all phones.

    `loglikes` is (frames, states). Transitions choose the path, but are not part of the result.
    """
    states = len(self_loops)
    log_stay, log_leave = np.log(self_loops), np.log1p(-self_loops)
    best, acoustic = np.full(states, -np.inf), np.zeros(states)
    entry = entry_acoustic = 0.0
    for frame in loglikes:
        for state in range(states - 1, -1, -1):
            arriving, carried = entry, entry_acoustic
            if state % STATES_PER_PHONE:
                arriving, carried = best[state - 1] + log_leave[state - 1], acoustic[state - 1]
            if best[state] + log_stay[state] > arriving:
                arriving, carried = best[state] + log_stay[state], acoustic[state]
            best[state], acoustic[state] = arriving + frame[state], carried + frame[state]
        entry = -np.inf
        for state in range(STATES_PER_PHONE - 1, states, STATES_PER_PHONE):
            if best[state] + log_leave[state] > entry:
                entry, entry_acoustic = best[state] + log_leave[state], acoustic[state]
    return entry_acoustic
