"""Enrol and verify, from files, bytes or arrays."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tdsv.data.audio import MAX_DURATION_S
from tdsv.errors import (
    AlreadyEnrolled,
    EnrollmentRefused,
    InputError,
    ReusedRecording,
    UnknownSpeaker,
)
from tdsv.scoring.stream import Question
from tdsv.scoring.words import free_phones
from tdsv.verifier import enrolment, replay
from tdsv.verifier.bundle import Bundle
from tdsv.verifier.decision import Decision, decide, unaligned
from tdsv.verifier.ledger import LIFETIME_S, Challenge
from tdsv.verifier.prompts import verification_prompt
from tdsv.verifier.recordings import PathLike, Recording, Report, Samples, label_of, read
from tdsv.verifier.shelf import Shelf
from tdsv.verifier.store import Store, checked_name
from tdsv.verifier.voiceprint import Enrolled, Voiceprint


@dataclass(frozen=True)
class Upgrade:
    bundle: str
    moved: list[str]
    enroll_again: dict[str, str]  # each name, and why; they still verify on their old bundle
    damaged: list[str]  # what is wrong with each voiceprint that cannot be read


class Verifier:
    """A bundle and a store of voiceprints. One instance can serve any number of threads.

    New people are enrolled on `model`; the others keep the models that they have. The threshold is
    the bundle's, unless a rate is given. Bad input raises `InputError`.
    """

    def __init__(
        self,
        model: PathLike | None,
        store: PathLike,
        false_accept_percent: float | None = None,
        *,
        lexicon: PathLike | None = None,
        keep_audio: bool = False,
        max_duration_s: float = MAX_DURATION_S,
    ) -> None:
        self._rate, self._keep_audio = _checked_rate(false_accept_percent), keep_audio
        self._limit_s, self.store = max_duration_s, Store(store)
        named, words = (None if p is None else Path(p).absolute() for p in (model, lexicon))
        self._shelf = Shelf(named, self.store, words)

    @property
    def bundle(self) -> str:
        """The id of the one that `model` names."""
        return self._shelf.usual.id

    @property
    def sample_rate(self) -> int:
        return self._shelf.usual.fusion.sample_rate

    @property
    def threshold(self) -> float:
        return self._threshold(self._shelf.usual, None)

    def check(self, text: str, recording: Recording) -> Report:
        """What enrolment would get from one recording. Nothing is stored."""
        try:
            (take,) = enrolment.hear(self._shelf.named, [(text, recording)], self._limit_s)
            enrolment.check_texts(self._shelf.named, [take], None)
        except EnrollmentRefused as error:
            return error.heard[0]
        return take.report

    def enroll(
        self,
        name: str,
        recordings: Iterable[tuple[str, Recording]],
        *,
        overwrite: bool = False,
        keep_audio: bool = False,
    ) -> Enrolled:
        """Store a voiceprint made from pairs of a text and a recording of it."""
        name, bundle = checked_name(name), self._shelf.named
        self._check_is_free(name, overwrite)
        takes = enrolment.hear(bundle, recordings, self._limit_s)
        voiceprint = enrolment.make_voiceprint(bundle, name, takes, None)
        with self.store.changing():
            self._check_is_free(name, overwrite)
            self.store.keep(bundle)
            return self._write("enroll", voiceprint, takes, [], keep_audio)

    def add(
        self, name: str, recordings: Iterable[tuple[str, Recording]], *, keep_audio: bool = False
    ) -> Enrolled:
        """Improve a voiceprint, as if these recordings had been there from the start."""
        _, heard_by = self._shelf.voiceprint(name)
        takes = enrolment.hear(heard_by, recordings, self._limit_s)
        with self.store.changing():
            old, bundle = self._shelf.voiceprint(name)
            if bundle.models != heard_by.models:
                raise InputError(f"'{name}' was moved to another bundle meanwhile: try again.")
            voiceprint = enrolment.make_voiceprint(bundle, old.name, takes, old)
            if old.bundle in self.store.bundles():  # an undo will need it
                voiceprint = replace(voiceprint, bundle=old.bundle)
            else:
                self.store.keep(bundle)
            with self.store.open(name) as stored:
                kept = stored.audio()
            return self._write("add", voiceprint, takes, kept, keep_audio)

    def upgrade(self) -> Upgrade:
        """Move all who can be moved to `model`, each in one step."""
        bundle, moved, left = self._shelf.named, [], {}
        speakers, damaged = self.store.survey()
        for name in (known.name for known in speakers if known.bundle != bundle.id):
            try:
                self._move(name, bundle)
                moved.append(name)
            except UnknownSpeaker:  # deleted meanwhile
                continue
            except InputError as error:
                left[name] = " ".join(error.problems)
        return Upgrade(bundle.id, moved, left, damaged)

    def verify(
        self,
        name: str,
        text: str,
        recording: Recording,
        *,
        explain: PathLike | None = None,
        false_accept_percent: float | None = None,
    ) -> Decision:
        """Is this `name` saying `text`? `explain` names a picture or a .TextGrid to write."""
        rate, label = _checked_rate(false_accept_percent), label_of(recording)
        return self._judge(name, text, read(recording, label, self._limit_s), label, rate, explain)

    def challenge(self, name: str, *, lifetime_s: float = LIFETIME_S) -> Challenge:
        """Draw a prompt for `answer`. It replaces the name's earlier one."""
        if not 0 < lifetime_s <= 24 * 3600:
            raise InputError("A challenge lasts for more than 0 s, and at most a day.")
        with self.store.open(name) as stored:
            bundle = self._shelf.serving(name, stored.header["bundle"], stored.header["models"])
        prompt = verification_prompt()
        enrolment.pronounce(bundle.fusion.lexicon, prompt)  # no failure for the bundle's fault
        return self.store.ledger.draw(checked_name(name), prompt, lifetime_s)

    def answer(
        self,
        challenge: str,
        recording: Recording,
        *,
        name: str | None = None,
        explain: PathLike | None = None,
        false_accept_percent: float | None = None,
    ) -> Decision:
        """Judge the one answer to the challenge with this id. With `name`, it must be theirs."""
        rate, label = _checked_rate(false_accept_percent), label_of(recording)
        audio = read(recording, label, self._limit_s)  # a broken upload uses nothing up
        asked = self.store.ledger.claim(challenge, None if name is None else checked_name(name))
        decision = self._judge(asked.name, asked.prompt, audio, label, rate, explain, asked.id)
        if decision:
            self.store.ledger.forgive(asked.name)
        return decision

    def _judge(
        self,
        name: str,
        text: str,
        audio: Samples,
        label: str,
        rate: float | None,
        explain: PathLike | None,
        challenge: str | None = None,
    ) -> Decision:
        voiceprint, bundle = self._shelf.voiceprint(name)
        name, fusion = voiceprint.name, bundle.fusion
        samples = audio.at(fusion.sample_rate, label)
        decision = _decide(bundle, voiceprint, text, samples, self._threshold(bundle, rate))
        if os.access(self.store.directory, os.W_OK):  # `verify` works on a read-only store too
            self.store.ledger.log(
                "refusal" if decision is None else "decision",
                name,
                challenge=challenge,
                bundle=bundle.id,
                score=None if decision is None else decision.score,
                reason=ReusedRecording.code if decision is None else decision.reason,
            )
            if voiceprint.bundle == bundle.id and bundle.id not in self.store.bundles():
                with self.store.changing():  # format 1 kept none
                    self.store.keep(bundle)
        if decision is None:
            raise ReusedRecording(
                f"{label} was used to enrol '{name}', so it proves nothing: ask for a new one."
            )
        decision = replace(decision, name=name, bundle=bundle.id)
        if explain is not None:
            from tdsv.verifier.explain import write_explanation  # Matplotlib is slow to import

            states = len(fusion.aligner.self_loops)
            write_explanation(Path(explain), decision, samples, fusion.sample_rate, states)
        return decision

    def _threshold(self, bundle: Bundle, rate: float | None) -> float:
        return bundle.calibration.threshold(rate or self._rate or bundle.false_accept_percent)

    def _check_is_free(self, name: str, overwrite: bool) -> None:
        if name in self.store and not overwrite:
            raise AlreadyEnrolled(
                f"'{name}' is enrolled already. Use `add` for more recordings, "
                "or --overwrite (overwrite=True) to start afresh."
            )

    def _write(
        self,
        event: str,
        voiceprint: Voiceprint,
        takes: Sequence[enrolment.Take],
        kept: list[tuple[str, Samples]],
        keep_audio: bool,
    ) -> Enrolled:
        if kept or keep_audio or self._keep_audio:
            kept = kept + [(take.text, take.audio) for take in takes]
        known = self.store.write(event, voiceprint, kept)
        return replace(known, heard=tuple(take.report for take in takes))

    def _move(self, name: str, bundle: Bundle) -> None:
        with self.store.changing():
            with self.store.open(name) as stored:
                audio, fits = stored.audio(), stored.header["models"] == bundle.models
                voiceprint = replace(stored.voiceprint(bundle), bundle=bundle.id) if fits else None
            if not voiceprint:
                if not audio:
                    raise InputError("No audio was kept.")
                takes = enrolment.hear(bundle, audio, MAX_DURATION_S)
                voiceprint = enrolment.make_voiceprint(bundle, name, takes, None)
            self.store.keep(bundle)
            self.store.write("upgrade", voiceprint, audio)


def _checked_rate(false_accept_percent: float | None) -> float | None:
    if false_accept_percent is not None and not 0 < false_accept_percent < 100:
        raise InputError("The false-accept rate must be above 0 and below 100%.")
    return false_accept_percent


def _decide(
    bundle: Bundle, voiceprint: Voiceprint, text: str, samples: np.ndarray, threshold: float
) -> Decision | None:
    """None for a recording that is part of the voiceprint."""
    fusion, aligner, rate = bundle.fusion, bundle.fusion.aligner, bundle.fusion.sample_rate
    (prompt,) = enrolment.pronounce(fusion.lexicon, text)
    if not (sound := fusion.listen(samples)):
        return Decision(False, "too little speech", threshold)
    if not (heard := aligner.hear(sound, prompt)):
        expected = " ".join(word.spelling for token in prompt for word in token[0])
        phones = free_phones(aligner.loglikes(sound))
        return unaligned(threshold, expected, phones, aligner.phones, len(samples) / rate)
    if replay.is_copy(voiceprint.sketches, enrolment.cepstra(fusion, heard)):
        return None
    if problem := bundle.screen(voiceprint.voice, heard):
        return Decision(False, "audio", threshold, problem=problem)
    question, voices = Question(heard, [voiceprint.name]), {voiceprint.name: voiceprint.voice}
    (judged,) = fusion.judge(bundle.calibration, [question], voices)
    times_s = heard.excerpt.positions[:: int(aligner.shift_s * rate)] / rate
    coverage, enrolled = bundle.calibration.coverage, voiceprint.voice.quality.mean
    problem = coverage.problem(enrolled, heard.quality) if coverage else None
    return decide(judged, threshold, heard, fusion, times_s, problem)
