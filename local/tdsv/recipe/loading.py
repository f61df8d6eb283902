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
# What comes along when a config is pasted, and why YAML then stumbles.
_PASTED = {
    r"(?m)^ *\t": "indent with spaces, not with tabs",
    r"(?m)^```": "remove the ``` lines",
    "(?m)(^ *|:|-)\N{NO-BREAK SPACE}": "replace the no-break space by a plain one",
}


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        """PyYAML would silently keep the last value of a key that is there twice."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key '{key.value}' is there twice: keep one"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return yaml.load(file, _Loader)
    except yaml.YAMLError as error:
        text = path.read_text("utf-8-sig", errors="replace")
        for pattern, advice in _PASTED.items():
            if found := re.search(pattern, text):
                line = text.count("\n", 0, found.start()) + 1
                problems = f"{path} is not valid YAML: {error}", f"{path}:{line}: {advice}"
                raise InputError(*problems) from None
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
