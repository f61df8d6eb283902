"""The simulated channels, and the conditions that are made of them."""

import numpy as np
import pytest

from tdsv.config.channels import CHANNEL_KINDS
from tdsv.config.conditions import Conditions
from tdsv.corpora.protocols import crossed
from tdsv.data.audio import load
from tdsv.data.conditions import simulate
from tdsv.data.corpus import Models, Protocol, Utterance
from tdsv.data.effects import Channel, through
from tdsv.data.prepared import read_recordings
from tdsv.data.source import Audio

RATE, SEEDS = 8000, range(6)
WHITE = np.random.default_rng(0).normal(0, 0.05, 2 * RATE).astype(np.float32)
BURST = WHITE * (abs(np.arange(len(WHITE)) - RATE) < RATE / 2)  # from 0.5 to 1.5 s


def heard(samples, kind, seed, rate=RATE):
    return through(samples, rate, Channel((kind,), seed))


def level_db(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)) + 1e-20)


def bands_db(samples):
    """In 40 bands of 100 Hz."""
    spectrum = np.abs(np.fft.rfft(samples)[:-1]) ** 2
    return 10 * np.log10(spectrum.reshape(40, -1).mean(1))


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("kind", CHANNEL_KINDS)
def test_a_channel_follows_its_seed_and_keeps_length_level_and_timing(kind, rate):
    said = BURST[:-3]
    results = [heard(said, kind, seed, rate) for seed in SEEDS]
    assert np.array_equal(results[0], heard(said, kind, 0, rate))
    assert len({result.tobytes() for result in [said, *results]}) > 3
    for result in results:
        assert (result.shape, result.dtype) == (said.shape, np.float32)
        assert result.std() == pytest.approx(said.std(), rel=1e-3)
        likeness = np.correlate(result[7900:10100], said[8000:10000])
        assert abs(likeness.argmax() - 100) <= rate / 1000
    assert not heard(np.zeros(rate, np.float32), kind, 0, rate).any()


@pytest.mark.parametrize("seed", SEEDS)
def test_each_kind_does_what_it_says(seed):
    def gain_db(kind, samples=WHITE):
        return bands_db(heard(samples, kind, seed)) - bands_db(samples)

    curve = gain_db("equalizer")
    assert np.ptp(curve[3:]) > 4 and np.median(abs(curve - gain_db("equalizer", BURST))) < 0.5

    line = gain_db("telephone")
    assert line[0] < line[5:25].mean() - 15 and line[-1] < line[5:25].mean() - 3

    tone = np.sin(np.arange(RATE, dtype=np.float32) * 0.3) / 10
    assert 5 < level_db(tone) - level_db(heard(tone, "codec", seed) - tone) < 50

    noisy = heard(BURST, "noise", seed)
    added = noisy - BURST * (noisy @ BURST) / (BURST @ BURST)
    assert 7 < level_db(BURST) - level_db(added) < 25
    assert level_db(noisy[:3900]) > level_db(BURST) - 45

    room = heard(BURST, "room", seed)
    before, soon, late = (level_db(room[at : at + 400]) for at in (3500, 12000, 15000))
    assert before < -100 and soon > level_db(BURST) - 20 and late < soon - 20

    swelling = WHITE * np.geomspace(0.01, 3, len(WHITE), dtype=np.float32)
    gains = heard(swelling, "distortion", seed) / swelling
    assert gains.min() > 0 and gains.max() / gains.min() > 1.1  # no filter, and no fixed gain


def simulated(condition, utterances=None, seed=0):
    pool = {f"{s}-{i}": Utterance(Audio(""), str(s)) for s in range(48) for i in range(5)}
    lists = {f"{s}{m}": (f"{s}-0", f"{s}-1") for s in range(48) for m in "ab"}
    trials = crossed(Models(lists), [name for name in pool if name[-1] > "1"], pool)
    asked = Conditions((condition,), "main", utterances, seed)
    return simulate(condition, Protocol(Models(lists), trials), pool, asked)


def channels(utterances):
    return {(u.audio.effect, u.audio.effect_seed) for u in utterances}


def test_each_side_draws_its_channels_as_documented():
    protocol, tests, models, _ = simulated("noise-test")
    assert models is None and len(channels(tests.values())) == 144
    assert len(protocol.trials) == 96 * 144

    _, tests, models, enrolled = simulated("room-enroll")
    assert channels(tests.values()) == {(None, 0)} and len(channels(enrolled.values())) == 96
    assert all(len(channels(map(enrolled.get, own))) == 1 for own in models.utterances.values())

    protocol, tests, models, enrolled = both = simulated("codec-both")
    assert len(channels(tests.values())) == 3 and len(protocol.trials) == 3 * 32 * 48
    for trial in protocol.trials:
        own = map(enrolled.get, models.utterances[trial.model])
        assert len(channels([tests[trial.utterance], *own])) == 1
    assert simulated("codec-both") == both != simulated("codec-both", seed=1)

    few = [simulated(name, 2).protocol.trials for name in ("noise-test", "room-both")]
    assert few[0] == few[1] and len(few[0]) == 3 * 32 * 32


def test_a_prepared_utterance_carries_its_channel(experiment):
    def add():
        experiment.config["conditions"] = ["telephone-both"]

    changed = {name.split("/")[0] for name in experiment.rewritten_by(add)}
    assert changed == {"telephone-both-enroll", "telephone-both-test", "summary.json"}
    plain, changed = (
        read_recordings(experiment.out / f"{name}-test/audio.json")["ann-3"]
        for name in ("main", "telephone-both")
    )
    expected = heard(load(plain.audio, RATE), "telephone", changed.audio.effect_seed)
    assert np.array_equal(load(changed.audio, RATE), expected) and changed.digest != plain.digest

    experiment.config["conditions"] = ["phone-both"]
    assert "did you mean 'telephone-both'" in experiment.problems()[0]
