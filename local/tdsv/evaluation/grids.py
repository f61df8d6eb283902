"""Placing systems in a study's tables by their settings, whatever grid the user chose."""

from collections.abc import Iterator, Mapping
from typing import Any

from tdsv.evaluation.comparison import Comparison

type FlatSettings = dict[str, Any]  # by dotted key, such as "adaptation.classes"
type Systems = dict[str, FlatSettings]


def select(comparison: Comparison, key: str, *values: str) -> Systems:
    """The systems whose setting `key` is one of `values`."""
    flat = {name: dict(_flatten(system.settings)) for name, system in comparison.systems.items()}
    return {name: settings for name, settings in flat.items() if settings.get(key) in values}


def blocks(systems: Systems, *axes: str) -> dict[str, Systems]:
    """Group the systems that differ only in `axes`, under titles that tell the groups apart.

    An axis is a key or the start of keys. A lone group has an empty title.
    """
    keys = dict.fromkeys(key for each in systems.values() for key in each)
    columns = {key: [str(each.get(key)) for each in systems.values()] for key in keys}
    varying = [
        key
        for key, column in columns.items()
        if not key.startswith(axes)
        and len(set(column)) > 1
        # An aligner that copies the system's own settings is no choice of its own.
        and not (key.startswith("aligner.") and column == columns.get(key.partition(".")[2]))
    ]
    groups: dict[str, Systems] = {}
    for name, settings in systems.items():
        title = ", ".join(
            f"{key.removesuffix('.kind').split('.')[-1]} {amount(settings[key])}"
            for key in varying
            if key in settings
        )
        groups.setdefault(title, {})[name] = settings
    return groups


def by_label(labels: Mapping[str, str]) -> dict[str, str]:
    """Turn {system: label} round. A label that is taken gains the system's name: none is lost."""
    names: dict[str, str] = {}
    for name, label in labels.items():
        names[f"{label} ({name})" if label in names else label] = name
    return names


def amount(value: Any) -> str:
    return "all" if value is None else str(value)


def ascending(values: Any) -> list:
    """The distinct counts in order, with None, which means all, last."""
    return sorted(set(values), key=lambda value: (value is None, value))


def titled(title: str, block: str) -> str:
    return f"{title}: {block}" if block else title


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
