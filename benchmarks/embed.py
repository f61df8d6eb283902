"""A bundle's network alone, as an outside baseline: python -m benchmarks.embed NAME OUT.ark

It embeds the enrolment and test utterances of the finished experiment NAME, as they were recorded.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.speech import main_recordings
from tdsv.data.audio import load
from tdsv.files import write_text
from tdsv.kaldi.bindings import open_binding
from tdsv.kaldi.sound import Excerpt, Sound
from tdsv.streams.folders import load_stream
from tdsv.streams.network import Network, network_input

RATE = 8000


def main(name: str, archive: str) -> None:
    (onnx,) = Path("exp", name, "verifier").glob("*/network.onnx")
    network = Network(load_stream(onnx.parent).settings, onnx.read_bytes())
    binding, inputs = open_binding(), {}
    for utterance, recording in main_recordings(Path("data", name)).items():
        samples = load(recording.audio, RATE)
        whole = Excerpt(np.arange(len(samples)), samples, samples)
        inputs[utterance] = network_input(network.settings, Sound(samples, RATE, binding), whole)
    vectors = zip(inputs, network.embed(list(inputs.values())), strict=True)
    write_text(Path(archive), "".join(f"{u} [ {' '.join(map(str, v))} ]\n" for u, v in vectors))


if __name__ == "__main__":
    main(*sys.argv[1:])
