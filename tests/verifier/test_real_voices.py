"""Enrolment and adaptation on AN4."""

import json
from collections import defaultdict
from contextlib import suppress

import numpy as np
import pytest
import soundfile

from running import tdsv
from tdsv import Verifier, errors
from tdsv.corpora.an4 import COHORT
from tdsv.data.audio import read_audio
from tdsv.data.effects import Channel, through


@pytest.fixture(scope="module")
def people(an4):
    """Each one's text and file, long phrases first; women come before men."""
    spoken = defaultdict(list)
    for name, said in sorted(an4.recordings().items(), reverse=True):
        if (speaker := name.split("-")[0]) not in COHORT:
            spoken[speaker].append(said)
    return [own for _, own in sorted(spoken.items()) if len(own) == 13]


@pytest.fixture
def verifier(an4, tmp_path):
    return Verifier(an4.exp / "verifier", tmp_path / "voices")


def is_refused(change, *arguments):
    with suppress(errors.DifferentVoice):
        change(*arguments)
        return False
    return True


def test_add_refuses_strangers_and_not_the_owner(verifier, people):
    strangers, owners = [], []
    for own, neighbour in zip(people[:40], people[1:], strict=False):
        with suppress(errors.EnrollmentRefused):
            verifier.enroll("ann", own[0:12:2], overwrite=True)
            if refused := is_refused(verifier.add, "ann", neighbour[1:7:2]):
                owners.append(is_refused(verifier.add, "ann", own[1:7:2]))
            strangers.append(refused)
    assert len(strangers) >= 37 and np.mean(strangers) >= 0.95 and np.mean(owners) <= 0.05


def test_enrolment_refuses_a_mix_of_two_people(verifier, people):
    pairs = enumerate(zip(people[:20], people[1:], strict=False))
    refused = [is_refused(verifier.enroll, str(k), a[:3] + b[3:6]) for k, (a, b) in pairs]
    assert np.mean(refused) >= 0.6


def test_enrolment_measures_each_recording_and_names_the_true_cause(verifier, people):
    (text, path), *others = people[0][:6]
    clean = read_audio(path, 8000)
    noise = np.random.default_rng(0).normal(0, clean.std(), len(clean))
    spoiled = {"clipped": np.clip(clean / clean.std() * 300, -1, 1), "noisy": clean + 2 * noise}
    for cause, samples in spoiled.items():
        with pytest.raises(errors.EnrollmentRefused, match=f"Recording 1 .* {cause}") as caught:
            verifier.enroll("ann", [(text, (samples, 8000)), *others])
        assert cause in caught.value.heard[0].problem and not caught.value.heard[1].problem

    spectrum = np.fft.rfft(clean)
    spectrum[len(spectrum) // 2 :] = 0
    forms = clean, clean / 10, np.r_[0 * clean, clean + noise / 3], np.fft.irfft(spectrum)
    plain, quiet, noisy, muffled = (verifier.check(text, (samples, 8000)) for samples in forms)
    assert not plain.problem and plain.clipped_percent < 0.1 and plain.bandwidth_hz > 3400
    assert 0.3 < plain.speech_s * 8000 / len(clean) < 1
    assert quiet.level_db == pytest.approx(plain.level_db - 20, abs=0.2)
    assert noisy.snr_db == pytest.approx(noisy.level_db - 20 * np.log10(clean.std() / 3), abs=2)
    assert muffled.bandwidth_hz == pytest.approx(2000, abs=200)


def test_recordings_that_share_a_loop_of_noise_are_no_copies(verifier, people):
    loop, said = np.random.default_rng(0).normal(size=80_000), []
    for text, path in people[0][:4]:
        clean = read_audio(path, 8000)
        said.append((text, (clean + 0.4 * clean.std() * loop[: len(clean)], 8000)))
    assert verifier.enroll("ann", said).recordings == 4
    with pytest.raises(errors.EnrollmentRefused, match="Recording 5 .* already"):
        verifier.enroll("bob", [*said, said[0]])


def test_a_bundle_and_a_voiceprint_are_small(an4, verifier, people):
    verifier.enroll("ann", people[0])
    (voiceprint,) = verifier.store.directory.glob("*.voiceprint")
    assert voiceprint.stat().st_size <= 300e3
    assert sum(path.stat().st_size for path in (an4.exp / "verifier").rglob("*")) <= 40e6


def test_adapting_to_a_line_keeps_voiceprints_and_turns_impostors_away(
    an4, verifier, people, tmp_path
):
    def call(text, path):
        return text, (through(read_audio(path, 8000), 8000, Channel(("telephone",), 0)), 8000)

    def adapt(speakers):
        (data := tmp_path / "calls").mkdir(exist_ok=True)
        said = {f"{n}-{k}": call(*x) for n, own in enumerate(speakers) for k, x in enumerate(own)}
        for name, (_, audio) in said.items():
            soundfile.write(data / f"{name}.wav", *audio)
        (data / "wav.scp").write_text("".join(f"{name} {name}.wav\n" for name in said))
        (data / "utt2spk").write_text("".join(f"{name} caller{name[0]}\n" for name in said))
        (data / "text").write_text("".join(f"{name} {said[name][0]}\n" for name in said))
        options = "--model", an4.exp / "verifier", "--data", data, "--out", tmp_path / "new"
        return json.loads(tdsv("adapt", *options, "--json").stdout)

    assert "needs 10" in adapt(people[-2:])["error"]
    table = tmp_path / "calls/wav.scp"
    table.write_text(table.read_text().replace("0-0.wav", f"touch {tmp_path}/ran |"))
    options = "--model", an4.exp / "verifier", "--data", table.parent, "--out", tmp_path / "new"
    assert "commands" in tdsv("adapt", *options).stderr and not (tmp_path / "ran").exists()
    verifier.enroll("ann", [call(*said) for said in people[0][:6]])
    made, adapted = adapt(people[10:50:4]), Verifier(tmp_path / "new", verifier.store.directory)
    own, *others = (adapted.verify("ann", *call(*person[6])) for person in people[:6])
    assert own and not any(others) and made["people"] == 10
    assert (own.bundle, own.threshold) == (made["bundle"], made["threshold"])
    before, after = (
        np.load(m / "streams0/cohort.npy") for m in (an4.exp / "verifier", tmp_path / "new")
    )
    assert len(after) == len(before) + 10 and "caller".encode("utf-32-le") not in after.tobytes()
    assert adapted.upgrade().moved == ["ann"] and list(adapted.store.bundles()) == [made["bundle"]]
