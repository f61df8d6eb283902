"""From the few lines of YAML that declare a system to its specification."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, reduce
from itertools import chain, product
from typing import Any

from tdsv.config.acoustic import AcousticModel
from tdsv.config.derived import Derived, OutsideEmbeddings, OutsideScores, ScoreFusion
from tdsv.config.experiment import Config
from tdsv.config.seeds import seeded
from tdsv.config.spec import Spec, unknown
from tdsv.config.systems import FusedSystem, MixtureSystem, StreamSpec, System
from tdsv.errors import InputError
from tdsv.recipe.loading import merge, shipped
from tdsv.recipe.reference import system_settings
from tdsv.scoring.normalizations import NORMALIZATIONS
from tdsv.streams.kinds import KINDS, stream_class

Declared = dict[str, Any]  # as written in YAML


@cache
def _list_settings() -> set[str]:
    """Any other setting that is given a list makes a grid."""
    lists = {each.name for each in system_settings() if each.schema.get("type") == "array"}
    return lists | {"weights"}


def _grid(settings: Mapping[str, Any]) -> Iterator[tuple[str, Declared]]:
    """Each combination of listed values, with the suffix that names it."""
    choices: list[list[tuple[str, Any]]] = []
    for key, value in settings.items():
        if isinstance(value, Mapping):
            choices.append(list(_grid(value)))
        elif isinstance(value, list) and value and key not in _list_settings():
            labels = (v if isinstance(v, str) else json.dumps(v) for v in value)
            choices.append([(f".{key}={label}", v) for label, v in zip(labels, value, strict=True)])
        else:
            choices.append([("", value)])
    for combination in product(*choices):
        values = (value for _, value in combination)
        yield "".join(suffix for suffix, _ in combination), dict(zip(settings, values, strict=True))


class Catalogue:
    """The shipped systems, with an experiment's `define` over them."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._layers = shipped("conf/systems.yaml"), config.define
        # A mistake shows even in a system that is not run.
        defined = chain.from_iterable(self._members(name, ()).items() for name in config.define)
        self.derived = {name: spec for name, spec in defined if isinstance(spec, Derived)}
        self.systems(config.systems)

    def systems(self, names: Iterable[str]) -> dict[str, System | Derived]:
        """A grid gives `name.setting=value` for each of its systems."""
        found: dict[str, System | Derived] = {}
        for name, spec in chain.from_iterable(self._members(name, ()).items() for name in names):
            if not isinstance(spec, System | Derived):
                raise InputError(f"'{name}' runs only in a fusion, such as {{fusion: [{name}]}}")
            found[name] = spec
        return seeded(found, self._config.seeds[0]) if self._config.seeds else found

    def _members(self, name: str, within: tuple[str, ...]) -> dict[str, Spec]:
        grid = _grid(self._inherited(name, within))
        return {name + suffix: self._spec(declared, (*within, name)) for suffix, declared in grid}

    def _inherited(self, name: str, within: tuple[str, ...]) -> Declared:
        if name in within:
            raise InputError(f"systems refer to each other in a circle: {', '.join(within)}")
        layers = [dict(layer[name]) for layer in self._layers if name in list(layer)]
        if not layers:
            raise InputError(unknown("system", name, chain(*self._layers)))
        parents = [layer.pop("extends") for layer in layers if "extends" in layer]
        inherited = self._inherited(parents[-1], (*within, name)) if parents else {}
        return reduce(merge, layers, inherited)

    def _spec(self, declared: Declared, within: tuple[str, ...]) -> Spec:
        """`within` ends in this system's name, after those of the systems that refer to it."""
        where = f"define.{within[-1]}"
        if declared.get("aligner") is not None:
            declared = declared | {"aligner": self._aligner(declared["aligner"], within)}
        if "fusion" in declared:
            return self._fusion(declared, within)
        for key, outside in ("scores", OutsideScores), ("embeddings", OutsideEmbeddings):
            if key in declared:
                return outside.parse(declared, where)
        if (kind := declared.get("kind", "mixtures")) not in list(KINDS):
            raise InputError(f"{where}: {unknown('kind', kind, KINDS)}")
        if kind != "mixtures":
            return stream_class(kind).Settings.parse(declared, where)
        given = declared.get("normalization", {})
        normalization = NORMALIZATIONS.parse(given, f"{where}.normalization")
        system = MixtureSystem.parse(declared | {"normalization": normalization}, where)
        return system.but(aligner=system.aligner or system.own_aligner())

    def _fusion(self, declared: Declared, within: tuple[str, ...]) -> FusedSystem | ScoreFusion:
        """Of streams where they can work as one, and otherwise of the finished systems' scores."""
        where, names = f"define.{within[-1]}", declared["fusion"]
        if not isinstance(names, list) or not names or len(set(map(str, names))) < len(names):
            raise InputError(f"{where}.fusion: give a list that names each system once")
        members = {k: spec for name in names for k, spec in self._members(name, within).items()}
        can_be_summed = all(isinstance(spec, System | Derived) for spec in members.values())
        if declared.keys().isdisjoint({"weights", "development"}):
            try:
                return self._fused(declared, within)
            except InputError:
                # The bundle is made from `default`, and further keys are those of streams.
                if not can_be_summed or within[-1] == "default" or len(declared) > 1:
                    raise
        if not can_be_summed:
            raise InputError(f"{where}: `weights` are for whole systems: fuse a stream alone first")
        return ScoreFusion.parse(declared | {"fusion": members}, where)

    def _fused(self, declared: Declared, within: tuple[str, ...]) -> FusedSystem:
        where, names = f"define.{within[-1]}", declared["fusion"]
        if "false_accept_percent" in declared:
            raise InputError(f"{where}: `false_accept_percent` is a key of the whole experiment")
        streams = tuple(self._stream(name, within) for name in names)
        aligners = (stream.aligner for stream in streams if isinstance(stream, MixtureSystem))
        aligner = declared.get("aligner") or next(filter(None, aligners), None)
        if not aligner:
            raise InputError(f"{where}: name an `aligner`, such as default-aligner")
        rate = self._config.false_accept_percent
        resolved = {"fusion": streams, "aligner": aligner, "false_accept_percent": rate}
        return FusedSystem.parse(declared | resolved, where)

    def _stream(self, name: str, within: tuple[str, ...]) -> StreamSpec:
        spec, *others = self._members(name, within).values()
        if others or not isinstance(spec, StreamSpec):
            problem = "must be neither a grid, a fusion nor a system from elsewhere"
            raise InputError(f"define.{within[-1]}: '{name}' {problem}")
        return spec

    def _aligner(self, name: str, within: tuple[str, ...]) -> AcousticModel:
        system = self._stream(name, within)
        if not isinstance(system, MixtureSystem) or not system.aligner:
            raise InputError(f"define.{within[-1]}: its `aligner` has no phone HMMs")
        return system.aligner
