"""Telling from its first lines how another toolkit's score file is laid out."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from tdsv.data.lists import LABELS
from tdsv.errors import InputError

WHITESPACE = r"\s+"
_NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|nan|inf(inity)?)", re.I)
_HEADINGS = {
    "score": r"scores?|llr|similarity",
    "label": r"labels?|key|(is)?target(type)?|truth",
    "model": r"(model|enroll?(ment)?)(id)?",
    "utterance": r"(utt(erance)?|test|segment)(id)?",
    "prompt": r"prompt",
}
_ORDERS = (
    "score label",
    "label score",
    "model utterance score",
    "score model utterance",
    "model utterance score label",
    "model utterance label score",
    "label model utterance score",
    "score model utterance label",
    "score label model utterance",
)
_NAME_THEM = 'add a header row that names the columns, such as "model utterance score label"'

type Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str
    first_line: int
    width: int
    columns: dict[str, int]


def find_layout(path: Path, sample: list[str]) -> Layout:
    """The first delimiter under which the lines hold a score, and a label or a pair of ids."""
    for delimiter in ("\t", ";", ",", WHITESPACE):
        rows = [(line, _split(text, delimiter)) for line, text in enumerate(sample, 1)]
        rows = [(line, fields) for line, fields in rows if any(fields)]
        if found := _by_header(path, rows) or _by_content(path, rows):
            columns, width, rows = found
            for line, fields in rows:
                if any(fields[width:]):
                    raise InputError(f"{path}:{line}: {len(fields)} fields, but expected {width}")
            written = "".join("".join(f[columns["score"] :][:1]) for _, f in rows)
            decimal = "," if "," in written and "." not in written else "."
            width = max(width, *(len(fields) for _, fields in rows))
            return Layout(delimiter, decimal, rows[0][0], width, columns)
    raise InputError(
        f'{path}: found no scores: expected rows of "model utterance score [label]" or '
        f'"score label", or else {_NAME_THEM}'
    )


def _split(text: str, delimiter: str) -> list[str]:
    if delimiter == WHITESPACE:
        return text.split()
    fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [field.strip() for field in fields]


def _by_header(path: Path, rows: Rows) -> tuple[dict[str, int], int, Rows] | None:
    for index, (line, fields) in enumerate(rows[:-1]):
        if any(map(_NUMBER.fullmatch, fields)):
            break
        if fields[0] == "#":
            fields = fields[1:]
        names = [re.sub(r"[\W_]", "", field.lower()) for field in fields]
        matches = {
            role: [at for at, name in enumerate(names) if re.fullmatch(pattern, name)]
            for role, pattern in _HEADINGS.items()
        }
        if matches["score"] and (matches["label"] or matches["model"] and matches["utterance"]):
            for role, places in matches.items():
                if len(places) > 1:
                    both = " and ".join(f'"{fields[at]}"' for at in places)
                    raise InputError(f"{path}:{line}: {both} could each be the {role}: rename one")
            columns = {role: places[0] for role, places in matches.items() if places}
            return columns, len(fields), rows[index + 1 :]
    return None


def _by_content(path: Path, rows: Rows) -> tuple[dict[str, int], int, Rows] | None:
    """The column order that most rows fit, so that a bad row is reported as just that."""
    while rows and (rows[0][1][0].startswith("#") or not any(map(_is_data, rows[0][1]))):
        rows = rows[1:]
    ranks = {}
    for order in _ORDERS:
        roles = order.split()
        fitting = [
            row
            for row in (dict(zip(roles, f, strict=True)) for _, f in rows if len(f) == len(roles))
            if _NUMBER.fullmatch(row["score"]) and row.get("label", "").lower() in LABELS
        ]
        if fitting and 2 * len(fitting) >= len(rows):
            # Ids and labels may be numbers too, but hardly ever fractions.
            ranks[order] = any(not row["score"].isdigit() for row in fitting), len(fitting)
    best = [order for order, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        raise InputError(
            f'{path}:{rows[0][0]}: this could be "{best[0]}" or "{best[1]}": {_NAME_THEM}'
        )
    if not best:
        return None
    roles = best[0].split()
    return {role: at for at, role in enumerate(roles)}, len(roles), rows


def _is_data(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field) or LABELS.get(field.lower()))
