"""The files that every system leaves: its score table, its threshold, and its phones' scores."""

import csv
import json
from pathlib import Path
from typing import Any

import pandas as pd

from tdsv.data.tsv import write_tsv
from tdsv.files import write_text

RAW_FLOOR = -1000.0  # for a trial that cannot be scored, in systems that are not calibrated
PHONE_COLUMNS = ["phone", "label", "count", "mean", "variance"]
LISTED_COLUMNS = ["model", "utterance", "label", "prompt"]


def write_scores(path: Path, table: pd.DataFrame) -> None:
    write_tsv(path, table, quoting=csv.QUOTE_MINIMAL)  # as other programs read it


def write_derived(
    table: pd.DataFrame, scores: Path, threshold: Path, phones: Path, **facts: Any
) -> None:
    """For a system that has no threshold, and knows nothing of phones."""
    score = table["score"].where(table["status"] == "ok", RAW_FLOOR)
    write_scores(scores, table[LISTED_COLUMNS].assign(score=score, status=table["status"]))
    write_text(threshold, json.dumps({"threshold": None, **facts}))
    write_tsv(phones, pd.DataFrame(columns=PHONE_COLUMNS))
