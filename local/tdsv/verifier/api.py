"""Enrol and verify, from files or arrays."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdsv.data.audio import conform, read_audio
from tdsv.data.transcript import Transcript
from tdsv.errors import InputError
from tdsv.kaldi import aligner, kalpy_binding
from tdsv.kaldi.features import compute_features, is_silent, kept_positions
from tdsv.kaldi.graphs import compile_graph
from tdsv.scoring.fusion import Heard
from tdsv.scoring.rivals import spellings
from tdsv.scoring.words import enrolment_shortfall, free_phones, other_texts
from tdsv.speaker.baum_welch import aligned_statistics
from tdsv.speaker.likelihood import all_state_loglikes
from tdsv.speaker.mixtures import Mixtures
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
    statistics: list[np.ndarray]  # for each stream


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
        self.store = Store(store)
        self.sample_rate: int = self._bundle.manifest["sample_rate"]
        rate = false_accept_percent or self._bundle.manifest["false_accept_percent"]
        self.threshold = self._bundle.calibration.threshold(rate)

    def enroll(
        self, name: str, recordings: Iterable[tuple[str, Recording]], *, overwrite: bool = False
    ) -> Enrolled:
        """Store a voiceprint made from pairs of a text and a recording of it."""
        empty = Voiceprint(checked_name(name), self._bundle.manifest["models"], 0.0, {}, 0)
        voiceprint = self._extended(empty, self._hear_enrolment(recordings))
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
            voiceprint = self._extended(self._read(name, "statistics"), heard)
            self.store.write(voiceprint)
        return voiceprint.enrolled

    def verify(
        self, name: str, text: str, recording: Recording, *, explain: PathLike | None = None
    ) -> Decision:
        """Is this `name` saying `text`? `explain` names a picture or a .TextGrid to write."""
        voiceprint, samples = self._read(name, "model"), self._samples(recording)
        decision = self._decide(
            voiceprint, self._bundle.lexicon.pronounce(text), samples, recording
        )
        if explain is not None:
            from tdsv.verifier.explain import write_explanation  # Matplotlib is slow to import

            write_explanation(Path(explain), decision, samples, self.sample_rate)
        return decision

    def _decide(
        self, voiceprint: Voiceprint, prompt: Transcript, samples: np.ndarray, recording: Recording
    ) -> Decision:
        bundle, name = self._bundle, voiceprint.name
        if not (features := self._features(samples)):
            return Decision(False, "too little speech", self.threshold)
        if not (found := self._align(features, prompt)):
            expected = " ".join(word.spelling for token in prompt for word in token[0])
            phones = free_phones(all_state_loglikes(bundle.fusion.aligner, features[0]))
            return unaligned(self.threshold, expected, phones, len(samples) / self.sample_rate)
        heard, labels = found
        if replay.is_copy(voiceprint.arrays["sketches"], self._cepstra(heard)):
            raise InputError(
                f"{_label(recording)} was used to enrol '{name}', so it proves nothing: "
                "ask for a new recording."
            )
        models = [{name: model} for model in self._models(voiceprint)]
        vocabulary = {name: voiceprint.arrays["vocabulary"].tolist()}
        (judged,) = bundle.fusion.judge(bundle.calibration, [heard], [[name]], models, vocabulary)
        kept = kept_positions(samples, self.sample_rate, bundle.front_ends[0])
        times_s = kept[:: int(bundle.fusion.shift_s * self.sample_rate)] / self.sample_rate
        return decide(judged, self.threshold, heard.alignment, labels, times_s)

    def _samples(self, recording: Recording) -> np.ndarray:
        if isinstance(recording, str | os.PathLike):
            return read_audio(Path(recording), self.sample_rate)
        if not isinstance(recording, tuple) or len(recording) != 2:
            raise InputError("A recording is a path, or a pair (samples, sample_rate).")
        return conform(*recording, self.sample_rate)

    def _features(self, samples: np.ndarray) -> Sequence[np.ndarray]:
        """The aligner's, then each stream's; none for silence."""
        front_ends = self._bundle.front_ends
        if any(is_silent(samples, self.sample_rate, settings) for settings in front_ends):
            return []
        return compute_features(kalpy_binding, samples, self.sample_rate, front_ends)

    def _align(
        self, features: Sequence[np.ndarray], prompt: Transcript
    ) -> tuple[Heard, list[str]] | None:
        """The aligned utterance with its words."""
        beam = aligner.beam_of(self._bundle.fusion.streams[0].settings["aligner"])
        path = aligner.align(self._bundle.aligner, compile_graph(prompt), features[0], beam)
        return (Heard(features[0], features[1:], path[0], prompt), path[1]) if path else None

    def _cepstra(self, heard: Heard) -> np.ndarray:
        return heard.stream_features[0][:, : self._bundle.front_ends[1]["cepstra"]]

    def _take(self, label: str, text: str, recording: Recording) -> _Take:
        bundle = self._bundle
        features, prompt = self._features(self._samples(recording)), bundle.lexicon.pronounce(text)
        if not features or not (found := self._align(features, prompt)):
            raise InputError(f'{label} ("{text}") {OTHER_TEXT if features else NO_SPEECH}.')
        heard = found[0]
        loglikes = bundle.fusion.loglikes(heard)
        fit = bundle.fusion.fit(heard, loglikes)
        if not fit.is_speech(bundle.calibration.lowest_fit):
            raise InputError(f'{label} ("{text}") {NO_SPEECH}.')
        statistics = [
            aligned_statistics(adaptation.base, [(frames, heard.alignment)])
            for adaptation, frames in zip(bundle.adaptations, heard.stream_features, strict=True)
        ]
        shortfall = enrolment_shortfall(loglikes, (), heard.places)
        return _Take(label, text, heard, fit.speech_s, shortfall, statistics)

    def _hear_enrolment(self, recordings: Iterable[tuple[str, Recording]]) -> list[_Take]:
        """Each recording aligned with its text, or an error about all faults."""
        bundle, pairs = self._bundle, list(recordings)
        if not pairs:
            raise InputError("Enrolment needs at least one recording with its text.")
        if unknown := [word for text, _ in pairs for word in bundle.lexicon.unknown(text)]:
            bundle.lexicon.pronounce(" ".join(unknown))  # raises one error that lists them all
        result, problems = [], list[str]()
        for number, (text, recording) in enumerate(pairs, 1):
            try:
                result.append(self._take(_label(recording, f"Recording {number}"), text, recording))
            except InputError as error:
                problems += error.problems
        if problems:
            raise InputError(*problems)
        return result

    def _check_texts(self, takes: Sequence[_Take], totals: Sequence[np.ndarray]) -> None:
        """In doubt, each is heard again with models of all the others, which know the accent."""
        bundle, shortfalls = self._bundle, []
        if all(take.shortfall <= bundle.calibration.tolerance.shortfall for take in takes):
            return
        for take in takes:
            streams = zip(bundle.adaptations, totals, take.statistics, strict=True)
            models = [adaptation.from_statistics(total - own) for adaptation, total, own in streams]
            tables = bundle.fusion.loglikes(take.heard), take.heard.adapted_loglikes(models)
            shortfalls.append(min(take.shortfall, enrolment_shortfall(*tables, take.heard.places)))
        if wrong := [takes[i] for i in other_texts(shortfalls, bundle.calibration.tolerance)]:
            raise InputError(*(f'{take.label} ("{take.text}") {OTHER_TEXT}.' for take in wrong))

    def _extended(self, old: Voiceprint, new: Sequence[_Take]) -> Voiceprint:
        totals = [
            np.sum([take.statistics[k] for take in new], axis=0)
            + old.arrays.get(f"statistics{k}", 0)
            for k in range(len(self._bundle.adaptations))
        ]
        self._check_texts(new, totals)
        sketches = list(old.arrays.get("sketches", ()))
        for label, _, heard, *_ in new:
            if sketches and replay.is_copy(np.array(sketches), self._cepstra(heard)):
                raise InputError(
                    f"{label} is in this voiceprint already: give each recording once."
                )
            sketches.append(replay.sketch(self._cepstra(heard), heard.alignment))
        vocabulary = {
            *old.arrays.get("vocabulary", ()),
            *spellings(t.heard.transcript for t in new),
        }
        arrays = {"sketches": np.array(sketches), "vocabulary": np.array(sorted(vocabulary))}
        for k, adaptation in enumerate(self._bundle.adaptations):
            model = adaptation.from_statistics(totals[k])
            arrays[f"statistics{k}"] = totals[k]
            arrays |= {f"model{k}.weights": model.weights, f"model{k}.means": model.means}
        speech_s = old.speech_s + sum(take.speech_s for take in new)
        return replace(old, arrays=arrays, speech_s=speech_s, recordings=len(sketches))

    def _models(self, voiceprint: Voiceprint) -> list[Mixtures]:
        arrays = voiceprint.arrays
        return [
            Mixtures(arrays[f"model{k}.weights"], arrays[f"model{k}.means"], stream.base.variances)
            for k, stream in enumerate(self._bundle.fusion.streams)
        ]

    def _read(self, name: str, kind: str) -> Voiceprint:
        voiceprint = self.store.read(name, (kind, "sketches", "vocabulary"))
        if voiceprint.models != self._bundle.manifest["models"]:
            raise InputError(
                f"'{name}' was enrolled with another bundle (models {voiceprint.models}, not "
                f"{self._bundle.manifest['models']}). Use that bundle, or enrol again with "
                "--overwrite (overwrite=True)."
            )
        return voiceprint


def _label(recording: Recording, otherwise: str = "The recording") -> str:
    return otherwise if isinstance(recording, tuple) else str(recording)
