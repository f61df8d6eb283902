"""The tables and figures of Matsui and Furui's paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from tdsv.data.tsv import read_tsv
from tdsv.evaluation import plots, published
from tdsv.evaluation.comparison import Comparison
from tdsv.evaluation.grids import (
    FlatSettings,
    Systems,
    amount,
    ascending,
    blocks,
    by_label,
    select,
    titled,
)
from tdsv.evaluation.tables import Cell, Plot, Rate, Section, Table

_KINDS = {"gmm": "text-independent", "tied": "text-prompted", "hmm": "MLLR"}
_METHODS = {"none": "without", "pooled-a": "Method A", "pooled-b": "Method B"}
_HIGHEST = "normalization.highest"
# The lines of each figure, by whether the sum includes the claimed speaker and how it is taken.
_FIGURES = {
    "figure-3": (
        "Figure 3: likelihood ratio against a posteriori probability",
        {(False, "log-of-sum"): "likelihood ratio", (True, "log-of-sum"): "a posteriori"},
    ),
    "figure-4": (
        "Figure 4: log of the sum against sum of the logs",
        {(True, "log-of-sum"): "log of sum", (True, "sum-of-logs"): "sum of logs"},
    ),
}


@dataclass(frozen=True)
class _Family:
    """Systems that differ only in their normalization."""

    kind: str
    title: str
    systems: Systems
    conditions: dict[str, str]  # by population, the paper's main one first

    @property
    def condition(self) -> str:
        return next(iter(self.conditions.values()))

    @property
    def methods(self) -> dict[str, str]:
        """Names by heading, the paper's order first, without the variants of the sum."""
        labels = {name: label for name, each in self.systems.items() if (label := _method(each))}
        names = by_label(labels)
        return {label: names[label] for label in published.POOLED_METHODS if label in names} | names


def pooled(comparison: Comparison) -> Section:
    families = [
        _Family(kind, titled(title, variant), block, _conditions(comparison, kind == "tied"))
        for kind, title in _KINDS.items()
        for variant, block in blocks(
            select(comparison, "base.kind", kind), "normalization."
        ).items()
    ]
    papers = [family for family in families if family.kind != "hmm"]
    tables = [_by_session(comparison, each, n) for n, each in enumerate(papers, 1)]
    tables += [_by_population(comparison, papers), _both_papers(comparison, families)]
    drawn = []
    for name in _FIGURES:
        for table, plot in _over_highest(comparison, papers, name):
            tables.append(table)
            drawn.append(plot)
    panels = {}
    for family in filter(lambda each: each.methods, families):
        curves = comparison.curves(family.condition)
        panels[f"{family.title} ({family.condition})"] = {
            label: curves[name] for label, name in family.methods.items()
        }
    drawn.append(Plot("det", "DET curves; a dot marks the EER.", plots.det(panels)))
    if costs := comparison.cost_file:
        tables.append(_costs(costs))
        caption = "Processor time for one trial, against the number of registered speakers."
        drawn.append(Plot("cost", caption, plots.cost(costs)))
    text = (
        "EERs are in percent, with 95% intervals in parentheses. Square brackets hold the figures "
        f"of {published.MATSUI}. Σ is the a posteriori probability over all registered speakers, "
        "from likelihoods per frame or, in its literal form, of whole utterances. Methods A "
        "and B replace that sum by a pooled model."
    )
    return Section("A posteriori probability and pooled models", text, tables, drawn)


def _costs(path: Path) -> Table:
    rows: list[dict[str, Cell]] = [
        {"system": name}
        | {f"{row.registered}": Rate(row.trial_ms, decimals=1) for row in own.itertuples()}
        for name, own in read_tsv(path).groupby("normalization", sort=False)
    ]
    return Table("trial-cost", "Milliseconds for one trial, by registered speakers", rows)


def _conditions(comparison: Comparison, with_text: bool) -> dict[str, str]:
    """The condition that measures each population of impostors in the trials."""
    conditions = {"separate": "separate", "common": "common"}
    if "separate" not in comparison.metrics:
        trials = comparison.trials
        impostors = trials["speaker"][comparison.condition("speaker").nontargets]
        enrolled = impostors.isin(trials["model_speaker"].unique()).any()
        conditions = {"common" if enrolled else "separate": "speaker"}
    suffix = "-and-text" if with_text and "text" in comparison.metrics else ""
    return {population: name + suffix for population, name in conditions.items()}


def _is_literal(settings: FlatSettings) -> bool:
    return settings.get("normalization.likelihood") == "whole"


def _sum_variant(settings: FlatSettings) -> tuple[bool, str] | None:
    if settings["normalization.kind"] != "posterior" or _is_literal(settings):
        return None
    return settings["normalization.include_claimed"], settings["normalization.combine"]


def _method(settings: FlatSettings) -> str | None:
    kind = settings["normalization.kind"]
    if _is_literal(settings):
        return "Σ, literal"
    if kind == "posterior":
        whole = _sum_variant(settings) == (True, "log-of-sum") and settings[_HIGHEST] is None
        return "Σ" if whole else None
    if kind == "tnorm":
        return f"{settings['normalization.unit']} T-Norm"
    return _METHODS.get(kind, kind)


def _row(
    comparison: Comparison, family: _Family, condition: str, figures: tuple = ()
) -> dict[str, Rate]:
    beside = dict(zip(published.POOLED_METHODS, figures, strict=False))
    return {
        label: comparison.rate(condition, name, published=beside.get(label))
        for label, name in family.methods.items()
    }


def _by_session(comparison: Comparison, family: _Family, number: int) -> Table:
    population, condition = next(iter(family.conditions.items()))
    sessions = {
        name.partition("@")[2]: _row(comparison, family, name)
        for name in comparison.metrics
        if name.startswith(f"{condition}@")
    }
    rows = list(sessions.items())
    if sessions:
        means = {
            label: Rate(fmean(row[label].value or 0 for row in sessions.values()))
            for label in family.methods
        }
        rows.append(("Mean of sessions", means))
    average = published.POOLED_BY_POPULATION[family.kind][population]
    rows.append(("All trials", _row(comparison, family, condition, average)))
    if sessions and population == "separate":
        for session, figures in published.POOLED_BY_SESSION[family.kind].items():
            rows.append((f"Published {session}", _row(comparison, family, "", figures)))
    return Table(
        f"table-1-{number}",
        f"Table I, {family.title}: EER by test session",
        [{"Session": session, **row} for session, row in rows],
        f"Impostors are from the {population} population (condition {condition}). "
        "The published figure for all trials is the mean of four sessions.",
    )


def _by_population(comparison: Comparison, families: list[_Family]) -> Table:
    rows: list[dict[str, Cell]] = [
        {
            "Models": family.title,
            "Population": population,
            **_row(
                comparison,
                family,
                condition,
                published.POOLED_BY_POPULATION[family.kind][population],
            ),
        }
        for family in families
        for population, condition in family.conditions.items()
    ]
    return Table("table-2", "Table II: EER by population of impostors", rows)


def _both_papers(comparison: Comparison, families: list[_Family]) -> Table:
    """Every family on the same trials, with the speaker and the text apart and together."""
    population, speaker = next(iter(_conditions(comparison, with_text=False).items()))
    rows: list[dict[str, Cell]] = []
    for family in families:
        for label, name in family.methods.items():
            baseline = family.methods.get("without")
            row: dict[str, Cell] = {"Models": family.title, "Normalization": label}
            row["Speaker"] = comparison.rate(speaker, name)
            row["Speaker, against without"] = comparison.difference(speaker, name, baseline)
            if family.kind != "gmm":
                row["Text"] = comparison.rate("text", name)
                row["Speaker and text"] = comparison.rate(f"{speaker}-and-text", name)
            rows.append(row)
    title = "Speaker, text and speaker-and-text EER of every normalization"
    note = f"Impostors are from the {population} population. Differences are in points of EER."
    return Table("speaker-and-text", title, rows, note)


def _over_highest(
    comparison: Comparison, families: list[_Family], figure: str
) -> Iterator[tuple[Table, Plot]]:
    """EER against the number of highest likelihoods in the sum, if the grid varies anything."""
    title, labels = _FIGURES[figure]
    panels: dict[str, dict[str, dict[str, Rate]]] = {}
    counts = []
    for family in families:
        for name, settings in family.systems.items():
            if (variant := _sum_variant(settings)) in labels:
                counts.append(settings[_HIGHEST])
                line = panels.setdefault(family.title, {}).setdefault(labels[variant], {})
                line[amount(counts[-1])] = comparison.rate(family.condition, name)
    if len(counts) > len(panels):
        steps = [amount(count) for count in ascending(counts)]
        rows = [
            {"n highest": step}
            | {
                f"{panel}, {label}": line.get(step, Rate())
                for panel, lines in panels.items()
                for label, line in lines.items()
            }
            for step in steps
        ]
        svg = plots.trends(panels, steps, "n highest likelihoods")
        yield Table(figure, title, rows), Plot(figure, f"{title}.", svg)
