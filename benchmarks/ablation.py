"""What each part of `default` gives, from the terms in an experiment's score tables.

python -m benchmarks.ablation exp/an4
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tdsv.evaluation.metrics import eer

STREAMS = ["mixtures_term", "embedding_term", "pitch_term"]
ROWS = {
    "mixtures": STREAMS[:1],
    "embedding": STREAMS[1:2],
    "pitch": STREAMS[2:],
    "mixtures + embedding": STREAMS[:2],
    "+ pitch": STREAMS,
    "+ conditions (speaker_score)": ["speaker_score"],
    "+ words (score)": ["score"],
}


def sums(path: Path, columns: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Of the target trials, and of the impostors'."""
    table = pd.read_csv(path, sep="\t", usecols=["label", *columns])
    total = table[columns].sum(axis=1).to_numpy()
    return total[table["label"] == "target"], total[table["label"] == "nontarget"]


def main(experiment: Path) -> None:
    """The threshold of each row lets 1% of impostors pass on the audio as recorded."""
    tables = {side: sorted(experiment.glob(f"conditions/*-{side}")) for side in ("both", "test")}
    print("part\tEER\tEER, both\tEER, test\tmost false accepts")
    for name, columns in ROWS.items():
        recorded = sums(experiment / "scores/default.tsv", columns)
        threshold, means, accepted = np.quantile(recorded[1], 0.99), [eer(*recorded)], [0.01]
        for folders in tables.values():
            found = [sums(folder / "scores/default.tsv", columns) for folder in folders]
            means.append(float(np.mean([eer(*pair) for pair in found])))
            accepted += [(impostors > threshold).mean() for _, impostors in found]
        print(name, *(f"{100 * rate:.1f}" for rate in (*means, max(accepted))), sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
