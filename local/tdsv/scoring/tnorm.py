"""The scores of Toledano et al.: sc1, sc2, and T-Norm by utterance, phoneme or state."""

from typing import NamedTuple

import numpy as np

from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.scoring.evidence import Evidence

# A cohort that varies less than this, such as one of identical models, says nothing of a unit.
MIN_DEVIATION = 1e-4


def by_unit(segments: np.ndarray, unit: str) -> np.ndarray:
    """Sum (models, speech segments + silence) to (models, units); silence is dropped."""
    speech = segments[:, :-1]
    size = {"utterance": speech.shape[1], "phone": STATES_PER_PHONE, "state": 1}[unit]
    return speech if size == 1 else speech.reshape(len(speech), -1, size).sum(2)


def mean_loglike(evidence: Evidence, keep_silence: bool) -> np.ndarray:
    """Each model's log-likelihood per frame, (models,)."""
    units = slice(None if keep_silence else -1)
    return evidence.loglikes[:, units].sum(1) / evidence.frames[:, units].sum(1)


def sc1(speakers: Evidence, base: Evidence) -> np.ndarray:
    """(sum of acs_D - sum of acs_I) / N over all N frames, (models,)."""
    return mean_loglike(speakers, True) - mean_loglike(base, True)


def sc2(speakers: Evidence, base: Evidence) -> np.ndarray:
    """sum of acs_D / N_D - sum of acs_I / N_I, each over its own speech frames, (models,)."""
    return sc_p(speakers, base, "utterance")[:, 0]


def sc_p(speakers: Evidence, base: Evidence, unit: str) -> np.ndarray:
    """sc2 within each unit, (models, units)."""
    own, independent = (
        by_unit(e.loglikes, unit) / by_unit(e.frames, unit) for e in (speakers, base)
    )
    return own - independent


def nearest_weights(closeness: np.ndarray, count: int | None) -> np.ndarray:
    """An adaptive cohort: 1 for about the `count` models that score highest, 0 for the others.

    The edge is a ramp, so that a tiny change in the audio cannot make a score jump.
    """
    if count is None or len(closeness) <= count:
        return np.ones(len(closeness))
    ranked = np.sort(closeness)[::-1]
    inside, outside = ranked[count * 2 // 3], ranked[min(count * 4 // 3, len(ranked) - 1)]
    return np.clip((closeness - outside + 1e-9) / (inside - outside + 1e-9), 0, 1)


class Spread(NamedTuple):
    """Of impostors' scores in each unit. Each is (units,), or (models, units)."""

    mean: np.ndarray
    deviation: np.ndarray


def spread(impostors: np.ndarray, weights: np.ndarray) -> Spread:
    """From (impostors, units) scores, and their weights as (impostors, units or 1)."""
    shares = weights / weights.sum(0)
    mean = (shares * impostors).sum(0)
    deviation = np.sqrt((shares * (impostors - mean) ** 2).sum(0))
    return Spread(mean, np.where(deviation < MIN_DEVIATION, np.inf, deviation))


def _shares(base: Evidence, unit: str, duration_power: float = 1) -> np.ndarray:
    frames = by_unit(base.frames, unit)[0] ** duration_power
    return frames / frames.sum()


def normalized_terms(
    speakers: Evidence, base: Evidence, unit: str, impostors: Spread, duration_power: float = 1
) -> np.ndarray:
    """N*(i) / N* x (sc_p(i) - mu(i)) / sigma(i), as (models, units). The score is their sum.

    The impostors are other models on this utterance in T-Norm, and other utterances in Z-Norm.
    """
    shares = _shares(base, unit, duration_power)
    return (sc_p(speakers, base, unit) - impostors.mean) / impostors.deviation * shares


def tnorm_terms(
    speakers: Evidence,
    cohort: Evidence,
    base: Evidence,
    unit: str,
    nearest: int | None = None,
    scale: bool = True,
    duration_power: float = 1,
) -> np.ndarray:
    impostors = sc_p(cohort, base, unit)
    weights = nearest_weights(impostors @ _shares(base, unit), nearest)
    usual = spread(impostors, weights[:, None])
    if not scale:
        usual = Spread(usual.mean, np.ones_like(usual.mean))
    return normalized_terms(speakers, base, unit, usual, duration_power)


def by_phone(terms: np.ndarray, phones: int) -> np.ndarray:
    """Terms by state or by phone, summed to (models, phones)."""
    return terms.reshape(len(terms), phones, -1).sum(2)
