"""Metrics for a score file from any toolkit."""

import csv
import io
import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdsv.data.corpus import NONTARGET, TARGET, WRONG_WORDS, Trial
from tdsv.data.inputs import FENCE, Inputs, composed
from tdsv.data.lists import SAMPLE_ROWS, read_trial_list
from tdsv.data.text import words
from tdsv.errors import InputError
from tdsv.evaluation.conditions import conditions
from tdsv.evaluation.measure import measure
from tdsv.evaluation.metrics import error_curve
from tdsv.evaluation.score_columns import (
    NAME_THEM,
    WHITESPACE,
    ColumnLayout,
    find_layout,
    score_label,
)

_SHOWN_PROBLEMS = 10
_IDS = ["model", "utterance"]
_TRIAL = np.dtype([(field, int if field == "line" else object) for field in Trial._fields])


def evaluate_scores(
    scores: Path, trials: Path | None = None, det: Path | None = None, llr: bool = False
) -> list[dict]:
    """A row of metrics for each condition, rates in percent, and a DET plot if `det` is given.

    A trial list gives the labels and picks the trials. `llr` says that the scores are natural-log
    likelihood ratios, which adds Cllr, its minimum and the actual DCF.
    """
    table = labelled_scores(scores, trials)
    values = table["score"].to_numpy()
    split = {c.name: (values[c.targets], values[c.nontargets]) for c in conditions(table)}
    if det:
        from tdsv.evaluation import plots  # imports matplotlib

        plots.write_det(det, {name: error_curve(*pair) for name, pair in split.items()})
    return [{"condition": name, **measure(*pair, llr)} for name, pair in split.items()]


def labelled_scores(scores: Path, trials: Path | None) -> pd.DataFrame:
    """The trials to measure, with their scores and labels."""
    table = read_scores(scores)
    if trials:
        table = _for_trials(table, scores, trials)
    elif "label" not in table or (table["label"] == "").all():
        raise InputError(f"{scores}: has no labels: give the trial list too")
    elif "claimed" not in table:  # Bob repeats a claim for each model of the speaker
        _refuse_repeats(table, scores)
    _refuse(trials or scores, table[table["label"] == ""], lambda row: "this trial has no label")
    if next(conditions(table), None) is None:
        raise InputError(f"{trials or scores}: error rates need both target and nontarget trials")
    return table


def read_scores(path: Path) -> pd.DataFrame:
    """`score`, with `label`, `model`, `utterance` and `prompt` where present, indexed by line."""
    try:
        content = path.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" ")
        if b"```" in content:
            fence = f"(?m)^(\ufeff)?[ \t]*{FENCE.pattern}[ \t]*(?=\r?$)"
            content = re.sub(fence.encode(), b"", content)
        lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")
        layout = find_layout(path, list(islice(lines, SAMPLE_ROWS)), _spread_lines(content))
        try:
            table = _parse(content, layout, float)
        except ValueError:  # read again, more slowly, to tell which scores are not numbers
            table = _parse(content, layout, str)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text: save the file as UTF-8") from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"{path}: {str(error).split('C error: ')[-1].strip()}") from error

    text = [role for role in table if role != "score"]
    for role in text:
        table[role] = _recode(table[role], lambda cell: composed(cell.strip()))
    table = table[table["score"].notna() | (table[text] != "").any(axis=1)]
    numbers = table["score"]
    if numbers.dtype != float:
        if layout.decimal == ",":  # 1.234 may then be a thousand and more
            numbers = numbers.str.replace(".", "?").str.replace(",", ".")
        numbers = pd.to_numeric(numbers.str.replace("\N{MINUS SIGN}", "-"), errors="coerce")
    _refuse(path, table[~np.isfinite(numbers)], _not_a_score)
    table["score"] = numbers.astype(float)
    if "label" in table:
        table["label"] = _labels(table, path)
    elif "claimed" in table and "real" in table:
        table["label"] = _labels_from_speakers(table, path)
    if "claimed" in table and "model" not in table:
        table["model"] = table["claimed"]
    return table


def _spread_lines(content: bytes) -> list[str]:
    """Lines from evenly spaced places, if the file is longer than the sample of its top."""
    if content.count(b"\n") <= SAMPLE_ROWS:
        return []
    file, lines = io.BytesIO(content), []
    for position in range(0, len(content), len(content) // SAMPLE_ROWS):
        file.seek(position)
        file.readline()
        lines.append(file.readline().decode())
    return lines


def _labels(table: pd.DataFrame, path: Path) -> pd.Categorical:
    written = set(table["label"].unique())
    _refuse(
        path,
        table[table["label"].isin([label for label in written if score_label(label) is None])],
        lambda row: f'"{row.label}" is not a label: expected target, nontarget or wrong-text',
    )
    if {"0", "-1"} <= written:
        raise InputError(f"{path}: has the labels 0 and -1: use only one of them, for nontarget")
    return _recode(table["label"], lambda label: score_label(label) or "")


def _labels_from_speakers(table: pd.DataFrame, path: Path) -> pd.Categorical:
    claimed, real = (table[role].to_numpy(object) for role in ("claimed", "real"))
    _refuse(path, table[(claimed == "") | (real == "")], lambda row: "a speaker's id is missing")
    if not (same := claimed == real).any():
        raise InputError(
            f"{path}: has no labels that are known, and read as Bob's claimed and real speakers, "
            f"no row is a target trial: {NAME_THEM}"
        )
    return pd.Categorical.from_codes(same.astype(int), [NONTARGET, TARGET])


def _parse(content: bytes, layout: ColumnLayout, score_type: type) -> pd.DataFrame:
    roles = {at: role for role, at in layout.columns.items()}
    names = [roles.get(at, f"unused {at}") for at in range(layout.width)]
    # Unused columns are cut to a byte, not skipped: pandas would then overlook surplus fields.
    # Text becomes categories only later: read as such, the ids 007 and 7 would be one number.
    types = {name: object if name in layout.columns else "S1" for name in names}
    table = pd.read_csv(
        io.BytesIO(content),
        sep=layout.delimiter,
        decimal=layout.decimal,
        quoting=csv.QUOTE_NONE if layout.delimiter == WHITESPACE else csv.QUOTE_MINIMAL,
        skiprows=layout.first_line - 1,
        names=names,
        index_col=False,
        dtype=types | {"score": score_type},
        keep_default_na=False,
        na_values={"score": [""]},
        skipinitialspace=True,
        skip_blank_lines=False,
        encoding="utf-8-sig",
    )
    table.index += layout.first_line
    return table[list(layout.columns)]


def _recode(column: pd.Series, change: Callable[[str], str]) -> pd.Categorical:
    """Change each distinct value once, however many rows hold it."""
    rows, distinct = pd.factorize(column)
    codes, values = pd.factorize(pd.Index([change(each) for each in distinct]))
    return pd.Categorical.from_codes(codes[rows], values)


def _not_a_score(row: Any) -> str:
    if pd.isna(row.score):
        return "the score is missing: give a trial that failed a very low score"
    return f'the score "{row.score}" is not a finite number in plain digits, such as -1234.5'


def _refuse_repeats(table: pd.DataFrame, path: Path) -> None:
    if not set(_IDS) <= set(table):
        return
    if "prompt" not in table:  # only their prompts tell wrong-text trials apart
        table = table[~table["label"].isin(WRONG_WORDS)]
    keys = [key for key in (*_IDS, "prompt") if key in table]
    _refuse(path, table[table.duplicated(keys)], _repeated)


def _repeated(row: Any) -> str:
    return f"{row.model} {row.utterance} has a score on an earlier line too: keep one"


def _for_trials(table: pd.DataFrame, scores: Path, trials: Path) -> pd.DataFrame:
    """The trial list with its scores, indexed by its lines."""
    if not set(_IDS) <= set(table):
        raise InputError(f"{scores}: names no models and utterances: leave out the trial list")
    known = [table[key].cat.categories for key in _IDS]
    inputs = Inputs()
    inputs.respell(" ".join([*known[0], *known[1]]))  # the list's ids then take the scores' form
    rows = read_trial_list(trials, set(known[0]), set(known[1]), inputs)
    listed = pd.DataFrame(np.fromiter(rows, _TRIAL)).set_index("line")
    inputs.raise_problems()
    return listed.assign(score=_in_order(table, scores, listed, trials))


def scores_for(listed: pd.DataFrame, trials: Path, scores: Path) -> np.ndarray:
    """The file's score for each of the trials in `listed`, which is indexed by their lines.

    A file that never repeats a model and utterance is taken to have one score for any prompt.
    """
    table = read_scores(scores)
    for side, path in (table, scores), (listed, trials):
        if not set(_IDS) <= set(side):
            raise InputError(f"{path}: names no models and utterances, which matching needs")
    keys = _IDS
    listed = listed.assign(**{k: _recode(listed[k], composed) for k in keys})
    if table.duplicated(keys).any():
        if not all("prompt" in side and (side["prompt"] != "").all() for side in (table, listed)):
            return _in_order(table, scores, listed, trials)
        keys = [*_IDS, "prompt"]
        table, listed = (side.assign(prompt=_spoken(side["prompt"])) for side in (table, listed))
        _refuse(scores, table[table.duplicated(keys)], _repeated)
    have, want = (pd.MultiIndex.from_frame(side[keys].astype(str)) for side in (table, listed))
    places = have.get_indexer(want)
    _refuse(trials, listed[places < 0], partial(_unscored, scores))
    return table["score"].to_numpy()[places]


def _spoken(prompts: pd.Series) -> pd.Categorical:
    return _recode(prompts, lambda prompt: " ".join(words(prompt)))


def _unscored(scores: Path, row: Any) -> str:
    return f"{row.model} {row.utterance} has no score in {scores}"


def _in_order(table: pd.DataFrame, scores: Path, listed: pd.DataFrame, trials: Path) -> np.ndarray:
    known = [table[key].cat.categories for key in _IDS]

    def pairs(side: pd.DataFrame) -> np.ndarray:
        """A number for each model and utterance; ids without any score count as id -1."""
        model, utterance = (
            ids.get_indexer(side[key]) + 1 for key, ids in zip(_IDS, known, strict=True)
        )
        wrong_text = side["label"].isin(WRONG_WORDS).to_numpy() if "label" in table else 0
        return 2 * (model * (len(known[1]) + 1) + utterance) + wrong_text

    # Wrong-text trials repeat a pair: its first score goes to its first trial, and so on.
    have, want = pairs(table), pairs(listed)
    have_order, want_order = np.argsort(have, kind="stable"), np.argsort(want, kind="stable")
    have, want = have[have_order], want[want_order]
    place, missing = _match(want, have)
    _refuse(trials, listed.iloc[np.sort(want_order[missing])], partial(_unscored, scores))
    surplus = _match(have, want)[1] & (np.diff(have, prepend=-1) == 0)
    surplus[surplus] = np.isin(have[surplus], want)
    _refuse(scores, table.iloc[np.sort(have_order[surplus])], _repeated)
    values = np.empty(len(listed))
    values[want_order] = table["score"].to_numpy()[have_order[place]]
    return values


def _match(keys: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the n-th copy of each sorted key, where its n-th copy is in `others`, and if absent."""
    place = np.searchsorted(others, keys) + np.arange(len(keys)) - np.searchsorted(keys, keys)
    return place, place >= np.searchsorted(others, keys, side="right")


def _refuse(path: Path, rows: pd.DataFrame, problem: Callable[[Any], str]) -> None:
    problems = [f"{path}:{r.Index}: {problem(r)}" for r in rows.head(_SHOWN_PROBLEMS).itertuples()]
    if len(rows) > len(problems):
        problems.append(f"{path}: and {len(rows) - len(problems):,} more such lines")
    if problems:
        raise InputError(*problems)
