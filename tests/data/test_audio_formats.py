import hashlib
import io
import shlex
import struct

import numpy as np
import pytest
import soundfile

from audio_files import encode, tone, write_shorten
from tdsv.data.audio import MAX_DURATION_S, conform, load, read_audio
from tdsv.data.source import Audio
from tdsv.errors import InputError


@pytest.mark.parametrize(
    ("container", "subtype", "rate", "channels", "tolerance"),
    [
        ("WAV", "PCM_U8", 8000, 1, 1e-2),
        ("WAV", "PCM_16", 44100, 2, 1e-3),
        ("WAV", "PCM_24", 96000, 1, 1e-3),
        ("WAV", "PCM_32", 11025, 1, 1e-3),
        ("WAV", "FLOAT", 48000, 1, 1e-3),
        ("WAV", "ULAW", 8000, 1, 2e-2),
        ("WAVEX", "PCM_24", 16000, 6, 1e-3),
        ("FLAC", "PCM_16", 22050, 2, 1e-3),
        ("NIST", "PCM_16", 16000, 1, 1e-3),
    ],
)
def test_lossless_formats_agree_whatever_the_name(
    tmp_path, container, subtype, rate, channels, tolerance
):
    path = tmp_path / "a b,'$é.wav"
    soundfile.write(path, np.tile(tone(rate)[:, None], channels), rate, subtype, format=container)
    samples = read_audio(path, 8000)
    assert samples.dtype == np.float32
    np.testing.assert_allclose(samples[200:-200], tone(8000)[200:-200], atol=tolerance)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.ogg", "libopus"), ("a.webm", "libopus")],
)
def test_phone_and_browser_formats_are_read(tmp_path, name, codec):
    encode(tmp_path / name, codec)
    samples = read_audio(tmp_path / name, 8000)
    assert len(samples) == pytest.approx(8000, abs=400)
    assert abs(np.fft.rfft(samples, 8000)).argmax() == 440
    assert samples.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.1)


@pytest.mark.parametrize(
    "name", ["a.wav", "a.flac", "a.nist", "a.aiff", "a.mp3", "a.m4a", "a.webm", "a.ogg"]
)
def test_a_truncated_file_is_refused(tmp_path, name):
    path = tmp_path / name
    if codec := {".mp3": "mp3", ".m4a": "aac", ".webm": "libopus", ".ogg": "libopus"}.get(
        path.suffix
    ):
        encode(path, codec, 4)
    else:
        soundfile.write(path, tone(8000, 4), 8000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{name} .*damaged"):
        read_audio(path, 8000)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_written_to_a_pipe_is_not_taken_for_truncated(tmp_path, size):
    file = io.BytesIO()
    soundfile.write(file, tone(8000), 8000, format="WAV")
    data = bytearray(file.getvalue())
    data[4:8] = data[40:44] = struct.pack("<I", size)
    (tmp_path / "a.wav").write_bytes(data)
    assert len(read_audio(tmp_path / "a.wav", 8000)) == 8000


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.mkdir(), "cannot be read"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_text("<html>Not found</html>"), "is not audio"),
        (lambda path: soundfile.write(path, [], 8000), "is empty"),
        (lambda path: soundfile.write(path, tone(4000), 4000), "below the model's 8000 Hz"),
        (lambda path: soundfile.write(path, [0, np.nan], 8000, "FLOAT"), "NaN"),
        (lambda path: soundfile.write(path, [0, 1e30], 8000, "FLOAT"), "full scale"),
        (lambda path: soundfile.write(path, np.zeros(MAX_DURATION_S + 1), 1), "limit of 600 s"),
    ],
)
def test_bad_audio_is_refused_with_its_name_and_cause(tmp_path, make, cause):
    make(tmp_path / "a.wav")
    with pytest.raises(InputError, match=f"a.wav .*{cause}"):
        read_audio(tmp_path / "a.wav", 8000)


def test_an_unknown_codec_does_not_crash_the_process(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(8000), 8000)
    data = bytearray((tmp_path / "a.wav").read_bytes())
    data[20:22] = b"\x77\x77"  # the format tag
    (tmp_path / "a.wav").write_bytes(data)
    with pytest.raises(InputError, match="unknown codec"):
        read_audio(tmp_path / "a.wav", 8000)


def test_a_playlist_does_not_lead_to_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("other.wav", tone(8000), 8000)
    (tmp_path / "a.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="is not audio"):
        read_audio(tmp_path / "a.wav", 8000)


def test_a_file_name_is_never_a_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        read_audio("touch ran |", 8000)
    assert not (tmp_path / "ran").exists()


def test_segments_of_a_file_and_of_a_command_are_its_samples(tmp_path):
    path = tmp_path / "a.flac"
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, 16000), 8000)
    whole = read_audio(path, 8000)
    runs = tmp_path / "runs"
    for source in (str(path), f"echo >> {shlex.quote(str(runs))}; cat {shlex.quote(str(path))} |"):
        np.testing.assert_array_equal(load(Audio(source, 0.5, 1.25), 8000), whole[4000:10000])
        np.testing.assert_array_equal(load(Audio(source, 1.5, 2.1), 8000), whole[12000:])
        with pytest.raises(InputError, match="past its end"):
            load(Audio(source, 1.5, 3), 8000)
    assert runs.read_text() == "\n"


def test_a_failing_command_gives_its_cause():
    with pytest.raises(InputError, match="status 3: no disc"):
        load(Audio("echo no disc >&2; exit 3 |"), 8000)


@pytest.mark.parametrize(
    "samples",
    [
        np.array([0, 16384, -32768], np.int16),
        np.array([0, 1 << 30, -(1 << 31)], np.int32),
        np.array([128, 192, 0], np.uint8),
        [0, 16384, -32768],
        [[0.5, -0.5], [1.0, 0.0], [-1.0, -1.0]],
    ],
)
def test_arrays_come_to_one_scale(samples):
    assert conform(samples, 8000, 8000).tolist() == [0, 0.5, -1]


@pytest.mark.parametrize(
    ("samples", "cause"),
    [([], "empty"), (np.zeros((2, 800)), "800 channels"), (["a"], "numbers"), ([np.inf], "NaN")],
)
def test_bad_arrays_are_refused(samples, cause):
    with pytest.raises(InputError, match=f"the recording .*{cause}"):
        conform(samples, 8000, 8000)


@pytest.fixture
def sphere(corpora):
    folder = corpora.parent / "samples/sphere"
    if not folder.is_dir():
        pytest.skip("sph2pipe's sample files are not beside the corpora")
    return folder


@pytest.mark.parametrize("name", ["123_1pcle_shn.sph", "123_1pcbe_shn.sph"])
def test_shorten_decodes_to_the_known_samples(sphere, name):
    samples = (read_audio(sphere / name, 20000) * 32768).astype("<i2")
    assert hashlib.md5(samples.tobytes()).hexdigest() == "e2e1bacd948ee7db132c08bdc4e942e3"


def test_stereo_sphere_agrees_between_codings(sphere):
    shorten, alaw = (read_audio(sphere / f"123_2{n}.sph", 20000) for n in ("pcle_shn", "alaw"))
    assert len(shorten) == 37120
    np.testing.assert_allclose(shorten, alaw, atol=0.005)


def test_ulaw_shorten_is_refused_by_name(sphere):
    with pytest.raises(InputError, match="ulaw,embedded-shorten.*sph2pipe"):
        read_audio(sphere / "123_1ulaw_shn.sph", 8000)


def test_truncated_shorten_is_refused(sphere, tmp_path):
    (tmp_path / "a.wav").write_bytes((sphere / "123_1pcle_shn.sph").read_bytes()[:15000])
    with pytest.raises(InputError, match="truncated"):
        read_audio(tmp_path / "a.wav", 8000)


def test_shorten_is_lossless(tmp_path):
    write_shorten(tmp_path / "a.wav")
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav", 8000), tone(8000), atol=2**-14)
