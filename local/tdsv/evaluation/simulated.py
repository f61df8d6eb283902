"""The section of the report on simulated channels."""

from collections.abc import Iterator

from tdsv.config.conditions import CONDITIONS
from tdsv.evaluation.comparison import Comparison
from tdsv.evaluation.tables import Cell, Rate, Section, Table


def simulated_channels(comparison: Comparison) -> Iterator[Section]:
    if not (names := [name for name in comparison.metrics if name in CONDITIONS]):
        return
    # By label, the conditions with impostors and with wrong words.
    shown = {"as recorded": ("speaker", "text")} | {name: (name, f"{name}:text") for name in names}
    rates: list[dict[str, Cell]] = [
        {"Condition": label, **{name: comparison.rate(voice, name) for name in comparison.systems}}
        for label, (voice, _) in shown.items()
    ]
    decisions: list[dict[str, Cell]] = [
        {
            "System": name,
            "Condition": label,
            "Targets": comparison.metrics[voice][name]["targets"],
            "Impostors": comparison.metrics[voice][name]["nontargets"],
            "FA (%)": Rate(comparison.rate(voice, name, "fa").value),
            "FR (%)": Rate(comparison.rate(voice, name, "fr").value),
            "Wrong words accepted (%)": Rate(comparison.rate(words, name, "fa").value),
        }
        for name, system in comparison.systems.items()
        for label, (voice, words) in shown.items()
        if system.calibrated
    ]
    unscored: list[dict[str, Cell]] = [
        {"Condition": label, **{name: row["failed"] for name, row in by_system.items()}}
        for label, (voice, _) in shown.items()
        if (by_system := comparison.metrics.get(voice))
        and any(row["failed"] for row in by_system.values())
    ]
    text = (
        "The true speaker against impostors. In -test each test utterance goes through a channel "
        "of its own, and in -enroll each model's enrolment. In -both a group of speakers enrols "
        "and is tested on one and the same channel. Models and thresholds stay as they are."
    )
    tables = [
        Table("channels", "EER (%) by channel", rates),
        Table("channel-decisions", "Decisions at the threshold, by channel", decisions),
        Table(
            "channel-unscored",
            "Target and impostor trials that could not be scored, by channel",
            unscored,
            "They count as rejections. Among them are all trials of a model none of whose "
            "enrolment could be used through the channel.",
        ),
    ]
    yield Section("Simulated channels", text, tables)
