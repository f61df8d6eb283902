"""The demo's synthetic speakers. Run as a program by `demo`: the only code that loads Praat."""

import json
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
import soundfile
import soxr
from numpy.typing import NDArray
from parselmouth.praat import call

RATE = 16000  # so that the demo runs at either usual sample_rate
SYNTHESIS_RATE = 22050
VARIANTS = {"f": [f"Female{n}" for n in range(1, 6)], "m": [f"Male{n}" for n in range(1, 8)]}
BANDS_HZ = np.array([0, 300, 700, 1200, 1800, 2500, 3200, 4000, 8000])
TIMBRE_DB = 3.0  # how much the bands differ between speakers
CHANNEL_DB = 3.0  # and between one speaker's sessions
SNR_DB = (15, 30)


def speak(speaker: dict[str, Any], seed: int, folder: Path) -> None:
    rng = np.random.default_rng(zlib.crc32(f"{seed} {speaker['name']}".encode()))
    variant = str(rng.choice(VARIANTS[speaker["gender"]]))
    synthesizer = call("Create SpeechSynthesizer", "English (America)", variant)
    # Vocal tract scale, pitch, pitch range, and words per minute.
    voice = rng.uniform([0.92, 0.85, 0.6, 150], [1.08, 1.2, 1.4, 190])
    timbre_db = rng.normal(0, TIMBRE_DB, len(BANDS_HZ))
    for session in speaker["sessions"]:
        today = voice * np.exp(rng.normal(0, [0.015, 0.06, 0.1, 0.06]))
        gains_db = timbre_db + rng.normal(0, CHANNEL_DB, len(BANDS_HZ))
        snr_db, peak = rng.uniform(*SNR_DB), rng.uniform(0.15, 0.7)
        for file, text in session:
            clean = _say(synthesizer, text, today * np.exp(rng.normal(0, [0.008, 0.03, 0.1, 0.04])))
            padded = np.pad(clean, rng.integers(RATE // 10, RATE // 4, 2))
            samples = _equalise(padded, gains_db)
            samples += rng.normal(0, samples.std() * 10 ** (-snr_db / 20), len(samples))
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / file, samples * peak / abs(samples).max(), RATE, "PCM_16")


def _say(synthesizer: Any, text: str, voice: NDArray[np.float64]) -> NDArray[np.float64]:
    """Playing speech faster scales its formants, as a shorter vocal tract would."""
    scale, pitch, pitch_range, speed = map(float, voice)
    settings = (0.01, pitch / scale, min(pitch_range, 2.0), speed / scale, "IPA")
    call(synthesizer, "Speech output settings", SYNTHESIS_RATE, *settings)
    (sound,) = call(synthesizer, "To Sound", text, "no")
    return soxr.resample(sound.values[0], SYNTHESIS_RATE * scale, RATE, quality="MQ")


def _equalise(samples: NDArray[np.float64], gains_db: NDArray[np.float64]) -> NDArray[np.float64]:
    size = 1 << (len(samples) - 1).bit_length()
    gains = 10 ** (np.interp(np.fft.rfftfreq(size, 1 / RATE), BANDS_HZ, gains_db) / 20)
    return np.fft.irfft(np.fft.rfft(samples, size) * gains)[: len(samples)]


if __name__ == "__main__":
    job = json.load(sys.stdin)
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably: 1")
    for one in job["speakers"]:
        speak(one, job["seed"], Path(job["folder"]))
