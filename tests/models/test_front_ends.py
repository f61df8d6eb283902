"""The front end of `default`: what it must not notice, and what it must."""

import numpy as np
import pytest

from tdsv.config.acoustic import Mfcc
from tdsv.data.effects import Channel, through
from tdsv.data.filters import filtered, quantile
from tdsv.kaldi import kalpy_binding
from tdsv.kaldi.cleaning import without_clicks, without_noise, without_rumble
from tdsv.kaldi.features import log_bands, mfcc_options
from tdsv.kaldi.sound import Sound
from tdsv.scoring.quality import PROBLEMS, measure_quality
from tdsv.streams.pitch import EDGES, pitch_counts

RATE = 8000
TIME = np.arange(3 * RATE) / RATE


def syllables(pitch_hz=130):
    """Harmonics that swell three times a second, between pauses."""
    cycles = np.cumsum(pitch_hz * (1 + 0.04 * np.sin(7 * TIME))) / RATE
    harmonics = range(1, int(3700 / pitch_hz))
    voice = sum(np.sin(2 * np.pi * k * cycles + k * k) / k for k in harmonics)
    swell = np.maximum(0, np.sin(2 * np.pi * 3 * TIME)) * (abs(TIME - 1.5) < 1.15)
    hiss = np.random.default_rng(0).normal(0, 2e-4, len(TIME))
    return (0.05 * voice * swell + hiss).astype(np.float32)


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 1])
def test_the_quick_quantile_is_numpys(share):
    values = np.random.default_rng(0).normal(size=(38, 3))
    np.testing.assert_allclose(quantile(values, share), np.quantile(values, share, axis=0))


def error_db(found, wanted):
    return 20 * np.log10((found - wanted).std() / wanted.std())


@pytest.mark.parametrize(
    "added",
    [
        0.01 * np.sin(2 * np.pi * 50 * TIME + 1),
        0.01 * np.sin(2 * np.pi * 60 * TIME),
        0.3 * np.exp(-TIME / 0.4),
        0.5 + 0 * TIME,
    ],
    ids=["50 Hz", "60 Hz", "settling", "offset"],
)
def test_hum_and_offsets_are_removed(added):
    speech = syllables()
    assert error_db(without_rumble(speech + added, RATE), speech) < -25


def test_a_click_is_bridged_and_speech_is_left_alone():
    speech = syllables()
    clicked = speech.copy()
    clicked[1000:1024] += np.tile([0.9, -0.9], 12)
    assert error_db(without_clicks(clicked, RATE), speech) < -40
    assert (without_clicks(speech, RATE) == speech).all()


def test_steady_noise_is_lowered_and_the_length_is_kept():
    speech = syllables()[:-37]
    noisy = speech + np.random.default_rng(1).normal(0, 0.006, len(speech))
    assert error_db(without_noise(noisy, RATE), speech) < error_db(noisy, speech) - 3
    assert error_db(without_noise(speech, RATE), speech) < -40


def test_a_filter_hardly_changes_cepstra_with_a_floor_in_each_band():
    tilted = filtered(syllables(), RATE, lambda hertz: 0.2 + (hertz / 2500) ** 2)

    def change(front_end):
        one, other = (
            Sound(x, RATE, kalpy_binding).features(front_end) for x in (syllables(), tilted)
        )
        return error_db(other, one)

    by_band = change(Mfcc(normalize="loud-mean", band_floor_db=30))
    assert by_band < -25 and by_band < change(Mfcc(noise_floor_db=30)) - 6


@pytest.mark.parametrize(("corner_hz", "rate"), [(700, 8000), (4000, 8000), (3000, 16000)])
def test_the_corner_moves_the_bands_and_keeps_the_frames(corner_hz, rate):
    tone = 1000 * np.sin(2 * np.pi * 1000 * np.arange(rate) / rate).astype(np.float32)
    options = mfcc_options(Mfcc(mel_bands=40, corner_hz=corner_hz), rate)
    bands = log_bands(kalpy_binding, tone, options, 1.0)
    centres = np.linspace(*np.log1p(np.array([20, rate / 2]) / corner_hz), 42)[1:-1]
    assert len(bands) == 98
    assert bands[50].argmax() == np.abs(centres - np.log1p(1000 / corner_hz)).argmin()


@pytest.mark.parametrize("pitch_hz", [85, 130, 240])
@pytest.mark.parametrize("kinds", [(), ("telephone",)])
def test_the_pitch_is_found_without_its_fundamental_too(pitch_hz, kinds):
    counts = pitch_counts(through(syllables(pitch_hz), RATE, Channel(kinds, 1)), RATE)
    assert np.exp(np.average(EDGES[1:], weights=counts)) == pytest.approx(pitch_hz, rel=0.05)


def test_the_measures_of_quality_follow_the_channel_and_not_the_level():
    plain = measure_quality(syllables(), RATE)
    assert len(plain) == len(PROBLEMS)
    np.testing.assert_allclose(measure_quality(syllables() / 30, RATE), plain, atol=0.01)
    changed = {
        "too little sound from 62 to 219 Hz": through(
            syllables(), RATE, Channel(("telephone",), 1)
        ),
        "too much noise": through(syllables(), RATE, Channel(("noise",), 1)),
        "clipping": np.clip(syllables(), -0.01, 0.01),
    }
    for problem, samples in changed.items():
        index = [when_low for when_low, _ in PROBLEMS].index(problem)
        assert measure_quality(samples, RATE)[index] < plain[index] - 3
