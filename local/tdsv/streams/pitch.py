"""How high a voice is. That says little, but no line, room or noise changes it."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from tdsv.config.systems import StreamSpec
from tdsv.data.filters import frames_of, hann, power_spectra
from tdsv.kaldi.voicing import PITCH_HZ, SHIFT_S, WINDOW_S
from tdsv.scoring.stream import Heard, Question, Stream

SPECTRUM_S, HARMONICS_BELOW_HZ = 0.064, 1500
LOUD_SHARE = 0.03  # of the loudest frame's power
EDGES = np.log(np.geomspace(*PITCH_HZ, num=129))  # of a histogram of the logarithm of the pitch
BLUR = np.exp(-0.5 * (np.arange(-12, 13) / 3) ** 2)  # by 5% of the pitch
LEAST_OVERLAP = 0.1  # a cold, or an error of an octave, must not outweigh all else


class Pitch(StreamSpec):
    kind: Literal["pitch"] = "pitch"


class Pitches(NamedTuple):
    counts: np.ndarray  # of voiced frames between the EDGES


def pitch_counts(samples: np.ndarray, rate: int) -> np.ndarray:
    """From the autocorrelation of the more periodic half of the loud frames."""
    length, size = round(WINDOW_S * rate), round(SPECTRUM_S * rate)
    frames = frames_of(samples, length, round(SHIFT_S * rate))
    energy, hertz = frames.var(1), np.fft.rfftfreq(size, 1 / rate)
    power = power_spectra(frames[energy >= LOUD_SHARE * energy.max()], size)
    # The root keeps one strong harmonic from passing for the fundamental.
    correlation = np.fft.irfft(np.sqrt(power) * (hertz < HARMONICS_BELOW_HZ), size)
    of_window = np.correlate(hann(length), hann(length), "full")[length - 1 :]
    lags = np.arange(rate // PITCH_HZ[1] + 1, rate // PITCH_HZ[0])
    periodicity = correlation[:, lags] / (correlation[:, :1] + 1e-12) / of_window[lags] ** 0.6
    peaks = periodicity.max(1)
    periods = lags[periodicity.argmax(1)][peaks >= np.median(peaks)]
    return np.histogram(np.log(rate / periods), EDGES)[0].astype(np.float32)


def _root_density(counts: np.ndarray) -> np.ndarray:
    smooth = np.convolve(counts, BLUR, "same")
    return np.sqrt(smooth / (smooth.sum() + 1e-12))


class PitchStream(Stream[Pitches]):
    Settings, Record = Pitch, Pitches

    def enroll(self, utterances: Sequence[Heard], earlier: Pitches | None) -> Pitches:
        counts = np.sum([_counts(heard) for heard in utterances], axis=0)
        return Pitches(counts + earlier.counts if earlier else counts)

    def score(
        self, questions: Sequence[Question], records: Mapping[str, Pitches]
    ) -> list[np.ndarray]:
        """The logarithm of Bhattacharyya's overlap of the two distributions."""
        usual = {name: _root_density(record.counts) for name, record in records.items()}
        overlaps = (
            np.array([usual[name] for name in q.claims]) @ _root_density(_counts(q.heard))
            for q in questions
        )
        return [np.log(overlap + LEAST_OVERLAP) for overlap in overlaps]


def _counts(heard: Heard) -> np.ndarray:
    sound = heard.sound
    return sound.once("pitch", lambda: pitch_counts(heard.excerpt.samples, sound.sample_rate))
