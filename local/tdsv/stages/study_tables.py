from pathlib import Path

from tdsv.data.tsv import read_tsv
from tdsv.evaluation.comparison import Comparison, read_systems
from tdsv.evaluation.studies import write_study


def study_tables(
    *,
    trials: Path,
    systems: Path,
    scores: list[Path],
    thresholds: list[Path],
    metrics: Path,
    differences: Path,
    cost: list[Path],
    table: Path,
    section: Path,
    det: Path,
    study: str,
) -> None:
    """The study's other figures and its tables as TSV go beside `det`."""
    compared = read_systems(systems, scores, thresholds)
    comparison = Comparison(read_tsv(trials), compared, metrics, differences, *cost)
    write_study(study, comparison, table, section, det.parent)
