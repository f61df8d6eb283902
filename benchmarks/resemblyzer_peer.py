"""Resemblyzer's own package, used as its README shows, on one thread.

It is run by the Python of an environment of its own. For each line of input, a JSON list of audio
files, it prints a line of JSON: the seconds that it took to embed them, and their embeddings.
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
    embeddings = [encoder.embed_utterance(preprocess_wav(path)) for path in json.loads(line)]
    seconds = time.perf_counter() - start
    print(json.dumps([seconds, [each.tolist() for each in embeddings]]), flush=True)
