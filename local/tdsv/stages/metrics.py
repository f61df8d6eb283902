import json
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

from tdsv.data.tsv import read_tsv
from tdsv.evaluation.comparison import Comparison, read_systems
from tdsv.evaluation.measure import write_metrics
from tdsv.files import write_text


def metrics(
    *,
    trials: Path,
    scores: list[Path],
    thresholds: list[Path],
    simulated_trials: list[Path],
    simulated_scores: list[Path],
    metrics: Path,
    differences: Path,
    systems: Path,
    settings: dict[str, dict[str, Any]],
    simulated: list[str],
    seed: int,
) -> None:
    """`simulated_scores` has each system's table, for one simulated condition after another."""
    write_text(systems, json.dumps(settings, indent=1))

    def comparison(trials: Path, scores: Sequence[Path]) -> Comparison:
        compared = read_systems(systems, scores, thresholds)
        return Comparison(read_tsv(trials), compared, metrics, differences)

    others = map(comparison, simulated_trials, batched(simulated_scores, len(scores)))
    write_metrics(comparison(trials, scores), seed, zip(simulated, others, strict=True))
