"""The tables and figures of Toledano et al.'s slides."""

from collections.abc import Mapping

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
from tdsv.evaluation.measure import improvement
from tdsv.evaluation.tables import Cell, Plot, Rate, Section, Table

CONDITION = "speaker"
_METHODS = {"mllr": "MLLR", "baum-welch": "Baum-Welch"}
_UNITS = {"none": "No T-Norm", "utterance": "Utterance", "phone": "Phone", "state": "State"}
_RATES = "Rates are in percent, with 95% intervals in parentheses."
_KEY = f"{_RATES} Square brackets hold the figures of {published.TOLEDANO}."
_DIFFERENCES = "Differences are in points of EER; one is significant when its interval excludes 0."


def enrollment_size(comparison: Comparison) -> Section:
    size = "adaptation.utterances"
    lines: dict[str, tuple[str, dict]] = {}
    for kind, method in _METHODS.items():
        for title, block in blocks(select(comparison, "adaptation.kind", kind), size).items():
            lines[titled(method, title)] = kind, {each[size]: name for name, each in block.items()}
    measured = ascending(count for _, names in lines.values() for count in names)
    rows = []
    for count in ascending([*measured, *published.ENROLLMENT_SIZE]):
        row: dict[str, Cell] = {"Enrolment utterances": amount(count)}
        for label, (kind, names) in lines.items():
            figure = published.ENROLLMENT_SIZE.get(count, {}).get(kind)
            row[label] = comparison.rate(CONDITION, names.get(count, ""), published=figure)
        if len(lines) == 2:
            first, second = (names.get(count, "") for _, names in lines.values())
            row[" minus ".join(lines)] = comparison.difference(CONDITION, first, second)
        rows.append(row)
    curves = {
        f"{label}, {amount(count)} utterances": names[count]
        for label, (_, names) in lines.items()
        for count in measured
        if count in names
    }
    table = Table("enrollment-size", "EER by amount of enrolment speech", rows, _DIFFERENCES)
    return Section("MLLR against Baum-Welch", _KEY, [table], [_det(comparison, {"": curves})])


def baum_welch_grid(comparison: Comparison) -> Section:
    return _grid(comparison, "baum-welch", "passes", published.BAUM_WELCH_GRID)


def mllr_grid(comparison: Comparison) -> Section:
    return _grid(comparison, "mllr", "classes", published.MLLR_GRID)


def _grid(comparison: Comparison, kind: str, setting: str, figures: Mapping) -> Section:
    """EER by Gaussians per state (columns) and one setting of the adaptation (rows)."""
    down, across = f"adaptation.{setting}", "base.gaussians"
    systems = select(comparison, "adaptation.kind", kind)
    sizes = ascending(each[across] for each in systems.values())
    tables, curves = [], {}
    trends: dict[str, dict[str, dict[str, Rate]]] = {}
    for number, (title, block) in enumerate(blocks(systems, down, across).items(), 1):
        names = {(each[down], each[across]): name for name, each in block.items()}
        rows: list[dict[str, Cell]] = []
        for value in ascending(each[down] for each in block.values()):
            present = {size: names[value, size] for size in sizes if (value, size) in names}
            rates = {
                str(size): comparison.rate(
                    CONDITION, names.get((value, size), ""), "eer", figures.get(value, {}).get(size)
                )
                for size in sizes
            }
            rows.append({setting.capitalize(): str(value), **rates})
            line = f"{setting} {value}"
            trends.setdefault(title, {})[line] = {str(size): rates[str(size)] for size in present}
            curves[titled(line, title)] = {f"{n} per state": name for n, name in present.items()}
        heading = titled(f"EER by {setting} (rows) and Gaussians per state (columns)", title)
        tables.append(Table(f"{kind}-grid-{number}", heading, rows))
    drawn = [_det(comparison, curves)]
    if trends:
        trend = plots.trends(trends, list(map(str, sizes)), "Gaussians per state")
        drawn.insert(0, Plot("trend", "EER by model size.", trend))
    text = f"{_KEY} They enrolled on 6 utterances."
    return Section(f"{_METHODS[kind]}: model size and {setting}", text, tables, drawn)


def cohort_size(comparison: Comparison) -> Section:
    size = "normalization.models_per_speaker"
    tables, curves = [], {}
    systems = select(comparison, "normalization.kind", "none", "tnorm")
    for number, (title, block) in enumerate(blocks(systems, "normalization.").items(), 1):
        baseline = _find(block, "none")
        ordered = _by_unit(block)
        names = by_label(
            {
                name: _UNITS[_unit(each)]
                + (f", {amount(each.get(size))} per speaker" if _unit(each) != "none" else "")
                for name, each in ordered.items()
            }
        )
        rows: list[dict[str, Cell]] = []
        for label, name in names.items():
            alike = {other: each for other, each in block.items() if each.get(size) == 1}
            smallest = _find(alike, _unit(block[name]))
            rows.append(
                {
                    "T-Norm and cohort models": label,
                    "EER": comparison.rate(CONDITION, name),
                    "FR at FA = 1%": comparison.rate(CONDITION, name, "fr_at_fa1"),
                    "Against no T-Norm": comparison.difference(CONDITION, name, baseline),
                    "Against 1 per speaker": comparison.difference(CONDITION, name, smallest),
                }
            )
        heading = titled("T-Norm by size of the cohort", title)
        tables.append(Table(f"cohort-size-{number}", heading, rows))
        curves[title] = names
    text = (
        f"{_RATES} {_DIFFERENCES} The slides give no figures here; on YOHO they found "
        "utterance T-Norm slightly better with 4 models per cohort speaker than with 1."
    )
    return Section("Cohort size", text, tables, [_det(comparison, curves)])


def tnorm(comparison: Comparison) -> Section:
    tables, curves = [], {}
    systems = select(comparison, "normalization.kind", "none", "tnorm")
    for number, (title, block) in enumerate(blocks(systems, "normalization.").items(), 1):
        first = next(iter(block.values()))
        as_published = (first["alignment"], first.get("adaptation.classes")) == ("own", 2)
        baseline, utterance = _find(block, "none"), _find(block, "utterance")
        names = by_label({name: _UNITS[_unit(each)] for name, each in _by_unit(block).items()})
        rows = []
        tests: list[dict[str, Cell]] = []
        for label, name in names.items():
            row: dict[str, Cell] = {"T-Norm": label}
            for metric, short in (("eer", "EER"), ("fr_at_fa1", "FR")):
                figure, gain = published.TNORM[_unit(block[name])][metric]
                rate = comparison.rate(CONDITION, name, metric, figure)
                before = comparison.rate(CONDITION, baseline or "", metric).value
                ours = (
                    improvement(before, rate.value) if before and rate.value is not None else None
                )
                row[short if metric == "eer" else "FR at FA = 1%"] = rate
                row[f"{short} improvement"] = Rate(ours, published=gain, decimals=1)
            rows.append(row)
            against = {
                "Against no T-Norm": comparison.difference(CONDITION, name, baseline),
                "Against utterance T-Norm": comparison.difference(CONDITION, name, utterance),
            }
            if name != baseline and any(each.verdict for each in against.values()):
                tests.append({"T-Norm": label, **against})
        note = "" if as_published else "The published system has own alignments and 2 classes."
        tables.append(Table(f"tnorm-{number}", titled("Error rates", title), rows, note))
        tables.append(Table(f"tnorm-{number}-differences", titled("Differences", title), tests))
        curves[title] = names
    text = f"{_KEY} Improvements are relative to no T-Norm, in percent. {_DIFFERENCES}"
    return Section("T-Norm by utterance, phone and state", text, tables, [_det(comparison, curves)])


def _unit(settings: FlatSettings) -> str:
    return settings["normalization.unit"] if settings["normalization.kind"] == "tnorm" else "none"


def _find(systems: Systems, unit: str) -> str | None:
    return next((name for name, each in systems.items() if _unit(each) == unit), None)


def _by_unit(systems: Systems) -> Systems:
    return dict(sorted(systems.items(), key=lambda item: list(_UNITS).index(_unit(item[1]))))


def _det(comparison: Comparison, panels: Mapping[str, Mapping[str, str]]) -> Plot:
    """DET curves from the names of systems by panel title and label."""
    curves = comparison.curves(CONDITION)
    drawn = {
        title: {label: curves[name] for label, name in names.items()}
        for title, names in panels.items()
        if names
    }
    return Plot("det", "DET curves; a dot marks the EER.", plots.det(drawn))
