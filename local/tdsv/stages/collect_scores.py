import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tdsv.data.prepared import read_symbols
from tdsv.data.tsv import read_tsv, write_tsv
from tdsv.files import write_text
from tdsv.scoring.calibration import FLOOR, Calibration
from tdsv.stages.score_table import PHONE_COLUMNS, RAW_FLOOR, write_scores
from tdsv.stages.scored import gather, scorable_claims, term_columns


def collect_scores(
    *,
    trials: Path,
    claims: Path,
    phone_set: Path,
    shards: list[Path],
    calibration: list[Path],
    scores: Path,
    threshold: Path,
    phones: Path,
    name: str,
    false_accept_percent: float | None,
) -> None:
    """A row for every trial, scored or not. Only a system with a `calibration` decides."""
    listed = read_tsv(trials, ["model", "utterance", "label", "case", "prompt"])
    enrolled = set(gather(shards, "enrolled").tolist())
    rows = _rows(listed, gather(shards, "cases").tolist(), scorable_claims(claims, enrolled))

    def column(key: str, unscored: float) -> np.ndarray:
        return np.append(gather(shards, name, key), unscored)[rows].round(6)

    table, level = listed.drop(columns="case"), None
    table["score"] = column("score", FLOOR if calibration else RAW_FLOOR)
    table["status"] = "ok"
    table.loc[rows < 0, "status"] = "unaligned"
    table.loc[~listed["utterance"].isin(gather(shards, "audible").tolist()), "status"] = "silent"
    table.loc[~listed["model"].isin(enrolled), "status"] = "not-enrolled"
    if calibration and false_accept_percent:
        table.loc[column("is_outside", 0) == 1, "status"] = "unfamiliar-audio"
        table.loc[column("has_speech", 1) == 0, "status"] = "too-little-speech"
        calibrated = Calibration.from_dict(json.loads(calibration[0].read_bytes()))
        level = calibrated.threshold(false_accept_percent)
        table["accepted"] = np.where(table["score"] >= level, "true", "false")
        for part in "speaker_score", "text_score", *term_columns(shards):
            table[part] = column(part, FLOOR)
    write_scores(scores, table)
    write_text(threshold, json.dumps({"threshold": level}))
    write_tsv(phones, _phone_table(gather(shards, name, "phones"), read_symbols(phone_set)))


def _rows(trials: pd.DataFrame, cases: list[str], claims: dict[str, list[str]]) -> np.ndarray:
    """Each trial's place among the claims of the scored `cases`, or -1."""
    # A trial is a pair of a case and a model; as one integer, millions are matched quickly.
    models = pd.Index(trials["model"].unique())
    claimed = models.get_indexer([model for case in cases for model in claims[case]])
    counts = [len(claims[case]) for case in cases]
    pairs = np.repeat(np.arange(len(cases)), counts) * len(models) + claimed
    case_numbers = pd.Index(cases, dtype=str).get_indexer(trials["case"])
    return pd.Index(pairs).get_indexer(
        case_numbers * len(models) + models.get_indexer(trials["model"])
    )


def _phone_table(sums: np.ndarray, phones: Sequence[str]) -> pd.DataFrame:
    """From (shard, phone, non-target or target, power) sums of each occurrence's score."""
    by_label = sums.reshape(-1, len(phones), 2, 3).sum(0).swapaxes(0, 1)
    rows = [
        (phone, label, int(count), total / count, squares / count - (total / count) ** 2)
        for label, by_phone in zip(("nontarget", "target"), by_label, strict=True)
        for phone, (count, total, squares) in zip(phones, by_phone, strict=True)
        if count
    ]
    return pd.DataFrame(rows, columns=PHONE_COLUMNS)
