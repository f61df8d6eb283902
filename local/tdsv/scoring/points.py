"""Log-likelihoods as points, whose scale depends on no front end, channel or number of models."""

from collections.abc import Sequence

import numpy as np

from tdsv.kaldi.topology import STATES_PER_PHONE

ADAPTED_WEIGHT = 0.45  # of the speaker's models together; the aligner's have the rest
MEAN_LOSS = 18.0  # of the speech states in the frames of speech: about their loss in nats
# By rank, a state loses LOSS_PER_STEP for each step down these shares of all states, best first.
RANK_STEPS, LOSS_PER_STEP = np.array([0, 0.05, 0.135, 0.285, 0.55, 1]), 5.0


def _loss_by_likelihood(table: np.ndarray) -> np.ndarray:
    loss, is_speech = table.max(1, keepdims=True) - table, table.argmax(1) >= STATES_PER_PHONE
    usual = (loss[is_speech] if is_speech.any() else loss)[:, STATES_PER_PHONE:].mean()
    return loss * (MEAN_LOSS / (usual + 1e-6))


def _loss_by_rank(table: np.ndarray) -> np.ndarray:
    """Interpolated between the steps, so that a tiny change of a likelihood stays tiny."""
    ranks = np.round(RANK_STEPS * (table.shape[1] - 1)).astype(int)
    levels = np.sort(table, axis=1)[:, -1 - ranks].T[:, :, None]
    steps = np.zeros_like(table)
    for upper, lower in zip(levels, levels[1:], strict=False):
        steps += np.clip((upper - table) / (upper - lower + 1e-6), 0, 1)
    return LOSS_PER_STEP * steps


def points(aligner: np.ndarray, adapted: Sequence[np.ndarray]) -> np.ndarray:
    """From (frames, states) log-likelihoods: 0 for a frame's best state, and less for the others.

    The rank limits the loss, since a phone that was rare in training can lose without bound.
    """
    table = aligner
    if adapted:
        table = (1 - ADAPTED_WEIGHT) * aligner + ADAPTED_WEIGHT * np.mean(adapted, axis=0)
    return -np.minimum(_loss_by_likelihood(table), _loss_by_rank(table))
