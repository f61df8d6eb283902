"""Calibration from trials among cohort speakers, who are scored as strangers would be."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdsv.errors import InputError
from tdsv.scoring.calibration import Calibration, combine, fit_ratio, fit_tail
from tdsv.scoring.fit import Fit
from tdsv.scoring.fusion import Fusion, Voice
from tdsv.scoring.stream import Heard, Question
from tdsv.scoring.words import Tolerance, WordCheck, fit_tolerance
from tdsv.speaker.mixtures import pieces

UTTERANCES_PER_SPEAKER = 16
IMPOSTOR_MODELS = 60
BATCH_QUESTIONS = 128
# Audio is no speech when it fits worse than the cohort's by this many of their deviations.
FIT_DEVIATIONS = 8


class Said(NamedTuple):
    speaker: str
    heard: Heard


class Tried(NamedTuple):
    """One utterance against its speaker's models and against impostors'."""

    scores: np.ndarray  # (streams, claims)
    is_target: np.ndarray  # (claims,)
    fit: Fit
    words: WordCheck  # against its own text, with a model of its speaker where there is one


def cohort_trials(
    fusion: Fusion, utterances: Mapping[str, Said], models: Mapping[str, Sequence[str]]
) -> Iterator[Tried]:
    """`models` names the `utterances` that enrol each. `fusion` should not be trained on them.

    Neither the tested nor the claimed speaker counts as part of a stream's cohort meanwhile.
    """
    rng, by_speaker = random.Random(0), defaultdict(list)
    for name, said in utterances.items():
        by_speaker[said.speaker].append(name)
    tested = [
        name
        for _, own in sorted(by_speaker.items())
        for name in rng.sample(own, min(len(own), UTTERANCES_PER_SPEAKER))
    ]
    impostors = rng.sample(list(models), min(len(models), IMPOSTOR_MODELS))

    def enroll(names: Iterable[str]) -> Voice:
        return fusion.enroll([utterances[name].heard for name in names])

    speaker_of = {model: utterances[own[0]].speaker for model, own in models.items()}
    listed = {model: enroll(own) for model, own in models.items()}
    for some in pieces(len(tested), BATCH_QUESTIONS):
        voices, questions, targets = dict(listed), [], []
        for name in tested[some]:
            speaker, heard = utterances[name]
            own = [model for model in models if speaker_of[model] == speaker]
            # An utterance never meets a model that it enrolled, unless enrolled again without it.
            true = [model for model in own if name not in models[model]]
            if own and not true and (rest := [u for u in models[own[0]] if u != name]):
                true = [f"{own[0]} without {name}"]
                voices[true[0]], speaker_of[true[0]] = enroll(rest), speaker
            claims = true + [model for model in impostors if model not in own]
            excluded = [frozenset([speaker, speaker_of[model]]) for model in claims]
            questions.append(Question(heard, claims, excluded))
            targets.append(len(true))
        yield from _answers(fusion, questions, targets, voices)


def _answers(
    fusion: Fusion,
    questions: Sequence[Question],
    targets: Sequence[int],
    voices: Mapping[str, Voice],
) -> Iterator[Tried]:
    """Each question's first so many claims are its `targets`."""
    answers = zip(questions, targets, fusion.voice_terms(questions, voices), strict=True)
    for question, count, terms in answers:
        heard, loglikes = question.heard, fusion.aligner.loglikes(question.heard.sound)
        own = replace(voices[question.claims[0]], vocabulary=()) if count else None
        is_target = np.arange(len(question.claims)) < count
        fit, words = fusion.fit(heard, loglikes), fusion.words(heard, loglikes, Tolerance(), own)
        yield Tried(terms.sum(2), is_target, fit, words)


def fit_calibration(trials: Sequence[Tried]) -> Calibration:
    is_target = np.array([each for tried in trials for each in tried.is_target], bool)
    if is_target.all() or not is_target.any():
        raise InputError(
            "The cohort gives too few trials to calibrate on: give its speakers more utterances, "
            "with their correct transcripts."
        )
    scores = np.concatenate([tried.scores.mean(0) for tried in trials])[:, None]
    speech_s = np.array([tried.fit.speech_s for tried in trials for _ in tried.is_target])
    speaker = fit_ratio(scores, speech_s, is_target)
    # Impostors are taken to say the right words.
    impostors = combine(speaker(scores, speech_s), np.inf)[~is_target]
    fits = np.array([tried.fit.best_state for tried in trials])
    lowest_fit = float(fits.mean() - FIT_DEVIATIONS * fits.std())
    tolerance = fit_tolerance([tried.words for tried in trials])
    return Calibration(speaker, tolerance, lowest_fit, *fit_tail(impostors))
