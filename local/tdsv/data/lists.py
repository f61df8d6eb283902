"""Enrolment, cohort and trial lists, in the forms that people keep them in."""

import csv
import re
from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from sys import intern

from tdsv.data.corpus import (
    IMPOSTOR_CORRECT,
    IMPOSTOR_WRONG,
    NONTARGET,
    TARGET,
    WRONG_TEXT,
    Models,
    Trial,
)
from tdsv.data.inputs import Inputs

# As RSR2015, RedDots and SdSV tell trials apart.
TRIAL_TYPES = {
    ("target", "correct"): TARGET,
    ("target", "wrong"): WRONG_TEXT,
    **{(who, "correct"): IMPOSTOR_CORRECT for who in ("impostor", "imposter")},
    **{(who, "wrong"): IMPOSTOR_WRONG for who in ("impostor", "imposter")},
}
LABELS = {
    **{
        written: label
        for (who, words), label in TRIAL_TYPES.items()
        for written in (who[0] + words[0], f"{who}-{words}", f"{who}_{words}")
    },
    **dict.fromkeys(("target", "tgt", "true", "1"), TARGET),
    **dict.fromkeys(("nontarget", "non-target", "non_target", "false", "0"), NONTARGET),
    **dict.fromkeys(("imp", "impostor", "imposter"), NONTARGET),
    **dict.fromkeys(("wrong-text", "wrong_text", "wrongtext"), WRONG_TEXT),
    **dict.fromkeys(("", "-"), ""),
}
HEADER_FIELD = re.compile(r"\D*(model|enrol|speaker|spk|utt|test|label|segment|file)\D*", re.I)
NUMBERED_HEADER = re.compile(r"(model|speaker|spk)([_-]?id)?|(utt\D*|file_?)\d+", re.I)
COLUMN_NAMES = (  # for model, utterance, label and prompt: patterns, the surest first
    ("model|enrol", "speaker|spk"),
    ("utt", "segment|file", "test"),
    ("label", "target|key|type"),
    ("prompt", "text|phrase|words"),
)
TRIAL_FORM = '"model utterance target|nontarget|wrong-text [prompt]"'
SAMPLE_ROWS = 1000  # looked at to tell the order of the columns
TITLE_ROWS = 20  # looked at for a header, below any title
SEPARATOR_HINT = re.compile(r'"?sep=.?"?[,;]*', re.I)  # a first line that Excel understands

NumberedRow = tuple[int, list[str]]
Columns = tuple[int, int, int, slice]  # where a row has model, utterance, label and prompt
KALDI_ORDER = (0, 1, 2, slice(3, None))
VOXCELEB_ORDER = (1, 2, 0, slice(3, None))


def label_of(text: str) -> str | None:
    """What a label means; None if it is none. Tables of numbers write 1 as 1.0 or 1e+00."""
    if (label := LABELS.get(text.lower())) is not None:
        return label
    number = re.fullmatch(r"\+?([01])([.,]0*)?(e[+-]?0+)?", text, re.I)
    return LABELS[number[1]] if number else None


def read_models(path: Path, utterances: Container[str], inputs: Inputs) -> Models:
    models = Models(file=str(path))
    header, rows = _rows(path, utterances, inputs)
    model_at, notes_at = _model_columns(header)
    for line, fields in rows:
        first = fields[model_at : model_at + 1]
        if header and not any(first):
            inputs.report(path, line, "the model's id is missing")
            continue
        rest = (
            field
            for at, field in enumerate(fields)
            if at != model_at and (at not in notes_at or field in utterances)
        )
        model, *names = " ".join([*first, *rest]).split()
        if model in models.lines:
            inputs.report(
                path,
                line,
                f"{model} is also on line {models.lines[model]}: "
                "put all of a model's utterances on one line",
            )
            continue
        if not names:
            inputs.report(path, line, f'{model} has no utterances: expected "model utt utt ..."')
        models.utterances[model], models.lines[model] = tuple(names), line
    return models


def _model_columns(header: list[str]) -> tuple[int, set[int]]:
    """By an enrolment list's header: the model's column, and those that hold no utterances."""

    def named(pattern: str) -> list[int]:
        return [at for at, name in enumerate(header) if re.search(pattern, name, re.I)]

    model_at = [*named("model"), *named("speaker|spk"), 0][0]
    utterances_at = set(named("utt|segment|file|enrol")) - {model_at}
    return model_at, set(named(".")) - utterances_at if utterances_at else set()


def read_trial_list(
    path: Path, models: Container[str], utterances: Container[str], inputs: Inputs
) -> Iterator[Trial]:
    """Problems are reported as the trials are taken."""
    header, rows = _rows(path, utterances, inputs)
    sample = list(islice(rows, SAMPLE_ROWS))

    def fit(columns: Columns) -> int:
        return sum(
            (model in models) + (name in utterances) + (label_of(label) is not None)
            for model, name, label, _, _ in _pick(sample, columns)
        )

    # Ids may be 0 and 1 themselves, so one row cannot tell VoxCeleb's order from Kaldi's.
    columns = max([*_named_columns(header), KALDI_ORDER, VOXCELEB_ORDER], key=fit)
    if not header and any(label_of(label) for _, _, label, _, _ in _pick(sample, columns)):
        # Above labelled trials, a line with no label and no known id can only be a title.
        while not _may_be_trial(sample[0], columns, models, utterances):
            del sample[0]
    for model, name, written, prompt, line in _pick(chain(sample, rows), columns):
        label = label_of(written)
        if model and name and label is not None:
            yield Trial(intern(model), intern(name), label, prompt, line)
            continue
        cause = f'"{written}" is not a label' if model and name else "too few fields"
        inputs.report(path, line, f"{cause}: expected {TRIAL_FORM}")


def _may_be_trial(
    row: NumberedRow, columns: Columns, models: Container[str], utterances: Container[str]
) -> bool:
    [(model, name, label, _, _)] = _pick([row], columns)
    return model in models or name in utterances or bool(label_of(label))


def _pick(
    rows: Iterable[NumberedRow], columns: Columns
) -> Iterator[tuple[str, str, str, str, int]]:
    """Each row's model, utterance, label and prompt, empty where it has none; and its line."""
    model, name, label, prompt = columns
    width = max(model, name, label) + 1
    for line, row in rows:
        if len(row) < width:
            row = row + [""] * (width - len(row))
        words = intern(" ".join(" ".join(row[prompt]).split())) if row[prompt] else ""
        yield row[model], row[name], row[label], words, line


def _named_columns(header: list[str]) -> list[Columns]:
    """The order that a header gives, if it names the model, the utterance and the label."""
    free, found = dict(enumerate(header)), []
    for patterns in COLUMN_NAMES:
        hits = (i for p in patterns for i, name in free.items() if re.search(p, name, re.I))
        if (index := next(hits, None)) is None:
            break
        del free[index]
        found.append(index)
    if len(found) < 3:
        return []
    model, name, label, *prompt = found
    if not prompt:
        return [(model, name, label, slice(0))]
    # Between spaces a prompt is many fields, so in last place it takes the rest of the row.
    end = prompt[0] + 1
    return [(model, name, label, slice(prompt[0], None if end == len(header) else end))]


def _rows(
    path: Path, ids: Container[str], inputs: Inputs
) -> tuple[list[str], Iterator[NumberedRow]]:
    """The header, if there is one, and the fields of each row after it."""
    known_problems = len(inputs.problems)
    rows = _split_lines(path, ids, inputs)
    top = list(islice(rows, TITLE_ROWS))
    above_data = takewhile(lambda row: not any(field in ids for field in row[1][1:]), top)
    candidates = [row for row in above_data if _is_header(row[1], ids)]
    # A title may use a header's words too, but among others.
    line, header = max(candidates, key=lambda row: _column_names(row[1]), default=(0, []))
    top = [row for row in top if row[0] > line]
    if not top and len(inputs.problems) == known_problems:
        inputs.report(path, 0, "has no rows")
    return header, chain(top, rows)


def _column_names(fields: list[str]) -> tuple[float, int]:
    """The share and the number of fields that name a column."""
    pattern = "|".join(chain(*COLUMN_NAMES))
    count = sum(bool(re.search(pattern, field, re.I)) for field in fields)
    return count / sum(map(bool, fields)), count


def _split_lines(path: Path, ids: Container[str], inputs: Inputs) -> Iterator[NumberedRow]:
    lines = inputs.lines(path)
    sample = list(islice(lines, SAMPLE_ROWS))
    delimiter = _delimiter([text for _, text in sample], ids, inputs)
    for line, text in chain(sample, lines):
        try:
            fields = _split(text, delimiter)
        except csv.Error as error:
            inputs.report(path, line, f"cannot be split at {delimiter!r}: {error}")
            continue
        if not text.isascii():
            fields = list(map(inputs.respell, fields))
        is_comment = text[0] == "#" and not any(field in ids for field in fields)
        if any(fields) and not is_comment and not (line == 1 and SEPARATOR_HINT.fullmatch(text)):
            yield line, fields


def _delimiter(sample: list[str], utterances: Container[str], inputs: Inputs) -> str | None:
    """Ids and prompts may hold commas, so take the delimiter that uncovers most known ids."""

    def hits(delimiter: str | None) -> int:
        fields = (field for text in sample for field in text.split(delimiter))
        names = (field.strip(' "') if delimiter else field for field in fields)
        return sum(inputs.respell(name) in utterances for name in names)

    best = max((None, ",", ";", "\t"), key=hits)
    if hits(best):
        return best
    return next((d for d in ",;" if all(d in text for text in sample)), None)


def _split(text: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return text.split()
    if '"' in text:
        fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    else:
        fields = text.split(delimiter)
    return [field.strip() for field in fields]


def _is_header(fields: list[str], ids: Container[str]) -> bool:
    is_data = any(field in ids or field.lower() in (NONTARGET, WRONG_TEXT) for field in fields)
    plain = [field for field in fields if HEADER_FIELD.fullmatch(field)]
    numbered = [field for field in fields if NUMBERED_HEADER.fullmatch(field)]  # model utt1 utt2
    return not is_data and (len(plain) >= 2 or len(numbered) >= 2 and bool({*plain} & {*numbered}))


def format_models(models: Models) -> str:
    return "".join(f"{m} {' '.join(names)}\n" for m, names in sorted(models.utterances.items()))


def format_trial_list(trials: list[Trial]) -> str:
    def row(trial: Trial) -> str:
        label = trial.label or ("-" if trial.prompt else "")
        return f"{trial.model} {trial.utterance} {label} {trial.prompt}".rstrip() + "\n"

    return "".join(map(row, trials))
