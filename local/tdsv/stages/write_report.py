from pathlib import Path

import pandas as pd

from tdsv.data.tsv import read_tsv
from tdsv.evaluation.comparison import Comparison, read_json, read_systems
from tdsv.evaluation.report import RunRecords, write_page


def write_report(
    *,
    trials: Path,
    systems: Path,
    scores: list[Path],
    thresholds: list[Path],
    phones: list[Path],
    metrics: Path,
    differences: Path,
    summary: Path,
    provenance: Path,
    left_out: Path,
    studies: list[Path],
    seeds: list[Path],
    page: Path,
    det: Path,
    figures: Path,
) -> None:
    compared = read_systems(systems, scores, thresholds)
    records = RunRecords(
        provenance=read_json(provenance),
        data=read_json(summary),
        left_out=read_tsv(left_out),
        phones={name: read_tsv(path) for name, path in zip(compared, phones, strict=True)},
        studies=list(map(read_json, studies)),
        seeds=read_tsv(seeds[0]) if seeds else pd.DataFrame(),
    )
    comparison = Comparison(read_tsv(trials), compared, metrics, differences)
    write_page(comparison, records, page, det, figures)
