"""The normalizations. To add one, write a function here: nothing else has to change.

Each goes through a batch's attempts, and gives a score for every claim, or its terms by unit.
"""

from collections.abc import Iterator

import numpy as np

from tdsv.scoring.evidence import cell_loglikes
from tdsv.scoring.posterior import log_denominator
from tdsv.scoring.registry import Need, Registry
from tdsv.scoring.scorer import Batch, Settings
from tdsv.scoring.tnorm import mean_loglike, sc1, sc2, tnorm_terms
from tdsv.speaker.likelihood import Panel

NORMALIZATIONS = Registry()
normalization, normalize = NORMALIZATIONS.declare, NORMALIZATIONS.apply


def needs(system: Settings) -> Need | None:
    return NORMALIZATIONS[system["normalization"]["kind"]].needs


@normalization("none", subtract_base={"type": "boolean", "default": True})
def none(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    if settings["subtract_base"]:
        return map(sc1 if batch.keep_silence else sc2, batch.claimed, batch.base)
    return (mean_loglike(claimed, batch.keep_silence) for claimed in batch.claimed)


@normalization(
    "tnorm",
    needs="cohort",
    unit={"enum": ["utterance", "phone", "state"], "default": "state"},
    models_per_speaker={"type": ["integer", "null"], "minimum": 1, "default": None},
    nearest={"type": ["integer", "null"], "minimum": 3, "default": None},
    warps={
        "type": "array",
        "items": {"type": "number", "minimum": 0.8, "maximum": 1.25},
        "default": [],
    },
    training_speakers={"type": "integer", "minimum": 0, "default": 0},
)
def tnorm(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    rows = batch.scorer.cohort_ranks < (settings["models_per_speaker"] or np.inf)
    for claimed, cohort, base in zip(batch.claimed, batch.cohort, batch.base, strict=True):
        yield tnorm_terms(claimed, cohort.of(rows), base, settings["unit"], settings["nearest"])


@normalization(
    "posterior",
    needs="registered",
    highest={"type": ["integer", "null"], "minimum": 1, "default": None},
    include_claimed={"type": "boolean", "default": True},
    combine={"enum": ["log-of-sum", "sum-of-logs"], "default": "log-of-sum"},
)
def posterior(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    place = {name: i for i, name in enumerate(batch.speakers)}
    choice = settings["highest"], settings["include_claimed"], settings["combine"]
    for attempt, claimed, row in zip(batch.attempts, batch.claimed, batch.registered, strict=True):
        places = np.array([place[name] for name in attempt.claims])
        yield mean_loglike(claimed, batch.keep_silence) - log_denominator(row, places, *choice)


_GAUSSIANS = {"type": "integer", "minimum": 1, "maximum": 2048}


@normalization("pooled-b", needs="pooled", gaussians=_GAUSSIANS | {"default": 64})
@normalization("pooled-a", needs="pooled", gaussians=_GAUSSIANS | {"default": 256})
def pooled(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    model = batch.scorer.pooled[settings["kind"], settings["gaussians"]]
    by_attempt = cell_loglikes(Panel([model]), batch.shared_cells)
    for claimed, loglikes in zip(batch.claimed, by_attempt, strict=True):
        yield mean_loglike(claimed, batch.keep_silence) - loglikes.mean(dtype=np.float64)
