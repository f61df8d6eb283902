"""A comparison directory: several systems' scores on one trial table, and their metrics."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdsv.errors import InputError
from tdsv.evaluation.conditions import Condition, conditions
from tdsv.evaluation.metrics import Curve, error_curve
from tdsv.evaluation.tables import Rate

_TEXT_COLUMNS = (
    *("system", "other", "condition", "significant"),
    *("phone", "label", "set", "utterance", "reason", "normalization"),
)


def read_tsv(path: Path) -> pd.DataFrame:
    """One of the recipe's own small tables. Names such as `007` and `NA` stay text."""
    return pd.read_csv(path, sep="\t", converters=dict.fromkeys(_TEXT_COLUMNS, str))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


@dataclass(frozen=True)
class System:
    """Scores and statuses are in the order of the trial table."""

    settings: dict[str, Any]
    scores: np.ndarray
    status: pd.Series
    threshold: float | None

    @property
    def calibrated(self) -> bool:
        return "fusion" in self.settings

    @cached_property
    def failed(self) -> np.ndarray:
        return (self.status != "ok").to_numpy()


@dataclass(frozen=True)
class Comparison:
    directory: Path
    trials: pd.DataFrame

    @cached_property
    def systems(self) -> dict[str, System]:
        """In display order; the first is the baseline."""
        listed = read_json(self.directory / "systems.json")
        return {name: self._read_system(name, settings) for name, settings in listed.items()}

    @cached_property
    def metrics(self) -> dict[str, dict[str, dict[str, Any]]]:
        """metrics.tsv by condition, system and column, without its empty cells."""
        nested: dict[str, dict[str, dict[str, Any]]] = {}
        for row in read_tsv(self.directory / "metrics.tsv").to_dict("records"):
            filled = {column: value for column, value in row.items() if pd.notna(value)}
            nested.setdefault(row["condition"], {})[row["system"]] = filled
        return nested

    @cached_property
    def differences(self) -> dict[tuple[str, str, str | None], Rate]:
        """differences.tsv by condition, system and other system, with each pair both ways."""
        pairs = {}
        for row in read_tsv(self.directory / "differences.tsv").itertuples():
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

    def _read_system(self, name: str, settings: dict[str, Any]) -> System:
        path, extras = (self.directory / "scores" / f"{name}.{end}" for end in ("tsv", "json"))
        types = {"score": float, "status": "category"}
        table = pd.read_csv(path, sep="\t", usecols=list(types), dtype=types)
        if len(table) != len(self.trials) or not np.isfinite(table["score"]).all():
            raise InputError(
                f"{path}: expected a finite score for each of {len(self.trials)} trials. "
                "Delete the file and run again."
            )
        has_threshold = "fusion" in settings and extras.exists()
        threshold = read_json(extras)["threshold"] if has_threshold else None
        return System(settings, table["score"].to_numpy(), table["status"], threshold)
