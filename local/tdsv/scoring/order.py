"""Signs that a text was said as a whole, which hold up where an accent lowers every fit."""

from collections.abc import Sequence

import numpy as np

from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.scoring.paths import chains, running_sums, through
from tdsv.scoring.rivals import Place
from tdsv.speaker.mixtures import pieces

SHUFFLES = 6
SHUFFLED_WORDS = 12  # at a time, which keeps the cost linear


def order_margin(table: np.ndarray, prompt: Sequence[Place]) -> float:
    """Per frame of the words, how much better their phones fit in order than in fixed shuffles."""
    margin = 0.0
    for some in pieces(len(prompt), SHUFFLED_WORDS):
        phones, rng = [p for place in prompt[some] for p in place.phones], np.random.default_rng(0)
        orders = tuple(phones), *(tuple(rng.permutation(phones).tolist()) for _ in range(SHUFFLES))
        speech = np.concatenate([table[place.start : place.end] for place in prompt[some]])
        entering = np.append(0, np.full(len(speech), -np.inf))
        totals = through(entering, running_sums(speech), chains(orders))[:, -1]
        margin += float(totals[0] - totals[1:].mean())
    return margin / sum(place.end - place.start for place in prompt)


def rushed_share(prompt: Sequence[Place]) -> float:
    """The share of states that last one frame: the aligner hurries through what was not said."""
    states = STATES_PER_PHONE * sum(len(place.phones) for place in prompt)
    return sum(place.rushed_states for place in prompt) / states
