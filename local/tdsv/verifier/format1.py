"""Opening what tdsv 0.1 stored. All other code knows the current format alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tdsv.config.systems import MixtureSystem
from tdsv.data.lexicon import CMU_PHONES, Lexicon
from tdsv.kaldi.binding import Binding
from tdsv.scoring.fusion import Aligner, Fusion, Voice
from tdsv.scoring.normalizations import NORMALIZATIONS
from tdsv.scoring.quality import Quality
from tdsv.speaker.adaptation import Adapted
from tdsv.speaker.storage import read_base
from tdsv.streams.mixtures import MixtureStream


def fusion(directory: Path, manifest: Mapping[str, Any], binding: Binding) -> Fusion:
    streams = [
        MixtureStream(
            _settings(stream["settings"], str(directory)),
            directory / stream["base"],
            [directory / name for name in stream["cohort"]],
        )
        for stream in manifest["streams"]
    ]
    assert streams[0].settings.aligner
    aligner = Aligner(
        streams[0].settings.aligner,
        CMU_PHONES,
        binding.Model((directory / "aligner.mdl").read_bytes()),
        *read_base(directory / "aligner.npz"),
    )
    lexicon = Lexicon.open(directory / "lexicon.txt", CMU_PHONES)
    return Fusion(aligner, streams, lexicon, manifest["sample_rate"], binding)


def _settings(stored: Mapping[str, Any], where: str) -> MixtureSystem:
    """With the defaults of the settings that came later."""
    normalization = NORMALIZATIONS.parse(stored["normalization"], where)
    return MixtureSystem.parse({**stored, "normalization": normalization}, where)


def calibration(stored: Mapping[str, Any], streams: int) -> dict[str, Any]:
    """Its calibration of the words was for measures that are no longer taken."""
    kept = {key: stored[key] for key in ("speaker", "lowest_fit", "rates", "thresholds")}
    return kept | {"weights": [1 / streams] * streams, "coverage": None, "tolerance": {}}


def voice(arrays: Mapping[str, np.ndarray], streams: int) -> Voice:
    """It did not note which words were enrolled, and kept sums of squares that nothing reads."""
    records = []
    for k in range(streams):
        means = arrays[f"model{k}.means"]
        statistics = arrays[f"statistics{k}"][..., : 1 + means.shape[-1]]
        records.append(Adapted(statistics, arrays[f"model{k}.weights"], means))
    return Voice(tuple(records), (), Quality())
