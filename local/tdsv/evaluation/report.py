"""report.html: one page that needs no other file, no script and no network."""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from tdsv.evaluation import bootstrap, diagnostics, plots
from tdsv.evaluation.comparison import Comparison
from tdsv.evaluation.conditions import MEANINGS
from tdsv.evaluation.seeds import chance_in_training
from tdsv.evaluation.simulated import simulated_channels
from tdsv.evaluation.summary import NO_RATES
from tdsv.evaluation.tables import Cell, Plot, Rate, Section, Table
from tdsv.files import write_text


@dataclass(frozen=True)
class RunRecords:
    """What the report shows beside the scores."""

    provenance: dict[str, Any]
    data: dict[str, Any]  # the summary of the prepared data
    left_out: pd.DataFrame
    phones: dict[str, pd.DataFrame]  # by system
    studies: list[dict[str, Any]]  # each one's section
    seeds: pd.DataFrame = field(default_factory=pd.DataFrame)  # empty after a single training


def write_page(
    comparison: Comparison, records: RunRecords, page: Path, det_file: Path, figures: Path
) -> None:
    """Write the page and its DET plot, and each of its tables and figures into `figures`."""
    provenance, data = records.provenance, records.data
    condition = next(iter(comparison.metrics), None)
    curves = comparison.curves(condition) if condition else {}
    thresholds = {name: diagnostics.eer_threshold(curve) for name, curve in curves.items()}
    det = plots.det(plots.split_panels(curves))

    results: list[Section] = []
    details = list(diagnostics.phones(records.phones))
    headline = NO_RATES
    if condition:
        rows = comparison.metrics[condition]
        best = min(rows, key=lambda name: rows[name]["eer"])
        headline = _headline(comparison, condition, best)
        caption = f"Condition {condition}. Lower and further left is better; a dot marks the EER."
        results += [
            _error_rates(comparison, condition),
            *chance_in_training(records.seeds),
            Section("DET curves", plots=[Plot("det", caption, det)]),
            *_other_conditions(comparison, condition),
            *simulated_channels(comparison),
        ]
        details.append(diagnostics.worst(comparison, condition, best, thresholds[best]))
    results += diagnostics.distributions(comparison, thresholds)
    details += [
        diagnostics.failures(comparison, records.left_out),
        _provenance(comparison, provenance, data),
    ]

    for section in results + details:
        section.write_files(figures)
    write_text(det_file, det)
    html = _template().render(
        name=provenance["config"]["name"],
        synthetic=data["synthetic"],
        notes=data.get("notes", []),
        headline=headline,
        scope=_scope(comparison, provenance["config"]),
        sections=[
            *(each.shown() for each in results),
            *(each | {"title": f"Study: {each['title']}"} for each in records.studies),
            *(each.shown() for each in details),
        ],
        settings={
            "Resolved configuration": provenance["config"],
            "Resolved systems": {name: each.settings for name, each in comparison.systems.items()},
        },
    )
    write_text(page, html)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    # As images, figures cannot clash with each other's ids or styles.
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    environment.filters["json"] = partial(json.dumps, indent=2, ensure_ascii=False)
    return environment.from_string(files(__package__).joinpath("report.html.j2").read_text("utf-8"))


def _scope(comparison: Comparison, config: dict[str, Any]) -> str:
    trials, corpus = comparison.trials, config["corpus"]["kind"]
    source = "Kaldi data directories" if corpus == "kaldi" else f"the corpus {corpus}"
    return (
        f"Measured on {source}, protocol {config['protocol']}, at {config['sample_rate']:,} Hz: "
        f"{trials['model'].nunique():,} models of {trials['model_speaker'].nunique():,} speakers, "
        f"and {trials['utterance'].nunique():,} test utterances."
    )


def _headline(comparison: Comparison, condition: str, best: str) -> str:
    rate = comparison.rate(condition, best)
    others = [name for name in comparison.systems if name != best]
    text = f"{best} has {'the lowest' if others else 'an'} equal error rate"
    text += f"{',' if others else ' of'} {rate.value:.2f}%"
    if rate.low is None:
        return f"{text}. Intervals need at least {bootstrap.MIN_SPEAKERS} enrolled speakers."
    text += f" (95% interval {rate.low:.1f} to {rate.high:.1f})."
    level = [
        name for name in others if comparison.difference(condition, best, name).verdict != "better"
    ]
    if not others:
        return text
    if not level:
        return f"{text} It is significantly better than every other system."
    if level == others:
        return f"{text} It is not significantly better than any other system."
    return f"{text} It is significantly better than the others, except {' and '.join(level)}."


def _error_rates(comparison: Comparison, condition: str) -> Section:
    names = list(comparison.systems)
    measured = comparison.metrics[condition]
    rates: list[dict[str, Cell]] = []
    decisions: list[dict[str, Cell]] = []
    for name, row in measured.items():
        gain = row.get("eer_improvement") if name != names[0] else None
        rates.append(
            {
                "System": name,
                "EER (%)": comparison.rate(condition, name),
                "Improvement (%)": Rate(gain, decimals=1),
                "FR at FA = 1% (%)": comparison.rate(condition, name, "fr_at_fa1"),
                "minDCF": Rate(row["min_dcf"], decimals=3),
                "Unscored": row["failed"] or Rate(),
            }
        )
        if "cllr" in row:
            asked = comparison.systems[name].settings.get("false_accept_percent")
            decisions.append(
                {
                    "System": name,
                    "Threshold": Rate(row.get("threshold")),
                    "FA asked (%)": Rate(asked),
                    "FA (%)": Rate(row.get("fa")),
                    "FR (%)": Rate(row.get("fr")),
                    "Cllr": Rate(row["cllr"], decimals=3),
                    "Minimum Cllr": Rate(row["min_cllr"], decimals=3),
                    "Actual DCF": Rate(row["actual_dcf"], decimals=3),
                }
            )
    pairs: list[dict[str, Cell]] = [
        {"System": name, "Against": other, "Difference in EER (points)": difference}
        for index, other in enumerate(names)
        for name in names[index + 1 :]
        if (difference := comparison.difference(condition, name, other)).verdict
    ]
    first = measured[names[0]]
    text = (
        f"Condition {condition}, {MEANINGS[condition]}: {first['targets']:,} target and "
        f"{first['nontargets']:,} non-target trials. Lower is better. Parentheses hold 95% "
        "intervals from a bootstrap over speakers."
    )
    relative = f"Improvement is in EER, relative to {names[0]}." if names[1:] else ""
    paired = (
        "A difference is significant when its interval excludes 0. Both systems are measured on "
        "the same resamples, so that can happen even where their own intervals overlap. "
        "No correction is made for the number of pairs."
    )
    tables = [
        Table("error-rates", "Systems", rates, relative),
        Table("differences", "Differences between systems", pairs, paired),
        Table("calibration", "Decisions at the threshold that was set beforehand", decisions),
    ]
    return Section("Error rates", text, tables)


def _other_conditions(comparison: Comparison, main: str) -> Iterator[Section]:
    whole = [name for name in comparison.metrics if name in MEANINGS and name != main]
    sessions = [name for name in comparison.metrics if name.startswith(f"{main}@")]

    by_condition: list[dict[str, Cell]] = [
        {"System": system, **{name: comparison.rate(name, system) for name in whole}}
        for system in comparison.systems
        if whole
    ]
    by_session: list[dict[str, Cell]] = [
        {
            "Session": name.partition("@")[2],
            **{system: comparison.rate(name, system) for system in comparison.systems},
        }
        for name in sessions
    ]
    first, *others = comparison.systems
    against_first: list[dict[str, Cell]] = [
        {"System": system, "Condition": name, "Difference in EER (points)": difference}
        for name in whole
        for system in others
        if (difference := comparison.difference(name, system, first)).verdict
    ]
    meanings = " ".join(f"{name}: {MEANINGS[name]}." for name in whole)
    tables = [
        Table("conditions", "EER (%) by condition", by_condition, meanings),
        Table("condition-differences", f"Differences from {first}", against_first),
        Table("sessions", f"EER (%) by test session, condition {main}", by_session),
    ]
    if whole or sessions:
        yield Section("Other conditions", tables=tables)


def _provenance(comparison: Comparison, provenance: dict[str, Any], data: dict) -> Section:
    sets: list[dict[str, Cell]] = [
        {"Set": name, "Speakers": size["speakers"], "Utterances": size["utterances"]}
        | {"Hours": Rate(size["hours"])}
        for name, size in data["sets"].items()
        if name.rpartition("-")[0] in ("", provenance["config"]["protocol"])
    ]
    facts = {
        "Trials": f"{len(comparison.trials):,}",
        "Seed": str(provenance["seed"]),
        "Digest of the inputs": provenance["inputs_digest"],
        "Digest of the code": provenance["code_digest"],
        "Versions": ", ".join(f"{name} {each}" for name, each in provenance["versions"].items()),
    }
    run = [{"Item": key, "Value": value} for key, value in facts.items()]
    return Section("Provenance", tables=[Table("data", "Data", sets), Table("run", "Run", run)])
