"""Conditions: which trials a metric takes as the ones to accept and the ones to reject."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tdsv.data.corpus import IMPOSTOR_CORRECT, IMPOSTOR_WRONG, IMPOSTORS, TARGET, WRONG_TEXT

MAX_SESSIONS = 20
SLIPS = ("replaced", "dropped", "added", "swapped")

MEANINGS = {
    "speaker": "the true speaker against impostors",
    "impostor-correct": "the true speaker against impostors who say the prompt",
    "impostor-wrong": "the true speaker against impostors who say other words",
    "same-gender": "the true speaker against impostors of the same gender",
    "text": "the true speaker saying the prompt against saying other words",
    "one-word": "the true speaker saying the prompt against differing in one word",
    "replaced": "the true speaker saying the prompt against saying another word for one",
    "dropped": "the true speaker saying the prompt against leaving a word out",
    "added": "the true speaker saying the prompt against putting a word in",
    "swapped": "the true speaker saying the prompt against swapping two neighbours",
    "other-text": "the true speaker saying the prompt against differing by more than a slip",
    "speaker-and-text": "the true speaker against both impostors and wrong words",
    "separate": "the true speaker against impostors who are not enrolled",
    "common": "the true speaker against impostors who are enrolled too",
    "separate-and-text": "the true speaker against unenrolled impostors and wrong words",
    "common-and-text": "the true speaker against enrolled impostors and wrong words",
}


@dataclass(frozen=True)
class Condition:
    """Two masks over the trial table, neither of them empty."""

    name: str
    targets: np.ndarray
    nontargets: np.ndarray


def conditions(trials: pd.DataFrame) -> Iterator[Condition]:
    """Every condition that the trials allow, then each again by session. Needs only `label`."""

    def where(column: str, value: str | int) -> np.ndarray:
        if column not in trials:
            return np.zeros(len(trials), bool)
        return trials[column].isin([value]).to_numpy()

    target, wrong = where("label", TARGET), where("label", WRONG_TEXT)
    impostor = trials["label"].isin(IMPOSTORS).to_numpy()
    off_prompt = where("label", IMPOSTOR_WRONG)
    if "words_changed" in trials:
        off_prompt = off_prompt | (impostor & ~where("words_changed", 0))
    rejects = {"speaker": impostor}
    if off_prompt.any() or where("label", IMPOSTOR_CORRECT).any():
        rejects |= {IMPOSTOR_CORRECT: impostor & ~off_prompt, IMPOSTOR_WRONG: off_prompt}
    rejects |= {
        "same-gender": impostor & where("same_gender", "true"),
        "text": wrong,
        "one-word": wrong & where("words_changed", 1),
    }
    slips = {kind: wrong & where("slip", kind) for kind in SLIPS}
    if any(mask.any() for mask in slips.values()):
        rejects |= slips | {"other-text": wrong & where("slip", "")}
    if impostor.any() and wrong.any():
        rejects["speaker-and-text"] = impostor | wrong
    if "speaker" in trials and not where("speaker", "").any():
        enrolled = trials["speaker"].isin(trials["model_speaker"].unique()).to_numpy()
        populations = {"separate": impostor & ~enrolled, "common": impostor & enrolled}
        if all(mask.any() for mask in populations.values()):
            rejects |= populations
            if wrong.any():
                rejects |= {f"{name}-and-text": mask | wrong for name, mask in populations.items()}

    for session in ["", *_sessions(trials)]:
        within = where("session", session) if session else np.ones(len(trials), bool)
        for name, reject in rejects.items():
            masks = target & within, reject & within
            if all(mask.any() for mask in masks):
                yield Condition(f"{name}@{session}" if session else name, *masks)


def simulated_conditions(name: str, trials: pd.DataFrame) -> Iterator[Condition]:
    """Of trials through a channel: `speaker` under the channel's name, and `text` as name:text."""
    names = {"speaker": name, "text": f"{name}:text"}
    return (replace(c, name=names[c.name]) for c in conditions(trials) if c.name in names)


def _sessions(trials: pd.DataFrame) -> list[str]:
    labels = set(trials["session"].unique()) - {""} if "session" in trials else set()
    if not 2 <= len(labels) <= MAX_SESSIONS:
        return []
    return sorted(labels, key=lambda x: (re.sub(r"\d+", lambda n: n[0].zfill(12), x), x))
