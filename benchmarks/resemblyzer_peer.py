"""Resemblyzer's own package, used as its README shows, on one thread.

It is run by the Python of an environment of its own. For each line of input, a JSON list of audio
files, it prints the seconds that it took to embed them.
"""

import json
import sys
import time

import torch
from resemblyzer import VoiceEncoder, preprocess_wav

torch.set_num_threads(1)
encoder = VoiceEncoder("cpu", verbose=False)
for line in sys.stdin:
    start = time.perf_counter()
    for path in json.loads(line):
        encoder.embed_utterance(preprocess_wav(path))
    print(time.perf_counter() - start, flush=True)
