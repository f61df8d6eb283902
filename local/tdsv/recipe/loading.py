"""Reading YAML files, and laying settings over each other."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from tdsv.config.experiment import Study
from tdsv.digests import PACKAGE
from tdsv.errors import InputError

# A wheel carries the Snakefile, workflow/ and conf/ inside the package; a checkout, beside it.
RECIPE_ROOT = PACKAGE / "share" if (PACKAGE / "share").is_dir() else PACKAGE.parents[1]

_SCALAR = re.compile(r"null|true|false|-?(0|[1-9]\d*)(\.\d+)?")


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def read_config(path: Path) -> dict[str, Any]:
    if not isinstance(config := read_yaml(path), dict):
        raise InputError(f"{path} must hold keys and their values, such as `name: mine`.")
    return config


@cache
def shipped(name: str) -> Any:
    """One of the recipe's own YAML files."""
    return read_yaml(RECIPE_ROOT / name)


@cache
def studies() -> dict[str, Study]:
    declared = shipped("conf/studies.yaml")
    return {name: Study.parse(study, f"studies.{name}") for name, study in declared.items()}


def merge(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """`new` over `old`, key by key. A block of another kind starts afresh."""
    if "kind" in old and new.get("kind", old["kind"]) != old["kind"]:
        return dict(new)
    result = dict(old)
    for key, value in new.items():
        nested = isinstance(value, Mapping) and isinstance(old.get(key), Mapping)
        result[key] = merge(old[key], value) if nested else value
    return result


def typed(override: Any) -> Any:
    """Snakemake leaves the numbers within a --config value as text."""
    if isinstance(override, Mapping):
        return {key: typed(value) for key, value in override.items()}
    if isinstance(override, list):
        return [typed(value) for value in override]
    is_scalar = isinstance(override, str) and _SCALAR.fullmatch(override)
    return json.loads(override) if is_scalar else override
