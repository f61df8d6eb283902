"""Forced alignment by Kaldi's decoder."""

import numpy as np

from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.binding import Model
from tdsv.kaldi.graphs import Graph

# The scales are those of Kaldi's steps/align_si.sh. That has a beam of 10 and always keeps 20
# paths, however hopeless; a wider beam alone misses the best path as seldom, with less work.
BEAM, RETRY_BEAM = 12.0, 40.0
ALIGN_OPTIONS = {
    "acoustic_scale": 0.1,
    "transition_scale": 1.0,
    "self_loop_scale": 0.1,
    "min_active": 1,
    "max_active": 300,  # a long wrong text would else keep thousands of equally bad paths
    "log_sum_exp_prune": 7.0,  # Gaussians this many nats below a state's best are not summed
}


def align(
    model: Model,
    graph: Graph,
    features: np.ndarray,
    beam: float | None = None,
    loglikes: np.ndarray | None = None,
) -> tuple[Alignment, list[str]] | None:
    """The best path and the words on it, or None when no path within the beam reaches the end."""
    beam = beam or BEAM
    beams = beam, max(RETRY_BEAM, 2 * beam)
    path = model.align(graph.fst, features, ALIGN_OPTIONS | {"beams": beams}, loglikes)
    if path is None:
        return None
    transition_ids, labels = path
    spellings, lengths = zip(*(graph.words[label - 1] for label in labels), strict=True)
    return Alignment(np.array(transition_ids, np.int32), np.array(lengths)), list(spellings)
