"""The parts of a system, and the files that hold them.

A part is the settings that a file depends on, and no others. Its key names the file, so systems
share whatever they have in common, and a changed setting reruns only what follows from it.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Part = dict[str, Any]


def key(part: Part | str) -> str:
    """A readable name and a digest, as in `hmm40-1a2b3c4d`. A wildcard is passed through."""
    if isinstance(part, str):
        return part
    if "adaptation" in part:
        name = part["adaptation"]["kind"]
    elif "base" in part:
        name = f"{part['base']['kind']}{part['base']['gaussians']}"
    else:
        name = part.get("kind") or min(part.get("systems", ["fusion"]))
    return f"{name}-{hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:8]}"


def streams(system: Part) -> list[Part]:
    """The systems that a fusion is made of, or else the system itself."""
    return system.get("fusion", [system])


def base_part(system: Mapping[str, Any]) -> Part:
    """`aligner` is there when the model is trained on another model's alignment."""
    own = {"features": system["features"], "base": system["base"]}
    borrows = system["aligner"] not in (None, own) and system["base"]["kind"] != "gmm"
    return own | {"aligner": system["aligner"]} if borrows else own


def gmm_part(features: Part, gaussians: int) -> Part:
    return {"features": features, "base": {"kind": "gmm", "gaussians": gaussians}}


def speakers_part(system: Mapping[str, Any]) -> Part:
    return {name: system[name] for name in ("features", "base", "aligner", "adaptation")}


def warped(features: Part, warp: float) -> Part:
    return features | {"warp": warp}


def extra_cohort_part(system: Mapping[str, Any]) -> Part | None:
    """The cohort models that the list does not name, if the system wants any."""
    extra = {name: system["normalization"].get(name) for name in ("warps", "training_speakers")}
    return speakers_part(system) | extra if any(extra.values()) else None


def twins(system: Part) -> list[Part]:
    """For each calibration fold of a fusion, the same trained without that fold's speakers."""

    def without(model: Part, speakers: list[str]) -> Part:
        return model | {"base": model["base"] | {"without": speakers}} if speakers else model

    def twin(stream: Part, speakers: list[str]) -> Part:
        return without(stream, speakers) | {"aligner": without(stream["aligner"], speakers)}

    return [
        {"fusion": [twin(stream, fold["without"]) for stream in system["fusion"]]}
        for fold in system.get("folds", [])
    ]


def calibration_part(system: Part) -> Part:
    """A fusion but for its false-accept rate, on which no score depends."""
    return {name: system[name] for name in ("fusion", "folds")}


def pooled_part(system: Mapping[str, Any]) -> Part:
    normalization = system["normalization"]
    return {
        "kind": normalization["kind"],
        "initial": gmm_part(system["features"], normalization["gaussians"]),
        "utterances": system["adaptation"]["utterances"],
    }


def scoring_parts(systems: Mapping[str, Part]) -> dict[str, Part]:
    """For each system its scoring job, shared with those that differ in normalization alone."""
    jobs: dict[str, Part] = {}
    result = {}
    for name, system in systems.items():
        if "fusion" in system:
            system, shared = calibration_part(system), name
        else:  # one job has one cohort
            extra = extra_cohort_part(system)
            shared = json.dumps(system | {"normalization": extra}, sort_keys=True)
        result[name] = jobs.setdefault(shared, {"systems": {}})
        result[name]["systems"][name] = system
    return result


def shard_names(count: int) -> list[str]:
    return [f"{number}of{count}" for number in range(1, count + 1)]


@dataclass(frozen=True)
class Files:
    """Where an experiment keeps things."""

    name: str

    @property
    def data(self) -> Path:
        return Path("data", self.name)

    @property
    def exp(self) -> Path:
        return Path("exp", self.name)

    def features(self, part: Part | str, set_name: str, shard: str) -> Path:
        return self.exp / "features" / key(part) / f"{set_name}.{shard}.ark"

    def kaldi_model(self, part: Part | str) -> Path:
        return self.exp / "models" / key(part) / "final.mdl"

    def base(self, part: Part | str) -> Path:
        return self.exp / "models" / key(part) / "base.npz"

    def alignments(self, aligner: Part | str, set_name: str, shard: str) -> Path:
        return self.exp / "alignments" / key(aligner) / f"{set_name}.{shard}.ark"

    def word_lengths(self, aligner: Part | str, set_name: str, shard: str) -> Path:
        return self.alignments(aligner, set_name, shard).with_suffix(".words.ark")

    def speakers(self, part: Part | str, set_name: str, shard: str) -> Path:
        return self.exp / "speakers" / key(part) / f"{set_name}.{shard}.npy"

    def extra_cohort(self, part: Part | str) -> Path:
        return self.exp / "speakers" / key(part) / "extra-cohort.npy"

    def pooled(self, part: Part | str, protocol: str) -> Path:
        return self.exp / "speakers" / key(part) / f"{protocol}.npz"

    def scored(self, part: Part | str, protocol: str, shard: str) -> Path:
        return self.exp / "scoring" / key(part) / f"{protocol}.{shard}.npz"

    def calibration(self, part: Part | str) -> Path:
        return self.exp / "scoring" / key(part) / "calibration.json"

    def comparison(self, study: str) -> Path:
        """The folder of a study's scores and metrics, or for "" of the experiment's own."""
        return self.exp / "studies" / study if study else self.exp

    def log(self, name: str) -> Path:
        return self.exp / "log" / f"{name}.log"
