"""An experiment's settings: checked against the schemas, with the defaults filled in."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from tdsv.errors import InputError
from tdsv.recipe.code import PACKAGE

# A wheel carries the Snakefile, workflow/ and conf/ inside the package; a checkout, beside it.
RECIPE_ROOT = PACKAGE / "share" if (PACKAGE / "share").is_dir() else PACKAGE.parents[1]


# JSON Schema takes 2.0 for an integer, which Python does not.
_TYPES = jsonschema.Draft202012Validator.TYPE_CHECKER.redefine(
    "integer", lambda _, x: type(x) is int
)
_Validator = jsonschema.validators.extend(jsonschema.Draft202012Validator, type_checker=_TYPES)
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


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name), choices := list(choices), 1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(choices)}"
    return f"unknown {what} '{name}': {hint}"


def _yaml_hint(error: jsonschema.ValidationError) -> str:
    if error.validator_value == "string" and isinstance(error.instance, int | float):
        return ": put it in quotes"
    if isinstance(error.instance, str) and re.fullmatch(
        r"-?\d+(\.\d*)?[eE][-+]?\d+", error.instance
    ):
        return ": YAML reads it as text, so write it without an exponent"
    return ""


def checked(settings: Any, schema: Mapping[str, Any], where: str) -> dict[str, Any]:
    """`settings` with the schema's defaults, or an error that lists all that is wrong."""
    problems = []
    for error in _Validator(schema).iter_errors(settings):
        error = jsonschema.exceptions.best_match([error])
        place = ".".join([where, *map(str, error.absolute_path)])
        if error.validator == "additionalProperties":
            known = error.schema["properties"]
            extra = [key for key in error.instance if key not in known]
            problems += [f"{place}: {unknown('key', key, known)}" for key in extra]
        else:
            problems.append(f"{place}: {error.message}{_yaml_hint(error)}")
    if problems:
        raise InputError(*problems)
    properties = schema.get("properties", {})
    return {key: p["default"] for key, p in properties.items() if "default" in p} | dict(settings)


def typed(override: Any) -> Any:
    """Snakemake leaves the numbers within a --config value as text."""
    if isinstance(override, Mapping):
        return {key: typed(value) for key, value in override.items()}
    if isinstance(override, list):
        return [typed(value) for value in override]
    is_scalar = isinstance(override, str) and _SCALAR.fullmatch(override)
    return json.loads(override) if is_scalar else override


def resolve_config(given: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in given.items() if value is not None}  # as if left out
    config = checked(given, shipped("workflow/schemas/config.yaml"), "config")
    checked(config["corpus"], shipped("workflow/schemas/corpus.yaml"), "config.corpus")
    return config
