"""The calibration stage: ratios and thresholds from the cohort's trials."""

import json
from dataclasses import asdict

import numpy as np

from tdsv.errors import InputError
from tdsv.files import write_text
from tdsv.recipe.cohort_trials import Fold, VoiceTrial
from tdsv.recipe.job import Job
from tdsv.recipe.parts import twins
from tdsv.scoring.calibration import Calibration, combine, fit_ratio, fit_tail
from tdsv.scoring.words import WordCheck, fit_tolerance

# Audio is no speech when it fits worse than the cohort's by this many of their deviations.
FIT_DEVIATIONS = 8


def calibrate(job: Job) -> None:
    voices: list[VoiceTrial] = []
    honest: list[WordCheck] = []
    fits: list[float] = []
    for twin, held_out in zip(twins(job.part), job.part["folds"], strict=True):
        fold = Fold(job, twin, held_out["speakers"])
        voices += fold.voice_trials()
        honest += fold.honest_words()
        fits += [fit.best_state for fit in fold.fits]
    is_target = np.array([trial.is_target for trial in voices])
    if is_target.all() or not is_target.any():
        raise InputError(
            "The cohort gives too few trials to calibrate on: give its speakers more utterances, "
            "with their correct transcripts."
        )

    scores = np.array([[trial.score] for trial in voices])
    speech_s = np.array([trial.speech_s for trial in voices])
    speaker = fit_ratio(scores, speech_s, is_target)
    # Impostors are taken to say the right words.
    impostors = combine(speaker(scores, speech_s), np.inf)[~is_target]
    lowest_fit = float(np.mean(fits) - FIT_DEVIATIONS * np.std(fits))
    calibration = Calibration(speaker, fit_tolerance(honest), lowest_fit, *fit_tail(impostors))
    write_text(job.files.calibration(job.part), json.dumps(asdict(calibration), indent=1))
