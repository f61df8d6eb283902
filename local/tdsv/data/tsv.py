"""The one reader and writer of the recipe's own tab-separated tables."""

import csv
from pathlib import Path
from typing import Any

import pandas as pd

from tdsv.files import atomic

# Names such as `007` and `NA` stay text. In any other column, an empty cell is a missing number.
TEXT_COLUMNS = (
    *("model", "utterance", "label", "case", "prompt", "model_speaker", "speaker", "session"),
    *("same_gender", "status", "system", "other", "condition", "significant", "phone", "set"),
    *("reason", "normalization", "slip"),
)


def read_tsv(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """All columns, or those named. Cells hold no tab or newline, so nothing is quoted."""
    options: dict[str, Any] = {"sep": "\t", "quoting": csv.QUOTE_NONE, "usecols": columns}
    numbers = pd.read_csv(path, nrows=0, **options).columns.difference(TEXT_COLUMNS)
    return pd.read_csv(
        path,
        dtype=dict.fromkeys(TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values=dict.fromkeys(numbers, ""),
        **options,
    )


def write_tsv(path: Path, table: pd.DataFrame, **options: Any) -> None:
    with atomic(path) as file:
        table.to_csv(file, sep="\t", index=False, **{"quoting": csv.QUOTE_NONE} | options)
