"""Running a pretrained network: from samples to its input, and through ONNX Runtime."""

import os
from collections.abc import Sequence
from functools import cache
from itertools import batched, chain

import numpy as np
import soxr

from tdsv.config.acoustic import Mfcc
from tdsv.config.embedding import Embedding
from tdsv.data.filters import frames_of, power_spectra
from tdsv.errors import InputError
from tdsv.kaldi.features import FULL_SCALE, log_bands, mfcc_options
from tdsv.kaldi.pauses import near_sound
from tdsv.kaldi.sound import Excerpt, Sound

# The builds on PyPI would otherwise report their use to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime  # noqa: E402

RATE, FRAME, SHIFT = 16000, 400, 160  # of both kinds of input
PAUSE_MARGIN_S = 0.08
LEVEL_DB = -25  # Resemblyzer's input is no logarithm, so it hears the level
BATCH_WINDOWS, SLANEY_BANDS = 16, 40
WESPEAKER = Mfcc().but(mel_bands=80)


@cache
def _slaney_filters() -> np.ndarray:
    """(frequencies, bands): triangles of equal area, evenly spaced up to 1 kHz, then in ratio."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, SLANEY_BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(FRAME, 1 / RATE)
    corners = frames_of(edges, 3, 1)
    triangles = [np.interp(hertz, own, (0, 2 / (own[2] - own[0]), 0)) for own in corners]
    return np.array(triangles, np.float32).T


def network_input(settings: Embedding, sound: Sound, excerpt: Excerpt) -> np.ndarray:
    """(frames, bands), of the speech without its pauses."""
    speech = excerpt.samples[near_sound(excerpt.samples, sound.sample_rate, PAUSE_MARGIN_S)]
    speech = soxr.resample(speech, sound.sample_rate, RATE)
    speech *= 10 ** (LEVEL_DB / 20) / (speech.std() + 1e-9)
    if settings.bands == "resemblyzer":
        return power_spectra(frames_of(speech, FRAME, SHIFT), FRAME) @ _slaney_filters()
    bands = log_bands(sound.binding, speech * FULL_SCALE, mfcc_options(WESPEAKER, RATE), 1.0)
    return bands - bands.mean(0)


def windows_of(frames: np.ndarray, length: int) -> list[np.ndarray]:
    """The fewest that cover the frames. Too few frames are repeated, up to their last one."""
    if len(frames) <= length:
        return [frames[np.arange(-length, 0) % len(frames)]]
    starts = np.linspace(0, len(frames) - length, -(-len(frames) // length)).astype(int)
    return [frames[start : start + length] for start in starts]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


class Network:
    """It takes the content of an ONNX file, and no path, so that it reads no other file."""

    def __init__(self, settings: Embedding, content: bytes) -> None:
        self.settings, self.content = settings, content
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers share out the cores themselves
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no narrower base
            raise InputError(f"{settings.network} is no usable ONNX file: {error}") from None

    def embed(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        """(utterances, dimensions), of unit length."""
        windows = [windows_of(frames, self.settings.window_frames) for frames in inputs]
        batches = batched(chain.from_iterable(windows), BATCH_WINDOWS, strict=False)
        vectors = unit_length(np.concatenate([self._run(np.array(batch)) for batch in batches]))
        counts = [len(own) for own in windows]
        return unit_length(np.add.reduceat(vectors, np.cumsum(counts) - counts))

    def _run(self, windows: np.ndarray) -> np.ndarray:
        """Older exports give something else before the embedding, which always comes last."""
        advice = "Check the stream's `network`, `bands` and `window_frames`."
        try:
            vectors = self._session.run(None, {self._session.get_inputs()[0].name: windows})[-1]
        except Exception as error:
            raise InputError(
                f"{self.settings.network} refuses its input: {error}", advice
            ) from None
        if vectors.ndim != 2 or len(vectors) != len(windows) or not np.isfinite(vectors).all():
            problem = f"{self.settings.network} gives no finite (batch, dimensions) embedding."
            raise InputError(problem, advice)
        return vectors
