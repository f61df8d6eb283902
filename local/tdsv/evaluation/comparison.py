"""A comparison directory: several systems' scores on one trial table, and their metrics."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdsv.errors import InputError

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
    def differences(self) -> dict[tuple[str, str, str], "Difference"]:
        """differences.tsv by condition, system and other system, with each pair both ways."""
        pairs = {}
        for row in read_tsv(self.directory / "differences.tsv").itertuples():
            significant = row.significant == "true"
            pairs[row.condition, row.system, row.other] = Difference(
                row.difference, row.low, row.high, significant
            )
            pairs[row.condition, row.other, row.system] = Difference(
                -row.difference, -row.high, -row.low, significant
            )
        return pairs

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


@dataclass(frozen=True)
class Difference:
    """One system's EER minus another's, in percentage points, with its 95% interval."""

    points: float
    low: float
    high: float
    significant: bool

    @property
    def verdict(self) -> str:
        if not self.significant:
            return "not significant"
        return "better" if self.high < 0 else "worse"
