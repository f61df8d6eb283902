"""The stages that gather shards into the tables that users read."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from tdsv.data.prepared import read_claims, read_trials
from tdsv.files import atomic, write_text
from tdsv.recipe import results
from tdsv.recipe.job import Job
from tdsv.recipe.parts import Part, shard_names

FLOOR = -1000.0


def _write_table(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as file:
        table.to_csv(file, sep="\t", index=False)


def collect(job: Job, system: str, study: str) -> None:
    """Write scores/<system>.tsv: a row for every trial, scored or not."""
    test = f"{job.protocol}-test"
    trials, claims = read_trials(job.files.data / test), read_claims(job.files.data / test)
    paths = [job.files.scored(job.part, job.protocol, s) for s in shard_names(job.shards[test])]
    shards = [np.load(path) for path in paths]

    def gather(name: str) -> np.ndarray:
        return np.concatenate([shard[name] for shard in shards if name in shard] or [[]])

    cases = gather("cases").tolist()
    pairs = pd.MultiIndex.from_arrays(
        [
            np.repeat(np.array(cases, object), [len(claims[case]) for case in cases]),
            [model for case in cases for model in claims[case]],
        ]
    )
    rows = pairs.get_indexer(pd.MultiIndex.from_frame(trials[["case", "model"]]))
    table = trials[["model", "utterance", "label", "prompt"]].copy()
    table["score"] = np.append(gather(f"{system}/score"), FLOOR)[rows].round(6)
    audible = trials["utterance"].isin(gather("audible"))
    table["status"] = np.where(rows >= 0, "ok", np.where(audible, "unaligned", "silent"))
    _write_table(job.files.comparison(study) / "scores" / f"{system}.tsv", table)


def metrics(job: Job, systems: dict[str, Part], study: str, seed: int) -> None:
    directory = job.files.comparison(study)
    write_text(directory / "systems.json", json.dumps(systems, indent=1))
    results.write_metrics(directory, job.files.data / f"{job.protocol}-test", seed)


def study_tables(job: Job, study: str) -> None:
    results.write_study(study, job.files.comparison(study), job.files.data / f"{job.protocol}-test")


def report(job: Job) -> None:
    results.write_report(job.files.exp, job.files.data / f"{job.protocol}-test", job.files.data)
