"""Matsui and Furui's normalization by a posteriori probability."""

from collections.abc import Sequence

import numpy as np

from tdsv.speaker.likelihood import Panel, all_state_loglikes
from tdsv.speaker.mixtures import Mixtures


def any_text_loglikes(
    models: Sequence[Mixtures], self_loops: np.ndarray, utterances: Sequence[np.ndarray]
) -> np.ndarray:
    """Log-likelihood per frame whatever was said, (utterances, models).

    Phone HMMs sum over texts by a free phone loop; a model of one state knows no text.
    """
    lengths = np.array([len(features) for features in utterances])
    frames, starts = np.concatenate(utterances), np.cumsum(lengths) - lengths
    if len(self_loops) == 1:
        loglikes = Panel(models).loglikes(frames, np.zeros(len(frames), int))
        return np.add.reduceat(loglikes, starts, dtype=np.float64) / lengths[:, None]
    from tdsv.speaker.phone_loop import phone_loop  # Numba is slow to import

    totals = [
        [
            phone_loop(table, self_loops)
            for table in np.split(all_state_loglikes(m, frames), starts[1:])
        ]
        for m in models
    ]
    return np.transpose(totals) / lengths[:, None]


def log_denominator(
    registered: np.ndarray,
    claimed: np.ndarray,
    highest: int | None,
    include_claimed: bool,
    combine: str,
) -> np.ndarray:
    """What is subtracted for each claim: log sum p_i, or the mean of log p_i, over the highest.

    `registered` holds every speaker's log p_i, and `claimed` the claims' places in it. Without
    the claimed speaker this is Higgins's likelihood ratio.
    """
    order = np.argsort(-registered)
    ranked = np.broadcast_to(registered[order], (len(claimed), len(order)))
    if not include_claimed:
        ranked = ranked[order != claimed[:, None]].reshape(len(claimed), -1)
    terms = ranked[:, :highest]
    if combine == "sum-of-logs":
        return terms.mean(1)
    return terms[:, 0] + np.log(np.exp(terms - terms[:, :1]).sum(1))
