"""Refusing audio unlike the cohort's, for bundles of format 1, which know nothing of channels.

They take a channel that enrolment and attempt share for a shared voice. But their stream that keeps
the cepstral mean shows it: how far speech lies from the base model is the channel's frequency
response, and the cohort's models say which response is usual.
"""

from collections.abc import Callable

import numpy as np

from tdsv.config.acoustic import Mfcc
from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.scoring.fusion import Fusion, Voice
from tdsv.scoring.stream import Heard
from tdsv.speaker.baum_welch import aligned_statistics
from tdsv.speaker.mixtures import Mixtures
from tdsv.verifier.format1 import mixture_streams

REGIONS, CEPSTRA = 10, 20  # of the spectrum, and those that describe it
LIFTER, LOWEST_HZ = 22, 20  # Kaldi's
# A region's gain against the cohort's: the range for what both sides share, and for an attempt.
SHARED_DB, ATTEMPT_DB = (-5.5, 11.0), (-9.0, 16.0)


def screen(fusion: Fusion) -> Callable[[Voice, Heard], str | None]:
    """Gives the problem with an attempt, if it has one."""
    for k, stream in enumerate(mixture_streams(fusion)):
        front_end = stream.settings.features
        if isinstance(front_end, Mfcc) and front_end.normalize != "mean" and stream.cohort:
            return _screen(fusion, k, front_end)
    return lambda *_: None


def _screen(fusion: Fusion, k: int, front_end: Mfcc) -> Callable[[Voice, Heard], str | None]:
    stream = mixture_streams(fusion)[k]
    base, to_db = stream.base, _to_db(front_end)
    speech = slice(STATES_PER_PHONE if len(base.weights) > 1 else 0, None)

    def centre(model: Mixtures) -> np.ndarray:
        means = model.means[speech if len(model.means) > 1 else slice(None), :, : len(to_db)]
        return (base.weights[speech, None] @ means).mean((0, 1))

    usual = np.mean([centre(model) for _, model in stream.cohort], axis=0) - centre(base)

    def gains_db(statistics: np.ndarray) -> np.ndarray:
        sums = statistics[speech, :, : 1 + len(to_db)].sum(1)
        expected = sums[:, 0] @ base.state_means[speech, : len(to_db)]
        return ((sums[:, 1:].sum(0) - expected) / sums[:, 0].sum() - usual) @ to_db

    def problem(voice: Voice, heard: Heard) -> str | None:
        aligned = heard.sound.features(front_end), heard.alignment
        attempt = gains_db(aligned_statistics(base, [aligned]))
        shared = np.median([attempt, gains_db(voice.records[k].statistics), 0 * attempt], axis=0)
        for who, gains, limits in (
            ("the enrolment and the attempt have", shared, SHARED_DB),
            ("the attempt has", attempt, ATTEMPT_DB),
        ):
            if (excess := gains - np.clip(gains, *limits)).any():
                return f"{who} {_described(excess, fusion.sample_rate)}"
        return None

    return problem


def _to_db(front_end: Mfcc) -> np.ndarray:
    """(cepstra, REGIONS): undoes Kaldi's lifter and DCT, and leaves out the level."""
    order, bands = np.arange(min(CEPSTRA, front_end.cepstra))[:, None], front_end.mel_bands
    cosines = np.sqrt(2 / bands) * np.cos(np.pi / bands * (np.arange(bands) + 0.5) * order)
    by_band = (order > 0) * cosines / (1 + LIFTER / 2 * np.sin(np.pi * order / LIFTER))
    regions = np.array_split(by_band, min(REGIONS, bands), axis=1)
    return 10 / np.log(10) * np.column_stack([region.mean(1) for region in regions])


def _described(excess: np.ndarray, sample_rate: int) -> str:
    worst = int(np.abs(excess).argmax())
    edges_hz = np.geomspace(700 + LOWEST_HZ, 700 + sample_rate / 2, len(excess) + 1) - 700  # mel
    low, high = edges_hz[worst : worst + 2].round(-1)
    return f"too {'much' if excess[worst] > 0 else 'little'} sound from {low:.0f} to {high:.0f} Hz"
