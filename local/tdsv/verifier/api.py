"""Enrol and verify, from files or arrays."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from tdsv.data.audio import conform, read_audio
from tdsv.data.transcript import Transcript
from tdsv.errors import InputError
from tdsv.kaldi import aligner, kalpy_binding
from tdsv.kaldi.features import compute_features, is_silent, kept_positions
from tdsv.kaldi.graphs import compile_graph
from tdsv.scoring.fusion import Heard
from tdsv.scoring.words import Words, stacked
from tdsv.speaker.baum_welch import aligned_statistics
from tdsv.speaker.mixtures import Mixtures
from tdsv.verifier import replay
from tdsv.verifier.bundle import Bundle
from tdsv.verifier.decision import Decision, Reason, decide
from tdsv.verifier.store import Enrolled, Store, Voiceprint, checked_name

PathLike = str | os.PathLike[str]
Recording = PathLike | tuple[ArrayLike, int]  # a file, or samples and their rate

MIN_ENROLLMENT_S = 2.0
# Enrolment refuses words that are clearly wrong; verification must be sure that they are right.
ENROLLMENT_LENIENCE = 1.0
_REFUSALS = {
    "too little speech": "holds no speech, or too little: record it again",
    "words": "does not match its text: correct the text, or record it again",
}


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
        found, bundle = self._hear(samples, self._bundle.lexicon.pronounce(text)), self._bundle
        if isinstance(found, str):
            decision = Decision(False, found, self.threshold)
        else:
            heard, spellings = found
            if replay.is_copy(voiceprint.arrays["sketches"], self._cepstra(heard)):
                raise InputError(
                    f"{_label(recording)} was used to enrol '{name}', so it proves nothing: "
                    "ask for a new recording."
                )
            models = [{name: model} for model in self._models(voiceprint)]
            words = voiceprint.arrays["words"]
            allowances = {name: bundle.calibration.allowance(words[:, :-1], words[:, -1])}
            (judged,) = bundle.fusion.judge(
                bundle.calibration, [heard], [[name]], models, allowances
            )
            kept = kept_positions(samples, self.sample_rate, bundle.front_ends[0])
            times_s = kept[:: int(bundle.fusion.shift_s * self.sample_rate)] / self.sample_rate
            decision = decide(judged, self.threshold, heard.alignment, spellings, times_s)
        if explain is not None:
            from tdsv.verifier.explain import write_explanation  # Matplotlib is slow to import

            write_explanation(Path(explain), decision, samples, self.sample_rate)
        return decision

    def _samples(self, recording: Recording) -> np.ndarray:
        if isinstance(recording, str | os.PathLike):
            return read_audio(Path(recording), self.sample_rate)
        if not isinstance(recording, tuple) or len(recording) != 2:
            raise InputError("A recording is a path, or a pair (samples, sample_rate).")
        return conform(*recording, self.sample_rate)

    def _hear(self, samples: np.ndarray, prompt: Transcript) -> tuple[Heard, list[str]] | Reason:
        """The aligned utterance with its words, or why there is none."""
        front_ends = self._bundle.front_ends
        if any(is_silent(samples, self.sample_rate, settings) for settings in front_ends):
            return "too little speech"
        first, *streams = compute_features(kalpy_binding, samples, self.sample_rate, front_ends)
        beam = aligner.beam_of(self._bundle.fusion.streams[0].settings["aligner"])
        path = aligner.align(self._bundle.aligner, compile_graph(prompt), first, beam)
        return (Heard(first, streams, path[0]), path[1]) if path else "words"

    def _cepstra(self, heard: Heard) -> np.ndarray:
        return heard.stream_features[0][:, : self._bundle.front_ends[1]["cepstra"]]

    def _hear_enrolment(
        self, recordings: Iterable[tuple[str, Recording]]
    ) -> list[tuple[str, Heard, Words]]:
        """Each recording's label, features and measures; or an error about all faults."""
        bundle, pairs = self._bundle, list(recordings)
        if not pairs:
            raise InputError("Enrolment needs at least one recording with its text.")
        if unknown := [word for text, _ in pairs for word in bundle.lexicon.unknown(text)]:
            bundle.lexicon.pronounce(" ".join(unknown))  # raises one error that lists them all
        bar = min(bundle.calibration.veto, 0) - ENROLLMENT_LENIENCE
        result, problems = [], list[str]()
        for number, (text, recording) in enumerate(pairs, 1):
            label = _label(recording, f"Recording {number}")
            try:
                found = self._hear(self._samples(recording), bundle.lexicon.pronounce(text))
            except InputError as error:
                problems += error.problems
                continue
            if not isinstance(found, str):
                words = bundle.fusion.words(found[0].aligner_features, found[0].alignment)
                result.append((label, found[0], words))
                if not words.is_speech(bundle.calibration):
                    found = "too little speech"
                elif words.ratio(bundle.calibration) < bar:
                    found = "words"
            if isinstance(found, str):
                problems.append(f'{label} ("{text}") {_REFUSALS[found]}.')
        if problems:
            raise InputError(*problems)
        return result

    def _extended(self, old: Voiceprint, new: Sequence[tuple[str, Heard, Words]]) -> Voiceprint:
        sketches = list(old.arrays.get("sketches", ()))
        for label, heard, _ in new:
            if sketches and replay.is_copy(np.array(sketches), self._cepstra(heard)):
                raise InputError(
                    f"{label} is in this voiceprint already: give each recording once."
                )
            sketches.append(replay.sketch(self._cepstra(heard), heard.alignment))
        # For each recording its word measures, then its seconds of speech.
        words = [*old.arrays.get("words", ()), *np.column_stack(stacked([w for _, _, w in new]))]
        arrays = {"sketches": np.array(sketches), "words": np.array(words)}
        for k, adaptation in enumerate(self._bundle.adaptations):
            utterances = [(heard.stream_features[k], heard.alignment) for _, heard, _ in new]
            statistics = aligned_statistics(adaptation.base, utterances)
            statistics += old.arrays.get(f"statistics{k}", 0)
            model = adaptation.from_statistics(statistics)
            arrays[f"statistics{k}"] = statistics
            arrays |= {f"model{k}.weights": model.weights, f"model{k}.means": model.means}
        speech_s = float(arrays["words"][:, -1].sum())
        return replace(old, arrays=arrays, speech_s=speech_s, recordings=len(sketches))

    def _models(self, voiceprint: Voiceprint) -> list[Mixtures]:
        arrays = voiceprint.arrays
        return [
            Mixtures(arrays[f"model{k}.weights"], arrays[f"model{k}.means"], stream.base.variances)
            for k, stream in enumerate(self._bundle.fusion.streams)
        ]

    def _read(self, name: str, kind: str) -> Voiceprint:
        voiceprint = self.store.read(name, (kind, "sketches", "words"))
        if voiceprint.models != self._bundle.manifest["models"]:
            raise InputError(
                f"'{name}' was enrolled with another bundle (models {voiceprint.models}, not "
                f"{self._bundle.manifest['models']}). Use that bundle, or enrol again with "
                "--overwrite (overwrite=True)."
            )
        return voiceprint


def _label(recording: Recording, otherwise: str = "The recording") -> str:
    return otherwise if isinstance(recording, tuple) else str(recording)
