"""Recognising a recording that was used for enrolment, without keeping it.

A sketch is one bit for how each of a few cepstra moves, frame by frame. That detail is largely
chance, which no second take repeats, but it survives another format, level or amount of silence.
"""

import numpy as np

from tdsv.data.filters import fft_size
from tdsv.kaldi.alignment import Alignment

FRAMES, CEPSTRA = 200, 16
# Other takes by one speaker agree by less than this, plus chance / sqrt(frames); copies by more.
AGREEMENT, CHANCE = 0.32, 1.5


def _movement(cepstra: np.ndarray) -> np.ndarray:
    """Of the highest cepstra, which say least about the words: (frames - 2, CEPSTRA)."""
    change = cepstra[2:, -CEPSTRA:] - cepstra[:-2, -CEPSTRA:]
    return change / (np.abs(change).mean(1, keepdims=True) + 1e-6)


def sketch(cepstra: np.ndarray, alignment: Alignment) -> np.ndarray:
    """(FRAMES, CEPSTRA) signs from where the speech starts; 0 in pauses and past the end."""
    signs = np.sign(_movement(cepstra)) * alignment.is_speech[1:-1, None]
    signs = signs[alignment.is_speech[1:-1].argmax() :][:FRAMES]
    return np.pad(signs, ((0, FRAMES - len(signs)), (0, 0))).astype(np.int8)


def is_copy(sketches: np.ndarray, cepstra: np.ndarray) -> bool:
    """Whether any of the sketches, (recordings, FRAMES, CEPSTRA), is found in `cepstra`."""
    movement = np.pad(_movement(cepstra), ((FRAMES // 4, FRAMES), (0, 0)))
    size, signs = fft_size(len(movement)), sketches.astype(np.float32)
    # Each sketch's correlation with the movement, from every start.
    spectra = np.fft.rfft(signs.mT, size).conj() * np.fft.rfft(movement.T, size)
    agreement = np.fft.irfft(spectra.sum(1), size)[:, : len(movement) - FRAMES + 1]
    counts = np.abs(signs)
    needed = counts.sum((1, 2)) * (AGREEMENT + CHANCE / np.sqrt(counts.max(2).sum(1)))
    return bool((agreement.max(1) > needed).any())
