"""From recordings to a voiceprint, or to the reasons for refusing them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdsv.data.lexicon import MAX_CHARACTERS, Lexicon
from tdsv.data.transcript import Transcript
from tdsv.errors import DifferentVoice, EnrollmentRefused, InputError, UnknownWords
from tdsv.scoring.fusion import Fusion, Voice
from tdsv.scoring.stream import Heard
from tdsv.scoring.words import enrolment_shortfall, other_texts
from tdsv.verifier import one_voice, replay
from tdsv.verifier.bundle import Bundle
from tdsv.verifier.recordings import Recording, Report, Samples, label_of, measure, read
from tdsv.verifier.voiceprint import Voiceprint

MIN_ENROLLMENT_S = 5.0  # with less, false rejects rise steeply
NO_SPEECH = "holds no speech, or too little: record it again"
OTHER_TEXT = "does not match its text: correct the text, or record it again"
TWICE = "is in this voiceprint already: give each recording once"
NOT_THE_OWNER = "does not sound like the person who is enrolled"
TWO_VOICES = "does not sound like the other recordings: all must be of one person, in one place"


class Take(NamedTuple):
    """A recording to enrol on."""

    text: str
    audio: Samples
    report: Report
    heard: Heard
    shortfall: float  # of its text, by the aligner's models


def pronounce(lexicon: Lexicon, *texts: str) -> list[Transcript]:
    """One error lists the unknown words of all the texts."""
    unknown = (w for text in texts if len(text) <= MAX_CHARACTERS for w in lexicon.unknown(text))
    if words := dict.fromkeys(unknown):
        raise UnknownWords(
            f"not in the lexicon: {', '.join(words)}. Correct the spelling, or add a line "
            '"WORD P H O N E S" for each (in English, as in "KALDI K AA L D IY") to a file, and '
            "name it with --lexicon (lexicon=)."
        )
    return [lexicon.pronounce(text) for text in texts]


def cepstra(fusion: Fusion, heard: Heard) -> np.ndarray:
    front_end = fusion.front_ends[0]
    return heard.sound.features(front_end)[:, : front_end.cepstra]


def hear(bundle: Bundle, recordings: Iterable[tuple[str, Recording]], limit_s: float) -> list[Take]:
    """Each recording aligned with its text, or an error about all faults."""
    if not (pairs := list(recordings)):
        raise InputError("Enrolment needs at least one recording with its text.")
    texts = [text for text, _ in pairs]
    prompts, given, unreadable = pronounce(bundle.fusion.lexicon, *texts), [], list[InputError]()
    for number, (_, recording) in enumerate(pairs, 1):
        try:
            label = label_of(recording, f"Recording {number}")
            audio = read(recording, label, limit_s)
            given.append((audio, measure(label, audio, bundle.fusion.sample_rate)))
        except InputError as error:
            unreadable.append(error)
    if unreadable:
        raise type(unreadable[0])(*(each for error in unreadable for each in error.problems))
    found = [_take(bundle, t, p, *g) for t, p, g in zip(texts, prompts, given, strict=True)]
    _refuse_faults(texts, [each.report if isinstance(each, Take) else each for each in found])
    return [each for each in found if isinstance(each, Take)]


def _take(
    bundle: Bundle, text: str, prompt: Transcript, audio: Samples, report: Report
) -> Take | Report:
    """The report alone if it is refused."""
    fusion = bundle.fusion
    no_speech = f"holds no clear speech, and {report.flaw}" if report.flaw else NO_SPEECH
    if not (sound := fusion.listen(audio.at(fusion.sample_rate, report.label))):
        return replace(report, problem=no_speech)
    if not (heard := fusion.aligner.hear(sound, prompt)):
        return replace(report, problem=report.flaw or OTHER_TEXT)
    loglikes, fit = fusion.aligner.loglikes(sound), fusion.aligner.fit(heard)
    if not fit.is_speech(bundle.calibration.lowest_fit):
        return replace(report, problem=no_speech)
    report = replace(report, speech_s=round(fit.speech_s, 2))
    return Take(text, audio, report, heard, enrolment_shortfall(loglikes, (), heard.places))


def make_voiceprint(
    bundle: Bundle, name: str, takes: Sequence[Take], old: Voiceprint | None
) -> Voiceprint:
    fusion, heard = bundle.fusion, [take.heard for take in takes]
    earlier, stored = (old.voice, list(old.sketches)) if old else (None, [])
    check_texts(bundle, takes, earlier)
    # Recordings that share a loop of noise look alike, so only those of one text are compared.
    sketches, by_text = list(stored), defaultdict[tuple[str, ...], list[np.ndarray]](list)
    for number, each in enumerate(heard):
        same_text = by_text[tuple(each.spellings)]
        others = stored + same_text
        if others and replay.is_copy(np.array(others), cepstra(fusion, each)):
            _refuse(takes, {number: TWICE})
        sketches.append(replay.sketch(cepstra(fusion, each), each.alignment))
        same_text.append(sketches[-1])

    speech_s = (old.speech_s if old else 0) + sum(take.report.speech_s for take in takes)
    if not old and speech_s < MIN_ENROLLMENT_S:
        error = EnrollmentRefused(
            f"These recordings hold {speech_s:.1f} s of speech, and enrolment needs "
            f"{MIN_ENROLLMENT_S:.1f} s. Add more, such as those of `tdsv prompt --enroll`."
        )
        error.heard = tuple(take.report for take in takes)
        raise error
    if earlier:
        odd, problem = one_voice.strangers(bundle, earlier, heard), NOT_THE_OWNER
    else:
        odd, problem = one_voice.second_voice(bundle, heard), TWO_VOICES
    _refuse(takes, {k: takes[k].report.flaw or problem for k in odd}, DifferentVoice)
    voice = fusion.enroll(heard, earlier)
    return Voiceprint(name, bundle.id, bundle.models, speech_s, voice, np.array(sketches))


def check_texts(bundle: Bundle, takes: Sequence[Take], earlier: Voice | None) -> None:
    """In doubt, each is heard again with models of all the others, which know the accent."""
    fusion, tolerance, shortfalls = bundle.fusion, bundle.calibration.tolerance, []
    if all(take.shortfall <= tolerance.shortfall for take in takes):
        return
    for take in takes:
        heard, others = take.heard, [other.heard for other in takes if other is not take]
        voice = fusion.enroll(others, earlier) if others else earlier
        tables = fusion.aligner.loglikes(heard.sound), fusion.adapted_loglikes(heard, voice)
        shortfalls.append(min(take.shortfall, enrolment_shortfall(*tables, heard.places)))
    wrong = other_texts(shortfalls, tolerance)
    _refuse(takes, {k: takes[k].report.flaw or OTHER_TEXT for k in wrong})


def _refuse(
    takes: Sequence[Take],
    problems: Mapping[int, str],
    kind: type[EnrollmentRefused] = EnrollmentRefused,
) -> None:
    reports = [replace(take.report, problem=problems.get(k, "")) for k, take in enumerate(takes)]
    _refuse_faults([take.text for take in takes], reports, kind)


def _refuse_faults(
    texts: Sequence[str],
    reports: Sequence[Report],
    kind: type[EnrollmentRefused] = EnrollmentRefused,
) -> None:
    pairs = zip(texts, reports, strict=True)
    if problems := [f'{r.label} ("{text}") {r.problem}.' for text, r in pairs if r.problem]:
        error = kind(*problems)
        error.heard = tuple(reports)
        raise error
