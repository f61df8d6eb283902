import json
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
    metrics: Path,
    differences: Path,
    systems: Path,
    settings: dict[str, dict[str, Any]],
    seed: int,
) -> None:
    write_text(systems, json.dumps(settings, indent=1))
    compared = read_systems(systems, scores, thresholds)
    write_metrics(Comparison(read_tsv(trials), compared, metrics, differences), seed)
