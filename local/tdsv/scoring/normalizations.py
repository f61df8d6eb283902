"""The normalizations, by their `kind` in workflow/schemas/system.yaml.

Each goes through a batch's attempts, and gives a score for every claim, or its terms by unit.
"""

from collections.abc import Callable, Iterator

import numpy as np

from tdsv.scoring.evidence import cell_loglikes
from tdsv.scoring.posterior import log_denominator
from tdsv.scoring.scorer import Batch, Settings
from tdsv.scoring.tnorm import mean_loglike, sc1, sc2, tnorm_terms
from tdsv.speaker.likelihood import Panel

Normalization = Callable[[Batch, Settings], Iterator[np.ndarray]]
_BY_KIND: dict[str, Normalization] = {}


def normalize(batch: Batch, settings: Settings) -> list[np.ndarray]:
    """For each attempt, (claims, units): what each unit adds to each claim's score."""
    return [terms.reshape(len(terms), -1) for terms in _BY_KIND[settings["kind"]](batch, settings)]


def normalization(kind: str) -> Callable[[Normalization], Normalization]:
    return lambda function: _BY_KIND.setdefault(kind, function)


@normalization("none")
def none(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    if settings["subtract_base"]:
        return map(sc1 if batch.keep_silence else sc2, batch.claimed, batch.base)
    return (mean_loglike(claimed, batch.keep_silence) for claimed in batch.claimed)


@normalization("tnorm")
def tnorm(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    rows = batch.scorer.cohort_ranks < (settings["models_per_speaker"] or np.inf)
    for claimed, cohort, base in zip(batch.claimed, batch.cohort, batch.base, strict=True):
        yield tnorm_terms(claimed, cohort.of(rows), base, settings["unit"], settings["nearest"])


@normalization("posterior")
def posterior(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    place = {name: i for i, name in enumerate(batch.speakers)}
    choice = settings["highest"], settings["include_claimed"], settings["combine"]
    for attempt, claimed, row in zip(batch.attempts, batch.claimed, batch.registered, strict=True):
        places = np.array([place[name] for name in attempt.claims])
        yield mean_loglike(claimed, batch.keep_silence) - log_denominator(row, places, *choice)


@normalization("pooled-a")
@normalization("pooled-b")
def pooled(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    model = batch.scorer.pooled[settings["kind"], settings["gaussians"]]
    by_attempt = cell_loglikes(Panel([model]), batch.shared_cells)
    for claimed, loglikes in zip(batch.claimed, by_attempt, strict=True):
        yield mean_loglike(claimed, batch.keep_silence) - loglikes.mean(dtype=np.float64)
