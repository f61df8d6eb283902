"""Enrol and verify, from files or arrays."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdsv.data.audio import conform, read_audio
from tdsv.data.transcript import Transcript
from tdsv.errors import InputError
from tdsv.scoring.fusion import Voice
from tdsv.scoring.stream import Heard, Question
from tdsv.scoring.words import enrolment_shortfall, free_phones, other_texts
from tdsv.verifier import replay
from tdsv.verifier.bundle import Bundle
from tdsv.verifier.decision import Decision, decide, unaligned
from tdsv.verifier.store import Enrolled, Store, Voiceprint, checked_name

PathLike = str | os.PathLike[str]
Recording = PathLike | tuple[ArrayLike, int]  # a file, or samples and their rate

MIN_ENROLLMENT_S = 2.0
NO_SPEECH = "holds no speech, or too little: record it again"
OTHER_TEXT = "does not match its text: correct the text, or record it again"


class _Take(NamedTuple):
    """A recording to enrol on."""

    label: str
    text: str
    heard: Heard
    speech_s: float
    shortfall: float  # of its text, by the aligner's models


class Verifier:
    """A bundle and a store of voiceprints. One instance can serve any number of threads.

    Bad input raises `InputError`. The threshold is the bundle's, unless a rate is given.
    """

    def __init__(
        self, model: PathLike, store: PathLike, false_accept_percent: float | None = None
    ) -> None:
        if false_accept_percent is not None and not 0 < false_accept_percent < 100:
            raise InputError("The false-accept rate must be above 0 and below 100%.")
        self._bundle = Bundle.open(Path(model))
        self._fusion = self._bundle.fusion
        self.store = Store(store)
        self.sample_rate = self._fusion.sample_rate
        rate = false_accept_percent or self._bundle.false_accept_percent
        self.threshold = self._bundle.calibration.threshold(rate)

    def enroll(
        self, name: str, recordings: Iterable[tuple[str, Recording]], *, overwrite: bool = False
    ) -> Enrolled:
        """Store a voiceprint made from pairs of a text and a recording of it."""
        voiceprint = self._voiceprint(checked_name(name), self._hear_enrolment(recordings), None)
        if voiceprint.speech_s < MIN_ENROLLMENT_S:
            raise InputError(
                f"These recordings hold {voiceprint.speech_s:.1f} s of speech, and enrolment needs "
                f"{MIN_ENROLLMENT_S:.1f} s. Add more, such as those of `tdsv prompt --enroll`."
            )
        with self.store.changing():
            if name in self.store and not overwrite:
                raise InputError(
                    f"'{name}' is enrolled already. Use `add` for more recordings, "
                    "or --overwrite (overwrite=True) to start afresh."
                )
            self.store.write(voiceprint)
        return voiceprint.enrolled

    def add(self, name: str, recordings: Iterable[tuple[str, Recording]]) -> Enrolled:
        """Improve a voiceprint, as if these recordings had been there from the start."""
        heard = self._hear_enrolment(recordings)
        with self.store.changing():
            old = self.store.read(name, self._bundle)
            voiceprint = self._voiceprint(old.name, heard, old)
            self.store.write(voiceprint)
        return voiceprint.enrolled

    def verify(
        self, name: str, text: str, recording: Recording, *, explain: PathLike | None = None
    ) -> Decision:
        """Is this `name` saying `text`? `explain` names a picture or a .TextGrid to write."""
        voiceprint, samples = self.store.read(name, self._bundle), self._samples(recording)
        decision = self._decide(
            voiceprint, self._fusion.lexicon.pronounce(text), samples, recording
        )
        if explain is not None:
            from tdsv.verifier.explain import write_explanation  # Matplotlib is slow to import

            states = len(self._fusion.aligner.self_loops)
            write_explanation(Path(explain), decision, samples, self.sample_rate, states)
        return decision

    def _decide(
        self, voiceprint: Voiceprint, prompt: Transcript, samples: np.ndarray, recording: Recording
    ) -> Decision:
        fusion, aligner, name = self._fusion, self._fusion.aligner, voiceprint.name
        if not (sound := fusion.listen(samples)):
            return Decision(False, "too little speech", self.threshold)
        if not (heard := aligner.hear(sound, prompt)):
            expected = " ".join(word.spelling for token in prompt for word in token[0])
            phones, duration_s = (
                free_phones(aligner.loglikes(sound)),
                len(samples) / self.sample_rate,
            )
            return unaligned(self.threshold, expected, phones, aligner.phones, duration_s)
        if replay.is_copy(voiceprint.sketches, self._cepstra(heard)):
            raise InputError(
                f"{_label(recording)} was used to enrol '{name}', so it proves nothing: "
                "ask for a new recording."
            )
        question, voices = Question(heard, [name]), {name: voiceprint.voice}
        (judged,) = fusion.judge(self._bundle.calibration, [question], voices)
        kept = heard.excerpt.positions
        times_s = kept[:: int(aligner.shift_s * self.sample_rate)] / self.sample_rate
        coverage, enrolment = self._bundle.calibration.coverage, voiceprint.voice.quality.mean
        problem = coverage.problem(enrolment, heard.quality) if coverage else None
        return decide(judged, self.threshold, heard, fusion, times_s, problem)

    def _samples(self, recording: Recording) -> np.ndarray:
        if isinstance(recording, str | os.PathLike):
            return read_audio(Path(recording), self.sample_rate)
        if not isinstance(recording, tuple) or len(recording) != 2:
            raise InputError("A recording is a path, or a pair (samples, sample_rate).")
        return conform(*recording, self.sample_rate)

    def _cepstra(self, heard: Heard) -> np.ndarray:
        front_end = self._fusion.front_ends[0]
        return heard.sound.features(front_end)[:, : front_end.cepstra]

    def _take(self, label: str, text: str, recording: Recording) -> _Take:
        fusion = self._fusion
        sound, prompt = fusion.listen(self._samples(recording)), fusion.lexicon.pronounce(text)
        if not sound or not (heard := fusion.aligner.hear(sound, prompt)):
            raise InputError(f'{label} ("{text}") {OTHER_TEXT if sound else NO_SPEECH}.')
        loglikes = fusion.aligner.loglikes(sound)
        fit = fusion.fit(heard, loglikes)
        if not fit.is_speech(self._bundle.calibration.lowest_fit):
            raise InputError(f'{label} ("{text}") {NO_SPEECH}.')
        shortfall = enrolment_shortfall(loglikes, (), heard.places)
        return _Take(label, text, heard, fit.speech_s, shortfall)

    def _hear_enrolment(self, recordings: Iterable[tuple[str, Recording]]) -> list[_Take]:
        """Each recording aligned with its text, or an error about all faults."""
        lexicon, pairs = self._fusion.lexicon, list(recordings)
        if not pairs:
            raise InputError("Enrolment needs at least one recording with its text.")
        if unknown := [word for text, _ in pairs for word in lexicon.unknown(text)]:
            lexicon.pronounce(" ".join(unknown))  # raises one error that lists them all
        result, problems = [], list[str]()
        for number, (text, recording) in enumerate(pairs, 1):
            try:
                result.append(self._take(_label(recording, f"Recording {number}"), text, recording))
            except InputError as error:
                problems += error.problems
        if problems:
            raise InputError(*problems)
        return result

    def _check_texts(self, takes: Sequence[_Take], earlier: Voice | None) -> None:
        """In doubt, each is heard again with models of all the others, which know the accent."""
        fusion, tolerance, shortfalls = self._fusion, self._bundle.calibration.tolerance, []
        if all(take.shortfall <= tolerance.shortfall for take in takes):
            return
        for take in takes:
            heard, others = take.heard, [other.heard for other in takes if other is not take]
            voice = fusion.enroll(others, earlier) if others else earlier
            tables = fusion.aligner.loglikes(heard.sound), fusion.adapted_loglikes(heard, voice)
            shortfalls.append(min(take.shortfall, enrolment_shortfall(*tables, heard.places)))
        if wrong := [takes[i] for i in other_texts(shortfalls, tolerance)]:
            raise InputError(*(f'{take.label} ("{take.text}") {OTHER_TEXT}.' for take in wrong))

    def _voiceprint(self, name: str, takes: Sequence[_Take], old: Voiceprint | None) -> Voiceprint:
        earlier, sketches = (old.voice, list(old.sketches)) if old else (None, [])
        self._check_texts(takes, earlier)
        for label, _, heard, *_ in takes:
            if sketches and replay.is_copy(np.array(sketches), self._cepstra(heard)):
                raise InputError(
                    f"{label} is in this voiceprint already: give each recording once."
                )
            sketches.append(replay.sketch(self._cepstra(heard), heard.alignment))
        voice = self._fusion.enroll([take.heard for take in takes], earlier)
        speech_s = (old.speech_s if old else 0) + sum(take.speech_s for take in takes)
        return Voiceprint(name, self._bundle.models, speech_s, voice, np.array(sketches))


def _label(recording: Recording, otherwise: str = "The recording") -> str:
    return otherwise if isinstance(recording, tuple) else str(recording)
