"""Opening what tdsv 0.1 stored. All other code knows the current format alone."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tdsv.config.systems import MixtureSystem
from tdsv.data.lexicon import CMU_PHONES, Lexicon
from tdsv.errors import BadBundle
from tdsv.kaldi.binding import Binding
from tdsv.scoring.aligner import Aligner
from tdsv.scoring.fusion import Fusion, Voice
from tdsv.scoring.normalizations import NORMALIZATIONS
from tdsv.scoring.quality import Quality
from tdsv.speaker.storage import read_base
from tdsv.streams.mixtures import MixtureStream, read_cohort


def set_aside(directory: Path) -> Path:
    """Where a run puts a bundle of this format that it replaces."""
    directory = directory.resolve()
    return directory.with_name(f"{directory.name}.format-1")


def fusion(directory: Path, manifest: Mapping[str, Any], binding: Binding) -> Fusion:
    """It has no checksums, but its `models` is a digest of the aligner and the base models."""
    model, streams = (directory / "aligner.mdl").read_bytes(), []
    digest = hashlib.sha256(str(manifest["sample_rate"]).encode() + model)
    for stream in manifest["streams"]:
        settings = _settings(stream["settings"], str(directory))
        base, self_loops = read_base(directory / stream["base"])
        cohort = read_cohort([directory / name for name in stream["cohort"]], base)
        streams.append(MixtureStream(settings, base, self_loops, cohort))
        used = [stream["settings"][part] for part in ("features", "aligner", "adaptation")]
        digest.update(json.dumps(used, sort_keys=True).encode() + base.means.tobytes())
    if digest.hexdigest()[:16] != manifest["models"]:
        raise BadBundle(f"{directory} has damaged or swapped models: copy the bundle again.")
    assert streams[0].settings.aligner
    arrays = read_base(directory / "aligner.npz")
    aligner = Aligner(streams[0].settings.aligner, CMU_PHONES, binding.Model(model), *arrays)
    lexicon = Lexicon.open(directory / "lexicon.txt", CMU_PHONES)
    return Fusion(aligner, streams, lexicon, manifest["sample_rate"], binding)


def _settings(stored: Mapping[str, Any], where: str) -> MixtureSystem:
    """With the defaults of the settings that came later."""
    normalization = NORMALIZATIONS.parse(stored["normalization"], where)
    return MixtureSystem.parse({**stored, "normalization": normalization}, where)


def calibration(manifest: Mapping[str, Any], streams: int) -> dict[str, Any]:
    """Its calibration of the words was for measures that are no longer taken."""
    stored = manifest["calibration"]
    kept = {key: stored[key] for key in ("speaker", "lowest_fit", "rates", "thresholds")}
    return kept | {"weights": [1 / streams] * streams, "coverage": None, "tolerance": {}}


def header(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A bundle had no id but its `models`."""
    return {**stored, "bundle": stored["models"], "audio": []}


def voice(arrays: Mapping[str, np.ndarray], fusion: Fusion) -> Voice:
    """It did not note which words were enrolled. Its models follow from its statistics."""
    records = [
        stream.adaptation.record(arrays[f"statistics{k}"][..., : 1 + stream.base.means.shape[-1]])
        for k, stream in enumerate(mixture_streams(fusion))
    ]
    return Voice(tuple(records), (), Quality())


def mixture_streams(fusion: Fusion) -> list[MixtureStream]:
    return [stream for stream in fusion.streams if isinstance(stream, MixtureStream)]
