"""Small audio files in each format that tdsv reads."""

import json
import subprocess

import av
import numpy as np
import pytest
import soundfile

READ = """
import json, sys, numpy
from tdsv.data.audio import read_audio
spectra = (abs(numpy.fft.rfft(read_audio(path, 8000), 8000)) for path in sys.argv[1:])
print(json.dumps([[int(s.argmax()), float(s.max() / 4000)] for s in spectra]))
"""


def tone(rate, seconds=1.0):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(round(rate * seconds)) / rate)


def encode(path, codec, seconds=1.0, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=48000, layout="mono")
        samples = tone(48000, seconds).astype(np.float32)[None]
        frame = av.AudioFrame.from_ndarray(samples, format="flt", layout="mono")
        frame.sample_rate, frame.pts = 48000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


def write_shorten(path):
    """SPHERE as YOHO has it: shorten version 2, here with no prediction."""

    def rice(value, bits):
        return "0" * (value >> bits) + format(value % (1 << bits) | 1 << bits, "b")

    samples = (tone(8000) * 32767).astype(int).tolist()
    # 16-bit samples, 1 channel, blocks of 250; no LPC, running means or skipped bytes.
    code = [rice(8, 2) + rice(value, 8) for value in (5, 1, 250, 0, 0, 0)]
    for start in range(0, len(samples), 250):
        code += [rice(0, 2), rice(13, 3)]
        code += [rice(2 * x if x >= 0 else -2 * x - 1, 14) for x in samples[start : start + 250]]
    bits = "".join([*code, rice(4, 2)])
    bits += "0" * (-len(bits) % 32)
    header = (
        "NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 8000\nsample_rate -i 8000\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\n"
        "sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    path.write_bytes(
        header.encode().ljust(1024) + b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8)
    )


def check_every_format(python, folder):
    """That the tdsv of another environment finds the tone in each."""
    compressed = {"a.mp3": "mp3", "a.m4a": "aac", "a.ogg": "libopus", "a.webm": "libopus"}
    for name, codec in compressed.items():
        encode(folder / name, codec)
    plain = {"a.wav": "FLOAT", "b.wav": "ULAW", "a.flac": None, "a.nist": None, "a.raw": "ALAW"}
    for name, subtype in plain.items():
        soundfile.write(folder / name, tone(16000), 16000, subtype)
    write_shorten(folder / "a.sph")
    names = [name.replace(".raw", ".raw:alaw:16000") for name in (*compressed, *plain, "a.sph")]
    done = subprocess.run([python, "-c", READ, *names], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [[440, pytest.approx(0.5, rel=0.1)]] * len(names)
