"""Speaker-independent training: the schedule, run by either binding on data held in memory."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np

from tdsv.data.transcript import SILENCE, Transcript
from tdsv.errors import InputError
from tdsv.kaldi.aligner import align
from tdsv.kaldi.binding import Binding, Model
from tdsv.kaldi.graphs import compile_graph, states_of
from tdsv.kaldi.topology import (
    STATES_PER_PHONE,
    Parameters,
    leave_id,
    model_text,
    state_of,
    stay_id,
)

log = logging.getLogger(__name__)

# power 0 gives every state the same number of Gaussians, as far as min_count frames each allow.
UPDATE_OPTIONS = {
    "power": 0.0,
    "min_count": 20.0,
    "min_gaussian_occupancy": 5.0,
    "perturb_factor": 0.2,
}
FLAT_START_ROUNDS = 5
PASSES_PER_ROUND = 3
# A growing model needs no more frames for each Gaussian than this; the last round gets more.
GROWING_FRAMES, FINAL_FRAMES = 120, 1000
# Rounds before the last two align about this many frames, a different share each time.
EARLY_ALIGNMENT_FRAMES = 150_000
GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples cover [0, 1) most evenly

AlignedFrames = tuple[np.ndarray, np.ndarray]  # (frames, dimensions), and each one's transition-id


def schedule(gaussians: int) -> list[int]:
    """Gaussians per state in each round: about doubling, then once more at full size."""
    sizes = [gaussians, gaussians]
    while sizes[0] > 1:
        sizes.insert(0, (sizes[0] + 1) // 2)
    return sizes


def equal_alignment(transcript: Transcript, frames: int) -> np.ndarray:
    """The flat start: the usual pronunciation between two silences, spread evenly."""
    phones = [p for readings in transcript for word in readings[0] for p in word.pronunciations[0]]
    states = np.array(states_of([SILENCE, *phones, SILENCE]))
    segment = np.arange(frames) * len(states) // frames
    first = np.diff(segment, prepend=-1) > 0
    return np.where(first, leave_id(states[segment]), stay_id(states[segment]))


def _thin_out(transition_ids: np.ndarray, limit: int, turn: int) -> np.ndarray:
    """Indices of about `limit` evenly spread frames of each state, grouped by state.

    A frame's lot depends on its position alone, so one frame that moves to another state hardly
    changes which of the others are taken.
    """
    states = state_of(transition_ids).astype(np.int16)
    lots = np.arange(len(states)) * GOLDEN_RATIO + turn / PASSES_PER_ROUND
    lots -= np.floor(lots)
    chosen = np.flatnonzero(lots * np.bincount(states)[states] < limit)
    return chosen[np.argsort(states[chosen], kind="stable")]


def _grow(
    binding: Binding,
    states: int,
    sizes: Sequence[int],
    aligned_frames: Callable[[Model | None, int], AlignedFrames],
    threads: int,
    seed: int,
) -> bytes:
    """Viterbi training from one global Gaussian; `aligned_frames` gives each round its data."""
    frames, ids = aligned_frames(None, 0)
    mean, variance = (np.tile(f(frames, 0, np.float64), (states, 1, 1)) for f in (np.mean, np.var))
    flat = Parameters(np.ones((states, 1)), mean, variance + 1e-3, np.full(states, 0.75))
    model = binding.Model(model_text(flat))
    for round_, size in enumerate(sizes):
        if round_:
            frames, ids = aligned_frames(model, round_)
        counts = np.bincount(ids, minlength=2 * states + 1)
        last = round_ == len(sizes) - 1
        passes = 1 if size == 1 else PASSES_PER_ROUND
        for turn in range(passes):
            per_gaussian = FINAL_FRAMES if last or size == 1 else GROWING_FRAMES
            rows = _thin_out(ids, per_gaussian * size, turn)
            # Splitting follows a round's first pass, so that the others settle the new Gaussians.
            mixup = states * size if turn == 0 and size > 1 else 0
            options = {**UPDATE_OPTIONS, "mixup": mixup, "seed": seed}
            loglike = model.reestimate(frames.take(rows, 0), ids[rows], counts, options, threads)
        log.info(
            "round %d of %d: %d Gaussians per state, log-likelihood %.2f per frame",
            *(round_ + 1, len(sizes), size, loglike / len(rows)),
        )
    return model.to_bytes()


def train_hmm(
    binding: Binding,
    utterances: Sequence[tuple[np.ndarray, Transcript]],
    phones: int,
    gaussians: int,
    threads: int,
    beam: float | None = None,
    seed: int = 0,
) -> bytes:
    """Phone HMMs from a flat start, as the content of a `.mdl` file."""
    features, transcripts = zip(*utterances, strict=True)
    sizes = [1] * FLAT_START_ROUNDS + schedule(gaussians)
    stride = max(1, sum(map(len, features)) // EARLY_ALIGNMENT_FRAMES)
    graph = cache(compile_graph)

    def transition_ids(model: Model | None, index: int) -> np.ndarray | None:
        if model is None:
            return equal_alignment(transcripts[index], len(features[index]))
        path = align(model, graph(transcripts[index]), features[index], beam)
        return path[0].transition_ids if path else None

    def realign(model: Model | None, round_: int) -> AlignedFrames:
        step = stride if 0 < round_ < len(sizes) - 2 else 1
        chosen = range(round_ % step, len(features), step)
        with ThreadPoolExecutor(threads) as pool:
            paths = pool.map(partial(transition_ids, model), chosen)
            kept = {i: ids for i, ids in zip(chosen, paths, strict=True) if ids is not None}
        if not kept:
            raise InputError("No training utterance aligns: do the transcripts fit the audio?")
        return np.concatenate([features[i] for i in kept]), np.concatenate(list(kept.values()))

    return _grow(binding, STATES_PER_PHONE * phones, sizes, realign, threads, seed)


def train_on_alignment(
    binding: Binding, data: AlignedFrames, phones: int, gaussians: int, threads: int, seed: int
) -> bytes:
    """Phone HMMs for one front end, on the alignment that another one gave."""
    return _grow(
        binding, STATES_PER_PHONE * phones, schedule(gaussians), lambda *_: data, threads, seed
    )


def with_pause_noise(parameters: Parameters, weight: float) -> Parameters:
    """Let silence hold any sound, at a price. Or else a lip smack is taken for the first word."""
    weights, means, variances, self_loops = parameters
    shares = weights[..., None] / len(weights)
    mean = (shares * means).sum((0, 1))
    variance = (shares * (variances + (means - mean) ** 2)).sum((0, 1))
    added = np.where(np.arange(len(weights)) < STATES_PER_PHONE, weight, 0)[:, None]
    return Parameters(
        np.hstack([weights * (1 - added), added]),
        np.insert(means, weights.shape[1], mean, axis=1),
        np.insert(variances, weights.shape[1], variance, axis=1),
        self_loops,
    )


def train_gmm(
    binding: Binding, frames: np.ndarray, gaussians: int, threads: int, seed: int
) -> bytes:
    """A model of one state, which needs no transcripts."""
    data = frames, np.full(len(frames), stay_id(0))
    return _grow(binding, 1, schedule(gaussians), lambda *_: data, threads, seed)
