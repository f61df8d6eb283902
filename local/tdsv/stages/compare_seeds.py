from pathlib import Path

import numpy as np

from tdsv.data.tsv import read_tsv, write_tsv
from tdsv.evaluation.seeds import across_seeds


def compare_seeds(
    *, trials: Path, scores: list[Path], table: Path, seeds: list[int], seed: int
) -> None:
    """`scores` has each system's table, for one of the training `seeds` after another."""
    count = len(scores) // len(seeds)
    by_system = {
        path.stem: np.array([read_tsv(each, ["score"])["score"] for each in scores[k::count]])
        for k, path in enumerate(scores[:count])
    }
    found = across_seeds(read_tsv(trials), by_system, seeds, seed)
    write_tsv(table, found, float_format="{:z.4f}".format)
