"""The normalizations. To add one, write a function here: nothing else has to change.

Each goes through a batch's attempts, and gives a score for every claim, or its terms by unit.
"""

from collections.abc import Iterator

import numpy as np

from tdsv.config.systems import MixtureSystem
from tdsv.config.systems import Normalization as Settings
from tdsv.scoring.evidence import cell_loglikes
from tdsv.scoring.posterior import log_denominator
from tdsv.scoring.registry import Need, Registry
from tdsv.scoring.scorer import Batch
from tdsv.scoring.tnorm import mean_loglike, normalized_terms, sc1, sc2, tnorm_terms
from tdsv.scoring.znorm import nearest_count
from tdsv.speaker.likelihood import Panel

NORMALIZATIONS = Registry()
normalization, normalize = NORMALIZATIONS.declare, NORMALIZATIONS.apply


def _optional_count(minimum: int, description: str) -> dict[str, object]:
    return {
        "type": ["integer", "null"],
        "minimum": minimum,
        "default": None,
        "description": description,
    }


def needs(system: MixtureSystem) -> Need | None:
    return NORMALIZATIONS[system.normalization.kind].needs


def hears_cohort(system: MixtureSystem) -> bool:
    """Whether it needs the cohort's speech, beside its models."""
    return system.normalization.kind in ("znorm", "snorm")


@normalization(
    "none",
    subtract_base={
        "type": "boolean",
        "default": True,
        "description": "True gives sc1 or sc2; false, the raw likelihood.",
    },
)
def none(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    if settings["subtract_base"]:
        return map(sc1 if batch.keep_silence else sc2, batch.claimed, batch.base)
    return (mean_loglike(claimed, batch.keep_silence) for claimed in batch.claimed)


_UNIT = {
    "enum": ["utterance", "phone", "state"],
    "default": "state",
    "description": "Where scores are normalized.",
}


@normalization(
    "tnorm",
    needs="cohort",
    unit=_UNIT,
    models_per_speaker=_optional_count(
        1, "Use each cohort speaker's first so many models, by name."
    ),
    nearest=_optional_count(3, "Use about so many cohort models, those that score highest."),
    scale={
        "type": "boolean",
        "default": True,
        "description": "Divide by the cohort's deviation, which noise shrinks.",
    },
    duration_power={
        "type": "number",
        "minimum": 0,
        "maximum": 1,
        "default": 1,
        "description": "A unit counts by its frames to this power; below 1, long ones count less.",
    },
    warps={
        "type": "array",
        "items": {"type": "number", "minimum": 0.8, "maximum": 1.25},
        "default": [],
        "description": "Add copies of the cohort with their frequencies warped by these factors.",
    },
    training_speakers={
        "type": "integer",
        "minimum": 0,
        "default": 0,
        "description": "Add up to so many training speakers to the cohort.",
    },
)
def tnorm(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    rows = batch.scorer.cohort_ranks < (settings["models_per_speaker"] or np.inf)
    choice = settings["unit"], settings["nearest"], settings["scale"], settings["duration_power"]
    members = batch.scorer.cohort_speakers
    evidence = zip(batch.attempts, batch.claimed, batch.cohort, batch.base, strict=True)
    for attempt, claimed, cohort, base in evidence:
        strangers = [member not in attempt.excluded for member in members]
        yield tnorm_terms(claimed, cohort.of(rows & strangers), base, *choice)


_NEAREST_SHARE = {
    "type": "number",
    "exclusiveMinimum": 0,
    "maximum": 1,
    "default": 1,
    "description": "Use about this share of the cohort's utterances and models, those that score "
    "highest. Below 1, S-Norm is adaptive.",
}


@normalization("znorm", needs="cohort", unit=_UNIT, nearest_share=_NEAREST_SHARE)
def znorm(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    impostors, unit = batch.scorer.impostors, settings["unit"]
    assert impostors
    impostors.meet(name for attempt in batch.attempts for name in attempt.claims)
    for attempt, claimed, base in zip(batch.attempts, batch.claimed, batch.base, strict=True):
        usual = impostors.spread(attempt.claims, attempt.alignment, unit, settings["nearest_share"])
        yield normalized_terms(claimed, base, unit, usual)


@normalization("snorm", needs="cohort", unit=_UNIT, nearest_share=_NEAREST_SHARE)
def snorm(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    nearest = nearest_count(settings["nearest_share"], len(batch.scorer.cohort))
    evidence = zip(znorm(batch, settings), batch.claimed, batch.cohort, batch.base, strict=True)
    for by_znorm, claimed, cohort, base in evidence:
        yield (by_znorm + tnorm_terms(claimed, cohort, base, settings["unit"], nearest)) / 2


@normalization(
    "posterior",
    needs="registered",
    highest=_optional_count(1, "Sum over only so many speakers, those that score highest."),
    include_claimed={
        "type": "boolean",
        "default": True,
        "description": "Whether the sum includes the claimed speaker.",
    },
    combine={
        "enum": ["log-of-sum", "sum-of-logs"],
        "default": "log-of-sum",
        "description": "How the speakers' likelihoods are combined.",
    },
    likelihood={
        "enum": ["per-frame", "whole"],
        "default": "per-frame",
        "description": "Sum each speaker's average for a frame, or as the paper writes it, the "
        "likelihood of the whole utterance.",
    },
)
def posterior(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    place = {name: i for i, name in enumerate(batch.speakers)}
    choice = settings["highest"], settings["include_claimed"], settings["combine"]
    for attempt, claimed, row in zip(batch.attempts, batch.claimed, batch.registered, strict=True):
        places = np.array([place[name] for name in attempt.claims])
        frames = len(attempt.features) if settings["likelihood"] == "whole" else 1
        own = mean_loglike(claimed, batch.keep_silence)
        yield frames * own - log_denominator(frames * row, places, *choice)


_GAUSSIANS = {
    "type": "integer",
    "minimum": 1,
    "maximum": 2048,
    "description": "Of the pooled model.",
}


@normalization("pooled-b", needs="pooled", gaussians=_GAUSSIANS | {"default": 64})
@normalization("pooled-a", needs="pooled", gaussians=_GAUSSIANS | {"default": 256})
def pooled(batch: Batch, settings: Settings) -> Iterator[np.ndarray]:
    model = batch.scorer.pooled[settings["kind"], settings["gaussians"]]
    by_attempt = cell_loglikes(Panel([model]), batch.shared_cells)
    for claimed, loglikes in zip(batch.claimed, by_attempt, strict=True):
        yield mean_loglike(claimed, batch.keep_silence) - loglikes.mean(dtype=np.float64)
