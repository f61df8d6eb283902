"""From the streams' scores to the voice's log-likelihood ratio, with an account of its parts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdsv.scoring.calibration import Calibration
from tdsv.scoring.coverage import Sides
from tdsv.scoring.quality import Quality
from tdsv.scoring.stream import Heard


class Weighed(NamedTuple):
    """The ratio of each claim is the sum of its `phone_terms`, and also of the next three."""

    phone_terms: np.ndarray  # (claims, phones)
    streams: np.ndarray  # (claims, streams)
    conditions: np.ndarray  # (claims,) for the channels and lengths of the two sides
    unfamiliar: np.ndarray  # (claims,) 0, or less for audio that calibration did not cover
    is_outside: np.ndarray  # (claims,) see `coverage.Assessment`
    is_in_doubt: np.ndarray  # (claims,)


def weigh(
    calibration: Calibration,
    terms: np.ndarray,
    enrolments: Sequence[Quality],
    heard: Heard,
    speech_s: float,
) -> Weighed:
    """`terms` are the streams' scores, as (streams, claims, phones)."""
    sides = Sides(
        np.array([quality.speech_s for quality in enrolments]),
        np.full(len(enrolments), speech_s),
        np.array([quality.mean for quality in enrolments]),
        np.tile(heard.quality, (len(enrolments), 1)),
    )
    weighted = np.reshape(calibration.weights, (-1, 1, 1)) * terms
    fused = weighted.sum((0, 2))
    assessed = calibration.assess(fused, sides)
    offset, at_one = calibration.speaker(np.array([[0], [1]]), speech_s)
    slope, frames = at_one - offset, heard.alignment.phone_frames
    weighted *= slope
    conditions, unfamiliar = offset + slope * (assessed.margin - fused), -slope * assessed.discount
    phone_terms = weighted.sum(0) + np.outer(conditions + unfamiliar, frames / frames.sum())
    return Weighed(
        phone_terms,
        weighted.sum(2).T,
        conditions,
        unfamiliar,
        assessed.is_outside,
        assessed.is_in_doubt,
    )
