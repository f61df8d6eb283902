"""Weights for a sum of systems' scores, learnt on other speakers than those of each trial."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdsv.errors import InputError
from tdsv.scoring.calibration import fit_ratio

FOLDS = 4


class Scored(NamedTuple):
    scores: np.ndarray  # (trials, systems)
    speakers: np.ndarray  # (trials, 2): the claimed and the tested one, or "" if unknown


def held_out_weights(
    trials: Scored, known: Scored, is_target: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks that share out the `trials`, each with its systems' weights and then an offset.

    They are fitted on the `known` trials in which neither speaker's fold takes part. A speaker who
    is in no known trial has no fold.
    """
    fold_of = {s: k % FOLDS for k, s in enumerate(sorted(set(known.speakers.flat) - {""}))}
    folds, known_folds = (
        np.sort(np.reshape([fold_of.get(s, -1) for s in each.speakers.flat], (-1, 2)))
        for each in (trials, known)
    )
    for pair in np.unique(folds, axis=0):
        others = ~np.isin(known_folds, pair[pair >= 0]).any(1)
        if len(set(is_target[others])) < 2:
            raise InputError(
                "Too few speakers have target and impostor trials to learn a fusion's weights on "
                "other speakers: give it `weights` or `development`."
            )
        yield (folds == pair).all(1), _logistic(known.scores[others], is_target[others])


def _logistic(scores: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    ratio = fit_ratio(scores, np.ones(len(scores)), is_target)  # as if all were equally long
    *at_one, offset = ratio(np.eye(scores.shape[1] + 1)[:, :-1], 1)
    return np.append(at_one - offset, offset)
