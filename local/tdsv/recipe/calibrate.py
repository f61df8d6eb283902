"""The calibration stage: ratios, veto and thresholds from the cohort's trials."""

import json
from dataclasses import asdict

import numpy as np

from tdsv.errors import InputError
from tdsv.files import write_text
from tdsv.recipe.cohort_trials import Fold, VoiceTrial
from tdsv.recipe.job import Job
from tdsv.recipe.parts import twins
from tdsv.scoring.calibration import (
    TEXT_RIDGE,
    Calibration,
    allowance,
    combine,
    fit_ratio,
    fit_tail,
    fit_veto,
    lowest,
)
from tdsv.scoring.words import Words, stacked
from tdsv.scoring.wrong_prompts import WrongPrompts, fewer_words, other_words

# Audio is no speech when it fits worse than the cohort's by this many of their deviations.
FIT_DEVIATIONS = 8


def _with_allowances(ratios: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """As if each utterance's speaker had enrolled on her other ones."""
    result = ratios.copy()
    for i, speaker in enumerate(speakers):
        if len(others := np.delete(ratios, i)[np.delete(speakers, i) == speaker]):
            result[i] += allowance(others, ratios.mean())
    return result


def calibrate(job: Job) -> None:
    voices: list[VoiceTrial] = []
    right: list[Words] = []
    speakers: list[str] = []
    wrong: dict[WrongPrompts, list[Words]] = {other_words: [], fewer_words: []}
    for twin, held_out in zip(twins(job.part), job.part["folds"], strict=True):
        fold = Fold(job, twin, held_out["speakers"])
        voices += fold.voice_trials()
        right += fold.words
        speakers += fold.tested
        for prompts, found in wrong.items():
            found += fold.wrong_words(prompts)
    is_target = np.array([trial.is_target for trial in voices])
    if is_target.all() or not is_target.any() or not wrong[other_words]:
        raise InputError(
            "The cohort gives too few trials to calibrate on: give its speakers more utterances, "
            "with their correct transcripts."
        )

    both = [right + found for found in wrong.values() if found]
    text = [fit_ratio(*stacked(t), np.arange(len(t)) < len(right), TEXT_RIDGE) for t in both]
    ratios = lowest(text, *stacked(right))
    veto = fit_veto(_with_allowances(ratios, np.array(speakers)))
    scores = np.array([[trial.score] for trial in voices])
    measures, speech_s = stacked([trial.words for trial in voices])
    speaker = fit_ratio(scores, speech_s, is_target)
    combined = combine(speaker(scores, speech_s), lowest(text, measures, speech_s), veto)
    fits = np.array([words.fit for words in right])
    lowest_fit = float(fits.mean() - FIT_DEVIATIONS * fits.std())
    calibration = Calibration(
        speaker, text, ratios.mean(), veto, lowest_fit, *fit_tail(combined[~is_target])
    )
    write_text(job.files.calibration(job.part), json.dumps(asdict(calibration), indent=1))
