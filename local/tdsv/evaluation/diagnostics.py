"""The sections of the report that look behind the error rates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tdsv.evaluation import metrics, plots
from tdsv.evaluation.comparison import Comparison
from tdsv.evaluation.tables import Cell, Plot, Rate, Section, Table

WORST = 10
_MAX_PHONE_PANELS = 4
_MIN_OCCURRENCES = 10


def eer_threshold(curve: metrics.Curve) -> float:
    """The threshold at which FA and FR are closest."""
    inner = slice(1, -1)
    return float(curve.thresholds[inner][np.argmin(np.abs(curve.fr - curve.fa)[inner])])


def distributions(comparison: Comparison, thresholds: dict[str, float]) -> Iterator[Section]:
    """`thresholds` are those at the EER, for the systems that bring none of their own."""
    masks = {
        label or "unlabelled": comparison.labelled(label)
        for label in ("target", "nontarget", "wrong-text", "")
    }
    panels = {}
    for name, system in comparison.systems.items():
        scored = {label: system.scores[mask & ~system.failed] for label, mask in masks.items()}
        if by_label := {label: scores for label, scores in scored.items() if len(scores)}:
            threshold, meaning = system.threshold, "its own threshold"
            if threshold is None:
                threshold, meaning = thresholds.get(name), "threshold at the EER"
            if threshold is not None and (system.scores[system.failed] >= threshold - 1).any():
                threshold = None  # it lies at the floor, far outside the picture
            panels[name] = by_label, threshold, meaning
    if panels:
        caption = "Each kind of trial sums to 100%. Trials that could not be scored are not drawn."
        plot = Plot("distributions", caption, plots.distributions(panels))
        yield Section("Score distributions", plots=[plot])


def phones(tables: dict[str, pd.DataFrame]) -> Iterator[Section]:
    found = {name: _d_primes(table) for name, table in tables.items() if len(table)}
    by_system = {name: values for name, values in found.items() if values}
    if not by_system:
        return
    order = pd.DataFrame(by_system).mean(axis=1).sort_values(ascending=False, kind="stable").index
    rows = [
        {"Phone": phone} | {name: Rate(values.get(phone)) for name, values in by_system.items()}
        for phone in order
    ]
    drawn = {
        name: {phone: values.get(phone, np.nan) for phone in order}
        for name, values in list(by_system.items())[-_MAX_PHONE_PANELS:]
    }
    yield Section(
        "Phones",
        "How well one occurrence of a phone tells speakers apart: d′ is the distance between its "
        "mean target and non-target scores, in standard deviations. Phones with fewer than "
        f"{_MIN_OCCURRENCES} occurrences of either kind are left out.",
        [Table("phones", "d′ by phone", rows)],
        [Plot("phones", "Higher is better.", plots.phone_bars(drawn))],
    )


def _d_primes(table: pd.DataFrame) -> dict[str, float]:
    table = table[table["count"] >= _MIN_OCCURRENCES]
    target, other = (table[table["label"] == label] for label in ("target", "nontarget"))
    both = target.merge(other, on="phone")
    both = both[both["variance_x"] + both["variance_y"] > 0]
    values = metrics.d_prime(both["mean_x"], both["variance_x"], both["mean_y"], both["variance_y"])
    return dict(zip(both["phone"], values, strict=True))


def worst(comparison: Comparison, condition: str, name: str, threshold: float) -> Section:
    """Where the system `name` makes its errors: at its own threshold, or else at the EER's."""
    trials, system = comparison.trials, comparison.systems[name]
    meaning = "the threshold of that EER"
    if system.threshold is not None:
        threshold, meaning = system.threshold, "its own threshold"
    masks = comparison.condition(condition)
    accepted = system.scores >= threshold

    def error_percent(mask: np.ndarray, errors: np.ndarray, column: str) -> pd.Series:
        return 100 * pd.Series(errors[mask]).groupby(trials[column][mask].to_numpy()).mean()

    rates = pd.DataFrame(
        {
            "Rejected (%)": error_percent(masks.targets, ~accepted, "model_speaker"),
            "Others accepted as them (%)": error_percent(
                masks.nontargets, accepted, "model_speaker"
            ),
            "Accepted as others (%)": error_percent(masks.nontargets, accepted, "speaker"),
        }
    )
    totals = rates.sum(axis=1).drop("", errors="ignore")  # a blind set's speakers
    speakers: list[dict[str, Cell]] = [
        {"Speaker": speaker}
        | {key: Rate(rate, decimals=1) for key, rate in rates.loc[speaker].dropna().items()}
        for speaker in totals[totals > 0].nlargest(WORST).index
    ]
    tables = [Table("worst-speakers", "Speakers with the most errors", speakers)]

    for label, title in (
        ("target", "Rejected target trials with the lowest scores"),
        ("nontarget", "Accepted impostor trials with the highest scores"),
        ("wrong-text", "Accepted wrong-text trials with the highest scores"),
    ):
        is_target = label == "target"
        wrong = comparison.labelled(label) & (accepted != is_target) & ~system.failed
        scores = pd.Series(system.scores)[wrong]
        picked = scores.nsmallest(WORST) if is_target else scores.nlargest(WORST)
        rows = [_trial(trials, at) | {"Score": Rate(score)} for at, score in picked.items()]
        tables.append(Table(f"worst-{label}-trials", title, rows))
    text = f"For {name}, the system with the lowest EER, at {meaning}"
    ending = "." if speakers else ", there are no errors."
    return Section("Hardest speakers and trials", f"{text} ({threshold:z.2f}){ending}", tables)


def _trial(trials: pd.DataFrame, at: int) -> dict[str, Cell]:
    return {key.capitalize(): trials[key].iat[at] for key in ("model", "utterance", "prompt")}


def failures(comparison: Comparison, left_out: pd.DataFrame) -> Section:
    """What was left out of training and enrolment, and the trials that have no real score."""
    counts: list[dict[str, Cell]] = []
    cases = []
    for name, system in comparison.systems.items():
        if system.failed.any():
            failed = comparison.trials.loc[system.failed, ["utterance", "prompt", "label"]]
            failed["status"] = system.status[system.failed].to_numpy(str)
            cases.append(failed)
            for status, labels in failed.groupby("status")["label"]:
                by_label = labels.replace("", "unlabelled").value_counts()
                counts.append({"System": name, "Status": status, **by_label.to_dict()})
    tables = [
        Table("unscored", "Trials that could not be scored", counts),
        Table(
            "left-out",
            "Utterances left out",
            left_out.rename(columns=str.capitalize).to_dict("records"),
        ),
    ]
    if cases:
        distinct = pd.concat(cases).drop_duplicates().rename(columns=str.capitalize)
        title = "Their utterances and prompts"
        tables.insert(1, Table("unscored-utterances", title, distinct.to_dict("records")))
    text = (
        "A trial that could not be scored stays in every error rate, as a rejection."
        if cases
        else "Every trial was scored."
    )
    if left_out.empty:
        text += " No utterance was left out of training or enrolment."
    return Section("Failed and left out", text, tables)
