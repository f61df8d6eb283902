from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from tdsv.data.corpus import IMPOSTORS, TARGET
from tdsv.data.tsv import read_tsv
from tdsv.errors import InputError
from tdsv.scoring.learnt_sum import Scored, held_out_weights
from tdsv.stages.score_table import write_derived


def sum_scores(
    *,
    trials: Path,
    members: list[Path],
    learn_from: list[Path],
    scores: Path,
    threshold: Path,
    phones: Path,
    weights: list[float] | Literal["learnt"],
) -> None:
    """`learn_from` is a trial table and the members' scores on it. A trial needs all scores."""
    table, scored = _read(trials, members)
    if weights == "learnt":
        listed, known = _read(learn_from[0], learn_from[1:])
        usable = (
            listed["label"].isin([TARGET, *IMPOSTORS]) & (listed["status"] == "ok")
        ).to_numpy()
        known = Scored(known.scores[usable], known.speakers[usable])
        by_trial = np.empty((len(table), len(members) + 1))
        for mask, own in held_out_weights(scored, known, listed["label"].eq(TARGET).values[usable]):
            by_trial[mask] = own
    else:
        by_trial = np.tile([*weights, 0], (len(table), 1))
    table["score"] = ((scored.scores * by_trial[:, :-1]).sum(1) + by_trial[:, -1]).round(6)
    *mean, offset = by_trial.mean(0).round(6).tolist()
    write_derived(table, scores, threshold, phones, weights=mean, offset=offset)


def _read(trials: Path, members: list[Path]) -> tuple[pd.DataFrame, Scored]:
    """A trial's status is that of the first member that could not score it."""
    table, columns = read_tsv(trials).assign(status="ok"), []
    for path in members:
        own = read_tsv(path, ["score", "status"])
        if len(own) != len(table):
            raise InputError(f"{path} does not fit {trials}: run that experiment again")
        table["status"] = table["status"].where(table["status"] != "ok", own["status"])
        columns.append(own["score"].to_numpy(float))
    return table, Scored(np.column_stack(columns), table[["model_speaker", "speaker"]].to_numpy())
