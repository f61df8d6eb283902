"""Audio as real recorders, uploads and telephone systems leave it."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

from audio_files import encode
from tdsv.data.audio import conform, load, read_audio, read_native
from tdsv.data.prepared import read_recordings
from tdsv.data.source import Audio
from tdsv.errors import InputError

SAMPLES, OTHER = np.random.default_rng(0).integers(-9000, 9000, (2, 16000), np.int16)
CLEAN = SAMPLES / 32768


def written(samples=SAMPLES, container="WAV", subtype=None, rate=8000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=container)
    return file.getvalue()


def with_size(wav, size):
    return wav[:4] + struct.pack("<I", size) + wav[8:40] + struct.pack("<I", size) + wav[44:]


@pytest.fixture(params=["path", "stream"])
def read(request, tmp_path):
    def run(content):
        if request.param == "stream":
            return conform(*read_native(io.BytesIO(content), "the recording"), 8000)
        (tmp_path / "a.wav").write_bytes(content)
        return read_audio(tmp_path / "a.wav", 8000)

    return run


@pytest.mark.parametrize("gain", [-1, -0.9, -1.2])
def test_an_inverted_channel_does_not_cancel_the_other(read, gain):
    stereo = np.column_stack([CLEAN, gain * CLEAN + 0.01])
    expected = (1 - gain) / 2 * CLEAN - 0.005
    np.testing.assert_allclose(read(written(stereo)), expected, atol=1e-4)
    np.testing.assert_allclose(conform(stereo, 8000, 8000), expected, atol=1e-6)


def test_16_bit_values_keep_their_scale_in_wider_integers(read):
    wide = SAMPLES.astype(np.int32)
    for samples in wide, wide << 16, wide.astype(np.int64), (wide + 32768).astype(np.uint32):
        np.testing.assert_array_equal(conform(samples, 8000, 8000), CLEAN)
    np.testing.assert_array_equal(read(written(wide, subtype="PCM_32")), CLEAN)
    with pytest.raises(InputError, match="24 bits.*scale"):
        conform(wide * 255, 8000, 8000)


@pytest.mark.parametrize("size", [32001, 32008, 32044, 32200, 0, 3200])
def test_a_wav_header_with_the_wrong_size_loses_nothing(read, size):
    np.testing.assert_array_equal(read(with_size(written(), size)), CLEAN)


def test_a_wav_that_lacks_a_tenth_of_a_second_is_refused(read):
    with pytest.raises(InputError, match="truncated"):
        read(written()[:-1600])


@pytest.mark.parametrize(
    "tail", [b"LIST" + struct.pack("<I", 5001) + b"x" * 5001, b"ID3\3" + b"x" * 5000, bytes(5000)]
)
def test_tags_and_padding_are_not_audio(read, tail):
    np.testing.assert_array_equal(read(written() + tail), CLEAN)


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "FLAC", "NIST", "AIFF", "AU", "CAF"])
def test_joined_files_are_read_whole(read, container):
    joined = b"".join(written(part, container) for part in np.split(SAMPLES, [5000, 5001]))
    np.testing.assert_array_equal(read(joined), CLEAN)


@pytest.mark.parametrize("size", [0, 8044, 0xFFFFFFFF])
def test_joined_chunks_may_have_wrong_sizes_or_be_empty(read, size):
    chunks = [with_size(written(part), size) for part in np.split(SAMPLES, 4)]
    np.testing.assert_array_equal(read(b"".join(chunks) + written(SAMPLES[:0])), CLEAN)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.ogg", "libopus"), ("a.webm", "libopus")],
)
def test_joined_compressed_files_are_read_whole(read, tmp_path, name, codec):
    encode(tmp_path / name, codec)
    assert len(read(3 * (tmp_path / name).read_bytes())) == pytest.approx(24000, abs=1500)


def test_joined_files_that_do_not_fit_are_refused_by_cause(read):
    with pytest.raises(InputError, match="2 files joined end to end, with different rates"):
        read(written() + written(rate=16000))
    with pytest.raises(InputError, match="joined end to end, and part 2 is truncated"):
        read(written() + written()[:9000])


def test_a_segment_may_span_joined_files(tmp_path):
    (tmp_path / "a.wav").write_bytes(written(SAMPLES[:8000]) + written(SAMPLES[8000:]))
    np.testing.assert_array_equal(load(Audio(str(tmp_path / "a.wav"), 0.5), 8000), CLEAN[4000:])


@pytest.mark.parametrize(("coding", "subtype"), [("s16le", "PCM_16"), ("mulaw", "ULAW")])
@pytest.mark.parametrize("lead_in", [0, -1])  # as bytes, silence can look like the start of MP3
def test_headerless_audio_is_read_as_its_error_advises(tmp_path, coding, subtype, lead_in):
    samples = np.concatenate([np.full(2000, lead_in, np.int16), SAMPLES])
    (tmp_path / "a.raw").write_bytes(written(samples, "RAW", subtype))
    with pytest.raises(InputError, match=f"coding and rate.*call.raw:{coding}:"):
        read_audio(tmp_path / "a.raw", 8000)
    expected = conform(*read_native(io.BytesIO(written(samples, "WAV", subtype)), ""), 8000)
    np.testing.assert_array_equal(read_audio(tmp_path / f"a.raw:{coding}:8000", 8000), expected)


@pytest.mark.parametrize(
    ("suffix", "cause"),
    [(":mulaw:8000", "has a header"), (":gsm:8000", "no known coding"), (":7", "points at no WAV")],
)
def test_a_wrong_suffix_is_refused(tmp_path, suffix, cause):
    (tmp_path / "a.wav").write_bytes(written())
    with pytest.raises(InputError, match=cause):
        read_audio(tmp_path / f"a.wav{suffix}", 8000)
    (tmp_path / f"a.wav{suffix}").write_bytes(written())
    assert len(read_audio(tmp_path / f"a.wav{suffix}", 8000)) == len(SAMPLES)


def test_tags_need_not_be_utf8(read, tmp_path):
    encode(tmp_path / "a.webm", "libopus")
    content = (tmp_path / "a.webm").read_bytes().replace(b"Lavf", b"\xe9avf")
    assert len(read(content)) == pytest.approx(8000, abs=400)


def test_kaldi_archives_and_headerless_files_give_the_same_experiment(experiment):
    before, archive, rows = experiment.prepare().digest, b"", []
    for path in sorted(Path("eval/wav").iterdir()):
        archive += f"{path.stem} ".encode()
        rows.append(f"{path.stem} wav.ark:{len(archive)}\n")
        archive += path.read_bytes()
    Path("eval/wav.ark").write_bytes(archive)
    Path("eval/wav.scp").write_text("".join(rows))
    Path("train/wav/tom-1.raw").write_bytes(Path("train/wav/tom-1.wav").read_bytes()[44:])
    experiment.edit("train/wav.scp", "tom-1.wav", "tom-1.raw:s16le:8000")
    assert experiment.prepare().digest == before
    Path("eval/wav.ark").write_bytes(archive[:-3000])
    experiment.append("cohort", "D cat-3")
    assert "truncated" in experiment.problems()[0]


def test_the_sides_of_a_call_are_never_mixed(experiment):
    before = experiment.prepare().digest
    files, rows = sorted(Path("train/wav").iterdir()), []
    sides = [[soundfile.read(f, dtype="int16")[0] for f in half] for half in (files[:3], files[3:])]
    soundfile.write("call.wav", np.column_stack(list(map(np.concatenate, sides))), 8000)
    for i, path in enumerate(files):
        rows.append(f"{path.stem} call {i % 3 / 4} {(i % 3 + 1) / 4} {i // 3}\n")
    Path("train/wav.scp").write_text("call call.wav\n")
    Path("train/segments").write_text("".join(rows))
    assert experiment.prepare().digest == before
    recording = read_recordings(experiment.out / "train/audio.json")["una-1"]
    np.testing.assert_array_equal(load(recording.audio, 8000), sides[1][0] / 32768)
    assert "una-1 una-1 0.0 0.25 1\n" in (experiment.out / "train/segments").read_text()

    for field, cause in ("", "fifth field"), ("2", "has no channel 2"), ("B", '"B" is no channel'):
        Path("train/segments").write_text("".join(rows).replace("0.25 1", f"0.25 {field}"))
        [problem] = experiment.problems()
        assert problem.startswith("train/segments:4:") and cause in problem


def test_segments_of_two_microphones_need_no_channel(tmp_path):
    stereo = np.column_stack([CLEAN, np.roll(CLEAN, 9) + OTHER / 1e5])
    soundfile.write(tmp_path / "a.wav", stereo, 8000)
    samples = load(Audio(str(tmp_path / "a.wav"), 0.0, 1.0), 8000)
    np.testing.assert_allclose(samples, stereo[:8000].mean(axis=1), atol=1e-4)


def test_bad_files_can_be_left_out_and_are_counted(experiment):
    for path in "train/wav/tom-1.wav", "eval/wav/ann-1.wav", "eval/wav/bob-3.wav":
        Path(path).write_bytes(b"")
    problems = experiment.problems()
    assert len(problems) == 3 and "skip_bad_audio: true" in problems[-1]

    experiment.config["skip_bad_audio"] = True
    summary = experiment.prepare()
    left_out = {(row["set"], row["utterance"]) for row in summary.left_out}
    assert left_out >= {("train", "tom-1"), ("main-enroll", "ann-1"), ("main-test", "bob-3")}
    assert summary.sets["main-test"]["trials"] == {"nontarget": 1, "target": 1, "wrong-text": 1}
    assert "3 utterances whose audio cannot be read, and 2 trials" in str(summary)

    Path("eval/wav/ann-2.wav").write_bytes(b"")
    assert experiment.problems()[0].startswith("enroll:1: model A has no utterance that can")
