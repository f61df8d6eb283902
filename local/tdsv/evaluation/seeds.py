"""Chance in training: the same systems, trained from several seeds, on the same trials."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from tdsv.evaluation import bootstrap
from tdsv.evaluation.conditions import conditions
from tdsv.evaluation.measure import Row
from tdsv.evaluation.metrics import eer
from tdsv.evaluation.tables import Cell, Rate, Section, Table

MEASURED = "speaker", "text"
COLUMNS = (
    *("condition", "system", "other", "mean", "deviation"),
    *("speakers_low", "speakers_high", "low", "high", "significant"),
)


def across_seeds(
    trials: pd.DataFrame, scores: Mapping[str, np.ndarray], seeds: list[int], seed: int
) -> pd.DataFrame:
    """Each system's EER, then each difference from an `other`. Scores are (seeds, trials)."""
    resampler, rows = bootstrap.Resampler(trials, seed), []
    for condition in (each for each in conditions(trials) if each.name in MEASURED):
        eers, resampled = {}, {}
        for name, table in scores.items():
            pairs = ((own[condition.targets], own[condition.nontargets]) for own in table)
            eers[name] = 100 * np.array([eer(*pair) for pair in pairs])
            rates = [found[0] for own in table if (found := resampler.rates(own, condition))]
            resampled[name] = 100 * np.mean(rates, axis=0) if rates else np.empty(0)
        names = {"condition": condition.name}
        for name in scores:
            rows.append(names | {"system": name} | _row(eers[name], resampled[name], seeds))
        for other, name in combinations(scores, 2):
            row = _row(eers[name] - eers[other], resampled[name] - resampled[other], seeds)
            if "low" in row:
                row["significant"] = "true" if row["low"] > 0 or row["high"] < 0 else "false"
            rows.append(names | {"system": name, "other": other} | row)
    return pd.DataFrame(rows, columns=[*COLUMNS, *(f"seed_{each}" for each in seeds)])


def _row(by_seed: np.ndarray, resampled: np.ndarray, seeds: list[int]) -> Row:
    """`resampled` is the mean over the seeds, in each resample of the speakers."""
    deviation = by_seed.std(ddof=1)
    row = {"mean": by_seed.mean(), "deviation": deviation}
    row |= {f"seed_{seed}": value for seed, value in zip(seeds, by_seed, strict=True)}
    if len(resampled):
        student = np.random.default_rng(0).standard_t(len(seeds) - 1, len(resampled))
        with_training = resampled + student * deviation / np.sqrt(len(seeds))
        # Rounded, so that floating-point dust between equal systems is not significant.
        row["speakers_low"], row["speakers_high"] = bootstrap.interval(resampled).round(6)
        row["low"], row["high"] = bootstrap.interval(with_training).round(6)
    return row


def chance_in_training(table: pd.DataFrame) -> Iterator[Section]:
    """From the table of `across_seeds`."""
    rates: list[dict[str, Cell]] = []
    pairs: list[dict[str, Cell]] = []
    for row in table.to_dict("records"):
        names = {"Condition": row["condition"], "System": row["system"]}
        deviation = {"Deviation between seeds": Rate(row["deviation"])}
        if row["other"]:
            found = {
                "Chance in speakers": _difference(row, "speakers_"),
                "Chance in speakers and training": _difference(row, ""),
            }
            pairs.append(names | {"Against": row["other"]} | deviation | found)
        else:
            own = {f"Seed {key[5:]}": Rate(row[key]) for key in row if key not in COLUMNS}
            rates.append(names | own | {"Mean": Rate(row["mean"])} | deviation)
    text = (
        "Every model was trained once with each seed; the rest of this page shows the first. A "
        "difference between systems is real only if it holds for other speakers and other seeds, "
        "as the last column tells."
    )
    tables = [
        Table("seeds", "EER (%) by seed", rates),
        Table("seed-differences", "Mean difference in EER (points), with 95% intervals", pairs),
    ]
    if rates:
        yield Section("Chance in training", text, tables)


def _difference(row: Row, prefix: str) -> Rate:
    low, high = row[f"{prefix}low"], row[f"{prefix}high"]
    if np.isnan(low):
        return Rate(row["mean"])
    verdict = "worse" if low > 0 else "better" if high < 0 else "not significant"
    return Rate(row["mean"], low, high, verdict=verdict)
