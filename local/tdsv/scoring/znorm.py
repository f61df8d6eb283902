"""What Z-Norm knows of a model: how the cohort's utterances score against it, unit by unit.

They say other things than the test utterance does, so a unit is matched by its phone or state.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.scoring.evidence import Evidence
from tdsv.scoring.tnorm import Spread, nearest_weights, sc2, sc_p, spread

MIN_UTTERANCES = 5  # a phone or state that fewer of them hold says nothing

# For each cohort utterance: its alignment, and the evidence of some models and of the base.
Hearing = Callable[[Sequence[str]], Iterable[tuple[Alignment | None, Evidence, Evidence]]]


def nearest_count(share: float, size: int) -> int:
    return max(3, round(share * size))


class Impostors:
    """Each model meets the cohort's utterances once, when it is first claimed."""

    def __init__(self, hear: Hearing, states: int) -> None:
        self._hear, self._states = hear, states
        # With a row for each utterance, and for units the states of the phone set.
        self._own: dict[str, Evidence] = {}
        self._base = Evidence(np.empty(0), np.empty(0))
        self._spreads: dict[tuple[str, str, float], Spread] = {}

    def meet(self, models: Iterable[str]) -> None:
        if not (new := sorted(set(models) - self._own.keys())):
            return
        tables = [
            np.concatenate([self._by_state(own, alignment), self._by_state(base, alignment)])
            for alignment, own, base in self._hear(new)
        ]
        *by_model, self._base = (Evidence(*pair) for pair in np.stack(tables, 2))
        self._own.update(zip(new, by_model, strict=True))

    def spread(
        self, models: Sequence[str], alignment: Alignment | None, unit: str, share: float
    ) -> Spread:
        """(models, units of this alignment), over the highest `share` of the utterances."""
        states = _speech_states(alignment)
        phones = states[::STATES_PER_PHONE] // STATES_PER_PHONE
        kinds = {"utterance": np.zeros(1, int), "phone": phones, "state": states}[unit]
        for key in {(model, unit, share) for model in models} - self._spreads.keys():
            self._spreads[key] = self._by_kind(*key)
        both = np.array([self._spreads[model, unit, share] for model in models])[:, :, kinds]
        return Spread(both[:, 0], both[:, 1])

    def _by_state(self, evidence: Evidence, alignment: Alignment | None) -> np.ndarray:
        """(models, 2, states + 1): log-likelihoods and frames, summed over each state's stays."""
        is_state = _speech_states(alignment)[:, None] == np.arange(self._states + 1)
        both = np.stack(np.broadcast_arrays(evidence.loglikes, evidence.frames), 1)
        return both[..., :-1] @ is_state

    def _by_kind(self, model: str, unit: str, share: float) -> Spread:
        own = self._own[model]
        with np.errstate(invalid="ignore"):  # an utterance holds only some of the units
            scores = sc_p(own, self._base, unit)
        holds = np.isfinite(scores)
        nearest = nearest_weights(sc2(own, self._base), nearest_count(share, len(scores)))
        weights = holds * nearest[:, None]
        weights = np.where(weights.sum(0) < MIN_UTTERANCES, holds, weights)
        is_rare = holds.sum(0) < MIN_UTTERANCES
        return spread(np.where(holds & ~is_rare, scores, 0), np.where(is_rare, 1, weights))


def _speech_states(alignment: Alignment | None) -> np.ndarray:
    return alignment.speech_states if alignment else np.zeros(1, int)
