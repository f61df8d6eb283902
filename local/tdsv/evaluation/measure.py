"""The rows of metrics.tsv and differences.tsv. Rates are in percent here."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from tdsv.data.tsv import write_tsv
from tdsv.evaluation import bootstrap, metrics
from tdsv.evaluation.comparison import Comparison
from tdsv.evaluation.conditions import Condition, conditions, simulated_conditions

METRIC_COLUMNS = (
    *("system", "condition", "targets", "nontargets", "failed"),
    *("eer", "eer_low", "eer_high", "eer_improvement"),
    *("fr_at_fa1", "fr_at_fa1_low", "fr_at_fa1_high", "fr_at_fa1_improvement"),
    *("min_dcf", "cllr", "min_cllr", "actual_dcf", "threshold", "fa", "fr"),
)
DIFFERENCE_COLUMNS = ("condition", "system", "other", "difference", "low", "high", "significant")

type Row = dict[str, Any]


def measure(
    targets: np.ndarray, nontargets: np.ndarray, llr: bool = False, threshold: float | None = None
) -> Row:
    """The metrics of one system in one condition. `llr`: scores are log-likelihood ratios."""
    row = {
        "targets": len(targets),
        "nontargets": len(nontargets),
        "eer": 100 * metrics.eer(targets, nontargets),
        "fr_at_fa1": 100 * metrics.fr_at_fa(targets, nontargets),
        "min_dcf": metrics.min_dcf(targets, nontargets),
    }
    if llr:
        row["cllr"] = metrics.cllr(targets, nontargets)
        row["min_cllr"] = metrics.min_cllr(targets, nontargets)
        row["actual_dcf"] = metrics.actual_dcf(targets, nontargets)
    if threshold is not None:
        fa, fr = metrics.error_rates(targets, nontargets, threshold)
        row |= {"threshold": threshold, "fa": 100 * fa, "fr": 100 * fr}
    return row


def improvement(baseline: float, rate: float) -> float | None:
    """Relative improvement in percent; none is defined over a baseline without errors."""
    return 100 * (baseline - rate) / baseline if baseline > 0 else None


def write_metrics(
    comparison: Comparison, seed: int, simulated: Iterable[tuple[str, Comparison]] = ()
) -> None:
    """The rows of the audio as recorded, then those of each simulated condition."""
    rows, differences = compare(comparison, conditions(comparison.trials), seed)
    for name, other in simulated:
        more_rows, more_differences = compare(other, simulated_conditions(name, other.trials), seed)
        rows, differences = rows + more_rows, differences + more_differences
    for path, table in (
        (comparison.metrics_file, pd.DataFrame(rows, columns=METRIC_COLUMNS)),
        (comparison.differences_file, pd.DataFrame(differences, columns=DIFFERENCE_COLUMNS)),
    ):
        write_tsv(path, table, float_format="{:z.4f}".format)


def compare(
    comparison: Comparison, measured: Iterable[Condition], seed: int
) -> tuple[list[Row], list[Row]]:
    """Metrics by condition and system, and the differences in EER between all pairs of systems."""
    rows: list[Row] = []
    differences: list[Row] = []
    resampler = bootstrap.Resampler(comparison.trials, seed)
    for condition in measured:
        masks = condition.targets, condition.nontargets
        block, resampled = [], []
        for name, system in comparison.systems.items():
            targets, nontargets = (system.scores[mask] for mask in masks)
            row = measure(targets, nontargets, system.calibrated or system.is_llr, system.threshold)
            failed = sum(int(system.failed[mask].sum()) for mask in masks)
            row |= {"system": name, "condition": condition.name, "failed": failed}
            block.append(row)
            for rate in ("eer", "fr_at_fa1"):
                row[f"{rate}_improvement"] = improvement(block[0][rate], row[rate])
            if rates := resampler.rates(system.scores, condition):
                eers, frs = rates
                row["eer_low"], row["eer_high"] = 100 * bootstrap.interval(eers)
                row["fr_at_fa1_low"], row["fr_at_fa1_high"] = 100 * bootstrap.interval(frs)
                resampled.append(100 * eers)
        rows += block
        if resampled and "@" not in condition.name:
            differences += _differences(block, np.array(resampled))
    return rows, differences


def _differences(rows: list[Row], resampled: np.ndarray) -> Iterator[Row]:
    """Each system against every earlier one, from EERs of shape (systems, resamples)."""
    for index, row in enumerate(rows[1:], 1):
        # Rounded, so that floating-point dust between equal systems is not significant.
        lows, highs = bootstrap.interval(resampled[index] - resampled[:index]).round(6)
        for other, low, high in zip(rows[:index], lows, highs, strict=True):
            yield {
                "condition": row["condition"],
                "system": row["system"],
                "other": other["system"],
                "difference": row["eer"] - other["eer"],
                "low": low,
                "high": high,
                "significant": "true" if low > 0 or high < 0 else "false",
            }
