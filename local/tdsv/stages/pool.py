from collections import defaultdict
from pathlib import Path

import numpy as np

from tdsv.data.prepared import read_models, read_recordings
from tdsv.kaldi.archives import Archive
from tdsv.kaldi.topology import Parameters
from tdsv.speaker.pooled import PooledA, pooled_b
from tdsv.speaker.storage import read_base, write_base


def pool(
    *,
    models: Path,
    audio: Path,
    features: list[Path],
    initial: Path,
    pooled: Path,
    method: str,
    utterances: int | None,
) -> None:
    archive, recordings, by_speaker = Archive(features), read_recordings(audio), defaultdict(list)
    for utterance in sorted({u for own in read_models(models).values() for u in own[:utterances]}):
        if utterance in archive:
            by_speaker[recordings[utterance].speaker].append(archive[utterance])
    model, _ = read_base(initial)
    if method == "pooled-a":
        registered = PooledA(model)
        for speaker, own in by_speaker.items():
            registered = registered.register(speaker, own)
        registered.write(pooled)
    else:
        model = pooled_b(model, [frames for own in by_speaker.values() for frames in own])
        write_base(pooled, Parameters(model.weights, model.means, model.variances, np.ones(1)))
