"""What an experiment consists of: the questions that the Snakemake rules ask."""

import fcntl
import json
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tdsv.data.summary import Summary
from tdsv.errors import InputError
from tdsv.recipe.cohort import calibration_folds
from tdsv.recipe.config import resolve_config, shipped
from tdsv.recipe.parts import (
    Files,
    Part,
    base_part,
    calibration_part,
    extra_cohort_part,
    gmm_part,
    key,
    pooled_part,
    scoring_parts,
    shard_names,
    speakers_part,
    streams,
    twins,
    warped,
)
from tdsv.recipe.prepare import prepare
from tdsv.recipe.requirements import unmet_requirements
from tdsv.recipe.systems import Catalogue
from tdsv.scoring.normalizations import needs

# Beside the main environment, so that all working directories share it.
PYKALDI_PREFIX = Path(sys.prefix, "envs", "tdsv-pykaldi")


@dataclass(frozen=True)
class Comparison:
    """Systems that are run on one protocol: the experiment's own, or a study's."""

    protocol: str
    systems: dict[str, Part]

    @cached_property
    def scoring(self) -> dict[str, Part]:
        return scoring_parts(self.systems)


class Plan:
    def __init__(self, given: Mapping[str, Any], *, main_process: bool = True) -> None:
        self.config = resolve_config(given)
        self.files = Files(self.config["name"])
        self.studies: dict[str, dict] = shipped("conf/studies.yaml")
        self._main_process = main_process
        self._catalogue = Catalogue(self.config)
        self._catalogue.resolve(self.config["systems"])  # a mistake shows before any audio is read
        self._comparisons: dict[str, Comparison] = {}
        self._parts: dict[str, Part] = {}

    @cached_property
    def summary(self) -> Summary:
        """Check the inputs and bring data/<name> up to date, before any job is planned.

        This is no rule, because Snakemake reruns all that follows a rule, changed or not. Here
        only files whose content changed are written, so only what depends on them reruns.
        """
        if not self._main_process:
            return Summary.read(self.files.data)
        self._lock()
        return prepare(self.config, self.files.data)

    def prepared(self) -> Path:
        """data/<name>, once it is up to date."""
        _ = self.summary
        return self.files.data

    def _lock(self) -> None:
        """One run at a time. Unlike Snakemake's lock, this one ends with a killed process."""
        self.files.data.mkdir(parents=True, exist_ok=True)
        self._lock_file = (self.files.data / ".running").open("w")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another run of '{self.files.name}' to end.", file=sys.stderr)
            fcntl.flock(self._lock_file, fcntl.LOCK_EX)

    def comparison(self, study: str = "") -> Comparison:
        """A study's systems, or for "" the experiment's own; an error if the data cannot serve."""
        if study not in self._comparisons:
            wanted = self.studies[study] if study else self.config
            protocol = wanted["protocol"]
            if study and protocol == "full" and protocol not in self.summary.protocols:
                protocol = "main"
            comparison = Comparison(protocol, self.resolve(wanted["systems"]))
            if problems := unmet_requirements(
                comparison.systems, comparison.protocol, self.summary, self.files.data
            ):
                raise InputError(*problems)
            self._comparisons[study] = comparison
        return self._comparisons[study]

    def resolve(self, names: list[str]) -> dict[str, Part]:
        """Complete settings by name. A fusion's include the calibration folds of this cohort."""
        systems = self._catalogue.resolve(names)
        for system in systems.values():
            if "fusion" in system:
                system["folds"] = calibration_folds(self.prepared(), system["hold_out"])
        return systems

    def part(self, name: str) -> Part:
        """The part with this key. Studies are only resolved when no other system has it."""
        for wanted in (self.config, *self.studies.values()):
            if name in self._parts:
                break
            systems = self.resolve(wanted["systems"])
            self._parts |= {key(part): part for part in _parts_of(systems)}
        if name not in self._parts:
            raise InputError(f"No system of this experiment has a part '{name}'.")
        return self._parts[name]

    def hours(self, set_name: str) -> float:
        return self.summary.sets.get(set_name, {}).get("hours", 0)

    def shard_counts(self, *set_names: str) -> dict[str, int]:
        """Even, and about one for each hour of speech, unless the config says how many."""
        return {
            name: self.config["shards"] or 2 * max(1, math.ceil(self.hours(name) / 2))
            for name in set_names
        }

    def shards(self, set_name: str) -> list[str]:
        return shard_names(self.shard_counts(set_name)[set_name])

    def job(self, *whole_sets: str, kaldi: bool = False, **arguments: Any) -> str:
        """A stage's arguments, as JSON. They are the rule's params, so a change reruns it."""
        if kaldi and self.config["binding"] == "pykaldi":
            arguments["pykaldi_python"] = str(PYKALDI_PREFIX / "bin" / "python")
        shards = self.shard_counts(*whole_sets)
        return json.dumps({"experiment": self.files.name, "shards": shards, **arguments})


def _parts_of(systems: Mapping[str, Part]) -> Iterator[Part]:
    yield from scoring_parts(systems).values()
    for system in systems.values():
        if "fusion" in system:
            yield calibration_part(system)
        for stream in (s for version in (system, *twins(system)) for s in streams(version)):
            if extra := extra_cohort_part(stream):
                yield from (extra, *(warped(stream["features"], warp) for warp in extra["warps"]))
            yield from (stream["features"], base_part(stream), speakers_part(stream))
            yield gmm_part(stream["features"], stream["base"]["gaussians"])
            if stream["aligner"]:
                yield from (stream["aligner"], stream["aligner"]["features"])
            if needs(stream) == "pooled":
                yield from (pooled_part(stream), pooled_part(stream)["initial"])
