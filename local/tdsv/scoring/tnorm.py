"""The scores of Toledano et al.: sc1, sc2, and T-Norm by utterance, phoneme or state."""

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


def tnorm_terms(speakers: Evidence, cohort: Evidence, base: Evidence, unit: str) -> np.ndarray:
    """N*(i) / N* x (sc_p(i) - mu_C(i)) / sigma_C(i), as (models, units). The score is their sum."""
    impostors = sc_p(cohort, base, unit)
    mean, deviation = impostors.mean(0), impostors.std(0)
    deviation[deviation < MIN_DEVIATION] = np.inf
    frames = by_unit(base.frames, unit)
    return (sc_p(speakers, base, unit) - mean) / deviation * frames / frames.sum()
