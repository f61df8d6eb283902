"""What all specifications share, and the wording of a mistake in one."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from operator import getitem
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from tdsv.errors import InputError

FROM_LIST = Field(strict=False)  # YAML has lists, and a frozen specification has tuples
Seed = Annotated[int, Field(ge=0, le=999_999)]

_TYPES = {
    **{"int": "integer", "float": "number", "string": "string", "bool": "boolean"},
    **{"tuple": "array", "dict": "object", "model": "object", "model_attributes": "object"},
}
_WORDING = {
    "less_than_equal": "{input!r} is greater than the maximum of {le:g}",
    "greater_than_equal": "{input!r} is less than the minimum of {ge:g}",
    "less_than": "{input!r} must be less than {lt:g}",
    "greater_than": "{input!r} must be greater than {gt:g}",
    "literal_error": "{input!r} is not one of {expected}",
    "string_pattern_mismatch": "{input!r} is no name: use only letters, digits and . _ + -",
    "too_short": "it must not be empty",
    "string_too_short": "it must not be empty",
    "missing": "this key is required",
    "union_tag_not_found": "the key 'kind' is required",
    "value_error": "{error}",
    **{f"{ours}_type": f"{{input!r}} is not of type '{name}'" for ours, name in _TYPES.items()},
}


class Spec(BaseModel):
    """A wrong type or an unknown key is an error, and nothing is converted silently."""

    model_config = ConfigDict(
        frozen=True, strict=True, extra="forbid", validate_default=True, defer_build=True
    )

    @classmethod
    def parse(cls, given: Any, where: str = "config") -> Self:
        """From what a user wrote, or an error that names each mistake and its place."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            found = (text for each in error.errors() for text in _problems(each, given, where))
            raise InputError(*found) from None

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and cls.model_config["extra"] == "forbid":
            known = cls.model_fields
            refuse({unknown("key", key, known): True for key in given if key not in known})
        return given


def refuse(faults: Mapping[str, object]) -> None:
    """In a validator: report each fault whose condition holds."""
    if found := [fault for fault, holds in faults.items() if holds]:
        raise ValueError("\n".join(found))


def kind_by_default(kind: str) -> BeforeValidator:
    """For a choice between specifications, whose `kind` may be left out."""
    return BeforeValidator(lambda given: {"kind": kind, **given} if type(given) is dict else given)


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name).lower(), choices := list(choices), 1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(choices)}"
    return f"unknown {what} '{name}': {hint}"


def yaml_hint(value: object, wants_text: bool) -> str:
    """Why YAML may have given another type than its writer meant."""
    if wants_text and isinstance(value, int | float):
        return ": put it in quotes"
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d*)?[eE][-+]?\d+", value):
        return ": YAML reads it as text, so write it without an exponent"
    if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?|true|false", value):
        return ": remove the quotes"
    return ""


def _problems(error: ErrorDetails, given: Any, where: str) -> Iterator[str]:
    kind, facts = error["type"], error.get("ctx", {})
    if kind == "too_short" and error["input"]:
        return iter(())  # it is short only of the items that have errors of their own
    # Pydantic also names the choices that it made on the way, which the user did not write.
    for step in error["loc"][: -1 if kind == "missing" else None]:
        is_index = type(given) is list and type(step) is int
        if is_index or (isinstance(given, Mapping) and step in given):
            where, given = f"{where}.{step}", getitem(given, step)
    if kind == "missing":
        where += f".{error['loc'][-1]}"
    if kind == "union_tag_invalid":
        text = unknown("kind", facts["tag"], re.findall(r"'(.*?)'", facts["expected_tags"]))
    else:
        text = _WORDING[kind].format(input=error["input"], **facts) if kind in _WORDING else ""
    text = (text or error["msg"]) + yaml_hint(error["input"], kind == "string_type")
    return (f"{where}: {line}" for line in text.splitlines())
