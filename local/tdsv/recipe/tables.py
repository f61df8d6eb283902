"""The stage that gathers shards into a system's score table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from tdsv.data.prepared import read_claims, read_trials
from tdsv.data.transcript import PHONES
from tdsv.files import atomic, write_text
from tdsv.recipe.job import Job
from tdsv.recipe.parts import Part, shard_names
from tdsv.recipe.scorers import open_calibration
from tdsv.scoring.calibration import FLOOR

RAW_FLOOR = -1000.0  # for a trial that cannot be scored, in systems that are not calibrated


def _write_table(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as file:
        table.to_csv(file, sep="\t", index=False)


def _write_phones(path: Path, sums: np.ndarray) -> None:
    """From (phone, non-target or target, power) sums of each occurrence's score."""
    rows = [
        (phone, label, int(count), total / count, squares / count - (total / count) ** 2)
        for label, by_phone in zip(("nontarget", "target"), sums.swapaxes(0, 1), strict=True)
        for phone, (count, total, squares) in zip(PHONES, by_phone, strict=True)
        if count
    ]
    _write_table(path, pd.DataFrame(rows, columns=["phone", "label", "count", "mean", "variance"]))


def collect(job: Job, name: str, system: Part, study: str) -> None:
    """Write scores/<name>.tsv: a row for every trial, scored or not."""
    test, directory = f"{job.protocol}-test", job.files.comparison(study)
    trials, claims = read_trials(job.files.data / test), read_claims(job.files.data / test)
    paths = [job.files.scored(job.part, job.protocol, s) for s in shard_names(job.shards[test])]
    shards = [np.load(path) for path in paths]

    def gather(column: str) -> np.ndarray:
        return np.concatenate([shard[column] for shard in shards if column in shard] or [[]])

    # A trial is a pair of a case and a model; as one integer, millions are matched quickly.
    cases, models = gather("cases").tolist(), pd.Index(trials["model"].unique())
    claimed = models.get_indexer([model for case in cases for model in claims[case]])
    counts = [len(claims[case]) for case in cases]
    pairs = np.repeat(np.arange(len(cases)), counts) * len(models) + claimed
    case_numbers = pd.Index(cases, dtype=str).get_indexer(trials["case"])
    wanted = case_numbers * len(models) + models.get_indexer(trials["model"])
    rows = pd.Index(pairs).get_indexer(wanted)

    def column(key: str, unscored: float) -> np.ndarray:
        return np.append(gather(f"{name}/{key}"), unscored)[rows].round(6)

    table = trials[["model", "utterance", "label", "prompt"]].copy()
    table["score"] = column("score", FLOOR if "fusion" in system else RAW_FLOOR)
    table["status"] = "ok"
    table.loc[rows < 0, "status"] = "unaligned"
    table.loc[~trials["utterance"].isin(gather("audible").tolist()), "status"] = "silent"
    threshold_path = directory / f"scores/{name}.json"
    phones_path = directory / f"phones/{name}.tsv"
    for path in threshold_path, phones_path:
        path.unlink(missing_ok=True)
    if "fusion" in system:
        table.loc[column("has_speech", 1) == 0, "status"] = "too-little-speech"
        threshold = open_calibration(job, system).threshold(system["false_accept_percent"])
        table["accepted"] = np.where(table["score"] >= threshold, "true", "false")
        for part in "speaker_score", "text_score":
            table[part] = column(part, FLOOR)
        write_text(threshold_path, json.dumps({"threshold": threshold}))
    if len(sums := gather(f"{name}/phones")):
        _write_phones(phones_path, sums.sum(0))
    _write_table(directory / "scores" / f"{name}.tsv", table)
