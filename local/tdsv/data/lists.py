"""Enrolment, cohort and trial lists, in the forms that people keep them in."""

import csv
import re
from collections.abc import Container, Iterator
from itertools import chain, islice
from pathlib import Path
from sys import intern

from tdsv.data.corpus import NONTARGET, TARGET, WRONG_TEXT, Models, Trial
from tdsv.data.inputs import Inputs

LABELS = {
    **dict.fromkeys(("target", "tgt", "true", "1"), TARGET),
    **dict.fromkeys(("nontarget", "non-target", "non_target", "false", "0"), NONTARGET),
    **dict.fromkeys(("imp", "impostor", "imposter"), NONTARGET),
    **dict.fromkeys(("wrong-text", "wrong_text", "wrongtext"), WRONG_TEXT),
    **dict.fromkeys(("", "-"), ""),
}
COLUMN_NAME = re.compile(r"\D*(model|enrol|speaker|spk|utt|test|label|segment|file)\D*", re.I)
TRIAL_FORM = '"model utterance target|nontarget|wrong-text [prompt]"'
SAMPLE_ROWS = 1000  # looked at to tell the order of the columns

Row = tuple[int, list[str]]


def read_models(path: Path, utterances: Container[str], inputs: Inputs) -> Models:
    models = Models(file=str(path))
    for line, fields in _rows(path, utterances, inputs):
        model, *names = " ".join(fields).split()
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


def read_trial_list(
    path: Path, models: Container[str], utterances: Container[str], inputs: Inputs
) -> list[Trial]:
    rows = _rows(path, utterances, inputs)
    sample = list(islice(rows, SAMPLE_ROWS))

    def fitting(model: int, utterance: int, label: int) -> int:
        return sum(
            (row[model] in models) + (row[utterance] in utterances) + (row[label].lower() in LABELS)
            for _, row in sample
            if len(row) > 2
        )

    # Ids may be 0 and 1 themselves, so one row cannot tell VoxCeleb's order from Kaldi's.
    label_first = fitting(1, 2, 0) > fitting(0, 1, 2)
    trials = []
    for line, row in chain(sample, rows):
        if len(row) < 2 + label_first:
            inputs.report(path, line, f"too few fields: expected {TRIAL_FORM}")
            continue
        if label_first:
            row[:3] = row[1], row[2], row[0]
        label = LABELS.get(row[2].lower()) if len(row) > 2 else ""
        if label is None:
            inputs.report(path, line, f'"{row[2]}" is not a label: expected {TRIAL_FORM}')
            continue
        prompt = " ".join(" ".join(row[3:]).split())
        trials.append(Trial(intern(row[0]), intern(row[1]), label, intern(prompt), line))
    return trials


def _rows(path: Path, utterances: Container[str], inputs: Inputs) -> Iterator[Row]:
    """The fields of each row, without a header row or comments."""
    known_problems = len(inputs.problems)
    lines = inputs.lines(path)
    delimiter = _delimiter([text for _, text in lines[:SAMPLE_ROWS]], utterances)
    count = 0
    for line, text in lines:
        try:
            fields = _split(text, delimiter)
        except csv.Error as error:
            inputs.report(path, line, f"cannot be split at {delimiter!r}: {error}")
            continue
        if not any(fields):
            continue
        is_remark = text[0] == "#" or (count == 0 and _is_header(fields))
        if not is_remark or any(field in utterances for field in fields):
            count += 1
            yield line, fields
    if not count and len(inputs.problems) == known_problems:
        inputs.report(path, 0, "has no rows")


def _delimiter(sample: list[str], utterances: Container[str]) -> str | None:
    """Ids and prompts may hold commas, so take the delimiter that uncovers most known ids."""

    def hits(delimiter: str | None) -> int:
        fields = (field for text in sample for field in text.split(delimiter))
        return sum((field.strip(' "') if delimiter else field) in utterances for field in fields)

    return max((None, ",", ";", "\t"), key=hits)


def _split(text: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return text.split()
    if '"' in text:
        fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    else:
        fields = text.split(delimiter)
    return [field.strip() for field in fields]


def _is_header(fields: list[str]) -> bool:
    is_labelled = any(field.lower() in (NONTARGET, WRONG_TEXT) for field in fields)
    return not is_labelled and sum(bool(COLUMN_NAME.fullmatch(field)) for field in fields) >= 2


def format_models(models: Models) -> str:
    return "".join(f"{m} {' '.join(names)}\n" for m, names in sorted(models.utterances.items()))


def format_trial_list(trials: list[Trial]) -> str:
    def row(trial: Trial) -> str:
        label = trial.label or ("-" if trial.prompt else "")
        return f"{trial.model} {trial.utterance} {label} {trial.prompt}".rstrip() + "\n"

    return "".join(map(row, trials))
