import json
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

from tdsv.data.tsv import read_tsv
from tdsv.evaluation.comparison import Comparison, SystemScores, read_systems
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
    """`simulated_scores` has some systems' tables, for one simulated condition after another."""
    write_text(systems, json.dumps(settings, indent=1))
    recorded = read_systems(systems, scores, thresholds)

    def comparison(trials: Path, tables: Sequence[Path]) -> Comparison:
        own = {
            path.stem: SystemScores.read(path, {}, recorded[path.stem].threshold) for path in tables
        }
        return Comparison(read_tsv(trials), own, metrics, differences)

    per_condition = len(simulated_scores) // len(simulated) if simulated else 1
    tables = batched(simulated_scores, per_condition, strict=True)
    others = zip(simulated, map(comparison, simulated_trials, tables), strict=True)
    write_metrics(Comparison(read_tsv(trials), recorded, metrics, differences), seed, others)
