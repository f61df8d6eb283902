"""Several systems' scores on one trial table, and their metrics."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdsv.data.corpus import IMPOSTORS, NONTARGET
from tdsv.data.tsv import read_tsv
from tdsv.errors import InputError
from tdsv.evaluation.conditions import Condition, conditions
from tdsv.evaluation.metrics import Curve, error_curve
from tdsv.evaluation.tables import Rate


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


@dataclass(frozen=True)
class SystemScores:
    """Scores and statuses are in the order of the trial table."""

    settings: dict[str, Any]
    scores: np.ndarray
    status: pd.Series
    threshold: float | None
    file: Path
    is_llr: bool = False  # said of scores from elsewhere, which have no threshold

    @classmethod
    def read(cls, path: Path, settings: dict[str, Any], threshold: float | None) -> "SystemScores":
        table = read_tsv(path, ["score", "status"])
        status = table["status"].astype("category")
        return cls(settings, table["score"].to_numpy(float), status, threshold, path)

    @property
    def calibrated(self) -> bool:
        return self.threshold is not None

    @cached_property
    def failed(self) -> np.ndarray:
        return (self.status != "ok").to_numpy()


def read_systems(
    settings: Path, scores: Sequence[Path], thresholds: Sequence[Path]
) -> dict[str, SystemScores]:
    """In display order, as `settings` lists them; the first is the baseline."""
    files = zip(read_json(settings).items(), scores, thresholds, strict=True)
    return {
        name: SystemScores.read(path, own, read_json(extras)["threshold"])
        for (name, own), path, extras in files
    }


@dataclass(frozen=True)
class Comparison:
    """The metrics' files are read when first needed."""

    trials: pd.DataFrame
    systems: dict[str, SystemScores]
    metrics_file: Path
    differences_file: Path
    cost_file: Path | None = None

    def __post_init__(self) -> None:
        for system in self.systems.values():
            if len(system.scores) != len(self.trials) or not np.isfinite(system.scores).all():
                raise InputError(
                    f"{system.file}: expected a finite score for each of {len(self.trials)} "
                    "trials. Delete the file and run again."
                )

    @cached_property
    def metrics(self) -> dict[str, dict[str, dict[str, Any]]]:
        """metrics.tsv by condition, system and column, without its empty cells."""
        nested: dict[str, dict[str, dict[str, Any]]] = {}
        for row in read_tsv(self.metrics_file).to_dict("records"):
            filled = {column: value for column, value in row.items() if pd.notna(value)}
            nested.setdefault(row["condition"], {})[row["system"]] = filled
        return nested

    @cached_property
    def differences(self) -> dict[tuple[str, str, str | None], Rate]:
        """differences.tsv by condition, system and other system, with each pair both ways."""
        pairs = {}
        for row in read_tsv(self.differences_file).itertuples():
            verdicts = ["not significant"] * 2
            if row.significant == "true":
                verdicts = ["worse", "better"] if row.low > 0 else ["better", "worse"]
            pairs[row.condition, row.system, row.other] = Rate(
                row.difference, row.low, row.high, verdict=verdicts[0]
            )
            pairs[row.condition, row.other, row.system] = Rate(
                -row.difference, -row.high, -row.low, verdict=verdicts[1]
            )
        return pairs

    def labelled(self, label: str) -> np.ndarray:
        """A mask of the trials. Impostors of every type count as `nontarget`."""
        return self.trials["label"].isin(IMPOSTORS if label == NONTARGET else [label]).to_numpy()

    def condition(self, name: str) -> Condition:
        return next(each for each in conditions(self.trials) if each.name == name)

    def curves(self, condition: str) -> dict[str, Curve]:
        masks = self.condition(condition)
        return {
            name: error_curve(system.scores[masks.targets], system.scores[masks.nontargets])
            for name, system in self.systems.items()
        }

    def rate(
        self, condition: str, system: str, metric: str = "eer", published: float | None = None
    ) -> Rate:
        row = self.metrics.get(condition, {}).get(system, {})
        return Rate(row.get(metric), row.get(f"{metric}_low"), row.get(f"{metric}_high"), published)

    def difference(self, condition: str, system: str, other: str | None) -> Rate:
        """One system's EER minus another's, in points, and whether that is significant."""
        return self.differences.get((condition, system, other), Rate())
