"""Telling from its first lines how another toolkit's score file is laid out."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from tdsv.data.corpus import NONTARGET, TARGET
from tdsv.data.lists import LABELS, TITLE_ROWS, label_of
from tdsv.errors import InputError

WHITESPACE = r"\s+"
_NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|nan|inf(inity)?)", re.I)
_HEADINGS = {
    "score": r"scores?|llr|similarity",
    "label": r"labels?|key|(is)?target(type)?|truth",
    "model": r"(model|enroll?(ment)?)(id)?|bioref(template|reference)id|modellabel",
    "utterance": r"(utt(erance)?|test|segment)(id)?|probe(template|reference)id|testlabel",
    "prompt": r"prompt",
    # Bob gives no label, but who is claimed and who really speaks.
    "claimed": r"biorefsubjectid|claimedid",
    "real": r"probesubjectid|realid",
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
    "model utterance score label - - - -",  # WeSpeaker's, with the norms and the cohort's means
)
_BOB_ORDERS = (
    "claimed_id real_id test_label score",
    "claimed_id model_label real_id test_label score",
)
NAME_THEM = 'add a header row that names the columns, such as "model utterance score label"'

type Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class ColumnLayout:
    delimiter: str
    decimal: str
    first_line: int
    width: int
    columns: dict[str, int]


def score_label(text: str) -> str | None:
    """As in a trial list, but Bob's -1 is a label too."""
    return NONTARGET if text[:1] == "-" and label_of(text[1:]) == TARGET else label_of(text)


def find_layout(path: Path, top: list[str], later: list[str]) -> ColumnLayout:
    """The first delimiter under which the lines hold a score, and a label or a pair of ids.

    `later` are lines from all over the rest, since the `top` of a sorted file is all alike.
    """
    for delimiter in ("\t", ";", ",", WHITESPACE):
        rows = [(line, _split(text, delimiter)) for line, text in enumerate(top, 1)]
        rows = [(line, fields) for line, fields in rows if any(fields)]
        others = [fields for text in later if any(fields := _split(text, delimiter))]
        if found := _by_header(path, rows) or _by_content(path, rows, others):
            columns, width, rows = found
            for line, fields in rows:
                if any(fields[width:]):
                    raise InputError(f"{path}:{line}: {len(fields)} fields, but expected {width}")
            written = "".join("".join(f[columns["score"] :][:1]) for _, f in rows)
            decimal = "," if written.count(",") > written.count(".") else "."
            width = max(width, *(len(fields) for _, fields in rows))
            return ColumnLayout(delimiter, decimal, rows[0][0], width, columns)
    raise InputError(
        f'{path}: found no scores: expected rows of "model utterance score [label]" or '
        f'"score label", or else {NAME_THEM}'
    )


def _split(text: str, delimiter: str) -> list[str]:
    if delimiter == WHITESPACE:
        return text.split()
    fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [field.strip() for field in fields]


def _by_header(path: Path, rows: Rows) -> tuple[dict[str, int], int, Rows] | None:
    for index, (line, fields) in enumerate(rows[:-1]):
        if any(map(_NUMBER.fullmatch, fields)):
            if index < TITLE_ROWS and (len(fields) != len(rows[-1][1]) or not _has_score(fields)):
                continue  # a title, such as "Run 3"
            break
        if fields[0] == "#":
            fields = fields[1:]
        matches = _roles(fields)
        has_ids = matches["model"] and matches["utterance"]
        has_speakers = matches["claimed"] and matches["real"]
        if has_speakers:  # Bob's "key" is the name of the recording
            matches["label"] = [at for at in matches["label"] if fields[at].lower() != "key"]
        if matches["score"] and (matches["label"] or has_ids or has_speakers):
            for role, places in matches.items():
                if len(places) > 1:
                    both = " and ".join(f'"{fields[at]}"' for at in places)
                    raise InputError(f"{path}:{line}: {both} could each be the {role}: rename one")
            columns = {role: places[0] for role, places in matches.items() if places}
            return columns, len(fields), rows[index + 1 :]
    return None


def _roles(headings: list[str]) -> dict[str, list[int]]:
    """For each role, the positions of the headings that name it."""
    names = [re.sub(r"[\W_]", "", heading.lower()) for heading in headings]
    return {
        role: [at for at, name in enumerate(names) if re.fullmatch(pattern, name)]
        for role, pattern in _HEADINGS.items()
    }


def _columns(order: str) -> dict[str, int]:
    return {role: places[0] for role, places in _roles(order.split()).items() if places}


def _by_content(
    path: Path, rows: Rows, others: list[list[str]]
) -> tuple[dict[str, int], int, Rows] | None:
    """The column order that most rows fit, so that a bad row is reported as just that."""
    while rows and (rows[0][1][0].startswith("#") or not any(map(_is_data, rows[0][1]))):
        rows = rows[1:]
    if not rows:
        return None
    sample = [fields for _, fields in rows] + others
    ranks = {}
    for order in _ORDERS:
        if fitting := _fitting(order, sample):
            # Ids and labels may be numbers too, but hardly ever fractions.
            ranks[order] = any(not row["score"].isdigit() for row in fitting), len(fitting)
    best = [order for order, rank in ranks.items() if rank == max(ranks.values())]
    for order in _BOB_ORDERS:
        # Any ids fit Bob's columns, so beside another order they must also make sense.
        if (fitting := _fitting(order, sample)) and (not best or _names_speakers(fitting)):
            best = [*(rival for rival in best if ranks[rival][1] > 0.9 * len(sample)), order]
    if len(best) > 1:
        raise InputError(
            f'{path}:{rows[0][0]}: this could be "{best[0]}" or "{best[1]}": {NAME_THEM}'
        )
    return (_columns(best[0]), len(best[0].split()), rows) if best else None


def _fitting(order: str, sample: list[list[str]]) -> list[dict[str, str]]:
    """The rows that fit an order, by role; none if they are fewer than half."""
    columns, width = _columns(order), len(order.split())
    rows = ({role: f[at] for role, at in columns.items()} for f in sample if len(f) == width)
    fitting = [
        row
        for row in rows
        if _NUMBER.fullmatch(row["score"]) and score_label(row.get("label", "")) is not None
    ]
    return fitting if 2 * len(fitting) >= len(sample) else []


def _names_speakers(rows: list[dict[str, str]]) -> bool:
    """Whether some claim is true, and each utterance has one speaker."""
    spoken = {(row["utterance"], row["real"]) for row in rows}
    return any(row["claimed"] == row["real"] for row in rows) and len(spoken) == len(dict(spoken))


def _has_score(fields: list[str]) -> bool:
    return any(_is_data(field) and not field.isdigit() for field in fields)


def _is_data(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field) or LABELS.get(field.lower()))
