"""From the few lines of YAML that declare a system to all of its settings."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import chain, product
from typing import Any

from tdsv.errors import InputError
from tdsv.recipe.config import checked, shipped, unknown
from tdsv.recipe.parts import extra_cohort_part
from tdsv.scoring.normalizations import NORMALIZATIONS

Settings = dict[str, Any]

ALIGNER_OF_TIED_MIXTURES = {"kind": "hmm", "gaussians": 20}
# Any other setting that is given a list makes a grid.
LIST_SETTINGS = {"update", "fusion"} | {
    name
    for each in NORMALIZATIONS.values()
    for name, schema in each.settings.items()
    if schema.get("type") == "array"
}


def merge(old: Mapping[str, Any], new: Mapping[str, Any]) -> Settings:
    """`new` over `old`, key by key. A part of another kind starts afresh."""
    if "kind" in old and new.get("kind", old["kind"]) != old["kind"]:
        return dict(new)
    result = dict(old)
    for key, value in new.items():
        nested = isinstance(value, Mapping) and isinstance(old.get(key), Mapping)
        result[key] = merge(old[key], value) if nested else value
    return result


def _grid(settings: Mapping[str, Any]) -> Iterator[tuple[str, Settings]]:
    """Each combination of listed values, with the suffix that names it."""
    choices: list[list[tuple[str, Any]]] = []
    for key, value in settings.items():
        if isinstance(value, Mapping):
            choices.append(list(_grid(value)))
        elif isinstance(value, list) and value and key not in LIST_SETTINGS:
            labels = (v if isinstance(v, str) else json.dumps(v) for v in value)
            choices.append([(f".{key}={label}", v) for label, v in zip(labels, value, strict=True)])
        else:
            choices.append([("", value)])
    for combination in product(*choices):
        values = (value for _, value in combination)
        yield "".join(suffix for suffix, _ in combination), dict(zip(settings, values, strict=True))


def _complete(settings: Any, properties: Mapping[str, Any], where: str) -> Settings:
    schema = {"type": "object", "additionalProperties": False, "properties": properties}
    return checked(settings, schema, where)


class Catalogue:
    """The shipped systems, with an experiment's `define` over them."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._config = config
        self._layers = shipped("conf/systems.yaml"), config["define"]
        self._schema = shipped("workflow/schemas/system.yaml")
        self.resolve(config["define"])  # a mistake shows even in a system that is not run

    def resolve(self, names: Iterable[str], within: tuple[str, ...] = ()) -> dict[str, Settings]:
        """Complete settings by name; a grid gives `name.setting=value` for each of its systems."""
        return {
            name + suffix: self._system(settings, (*within, name))
            for name in names
            for suffix, settings in _grid(self._inherited(name, within))
        }

    def _inherited(self, name: str, within: tuple[str, ...]) -> Settings:
        if name in within:
            raise InputError(f"systems refer to each other in a circle: {', '.join(within)}")
        layers = [dict(layer[name]) for layer in self._layers if name in list(layer)]
        if not layers:
            raise InputError(unknown("system", name, chain(*self._layers)))
        parents = [layer.pop("extends") for layer in layers if "extends" in layer]
        inherited = self._inherited(parents[-1], (*within, name)) if parents else {}
        return reduce(merge, layers, inherited)

    def _single(self, name: str, within: tuple[str, ...]) -> Settings:
        settings, *others = self.resolve([name], within).values()
        if others or "fusion" in settings:
            raise InputError(f"define.{within[-1]}: '{name}' must be neither a grid nor a fusion")
        return settings

    def _system(self, settings: Settings, within: tuple[str, ...]) -> Settings:
        where = f"define.{within[-1]}"
        if "fusion" in settings:
            fused = _complete(settings, self._schema["fusion"], where)
            streams = [self._single(name, within) for name in fused["fusion"]]
            _check_fusion(streams, where)
            rate = self._config["false_accept_percent"]
            return fused | {"fusion": streams, "false_accept_percent": rate}
        normalizations = {kind: each.settings for kind, each in NORMALIZATIONS.items()}
        parts = self._schema["parts"] | {"normalization": normalizations}
        any_part = {part: {"type": "object", "default": {}} for part in parts}
        system = _complete(settings, any_part | self._schema["settings"], where)
        for part, kinds in parts.items():
            kind = system[part].get("kind", next(iter(kinds)))
            if kind not in list(kinds):
                raise InputError(f"{where}.{part}: {unknown('kind', kind, kinds)}")
            properties = {"kind": {"default": kind}, **kinds[kind]}
            system[part] = _complete(system[part], properties, f"{where}.{part}")
        system["aligner"] = self._aligner(system, within)
        _check(system, where)
        return system

    def _aligner(self, system: Settings, within: tuple[str, ...]) -> Settings | None:
        """The phone HMMs that align a system's speech, as `features` and `base`."""
        if system["aligner"]:
            return self._single(system["aligner"], within)["aligner"]
        if system["base"]["kind"] == "gmm":
            return None
        base = system["base"] if system["base"]["kind"] == "hmm" else ALIGNER_OF_TIED_MIXTURES
        return {"features": system["features"], "base": base}


def _check(system: Settings, where: str) -> None:
    features, aligner, normalization = (system[k] for k in ("features", "aligner", "normalization"))
    phonetic = system["base"]["kind"] != "gmm"
    faults = {
        "`cepstra` cannot exceed `mel_bands`": features["cepstra"] > features.get("mel_bands", 99),
        "its `aligner` has no phone HMMs": phonetic and not aligner,
        "its `aligner` needs the same `kind` of features and `pause_margin_s`": aligner
        and any(aligner["features"][key] != features[key] for key in ("kind", "pause_margin_s")),
        "`models_per_speaker` is for the listed cohort alone": extra_cohort_part(system)
        and normalization.get("models_per_speaker"),
        "T-Norm by phone or state needs phones: name an `aligner`": not aligner
        and normalization.get("unit", "utterance") != "utterance",
        "the posterior sums over whole utterances, so it needs `silence: kept`": aligner
        and normalization["kind"] == "posterior"
        and system["silence"] != "kept",
    }
    if problems := [f"{where}: {fault}" for fault, found in faults.items() if found]:
        raise InputError(*problems)


def _check_fusion(streams: list[Settings], where: str) -> None:
    first = streams[0]["aligner"]
    for stream in streams:
        if not first or stream["aligner"] != first:
            raise InputError(f"{where}: fused systems must all have the same `aligner`")
        if (
            stream["normalization"]["kind"] != "tnorm"
            or stream["adaptation"]["kind"] == "baum-welch"
        ):
            raise InputError(f"{where}: fused systems must use T-Norm, and MLLR or MAP")
        if stream["normalization"]["unit"] == "utterance":
            raise InputError(f"{where}: fused systems must use T-Norm by phone or state")
        if stream["normalization"]["models_per_speaker"]:
            raise InputError(f"{where}: fused systems must use all of the cohort's models")
