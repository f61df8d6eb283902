"""The calibrated system: several streams judge the voice, and with the aligner the words.

Experiments, calibration and `tdsv verify` all hear, enrol and score through `Fusion`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdsv.config.acoustic import FrontEnd
from tdsv.config.systems import MixtureSystem
from tdsv.data.lexicon import Lexicon
from tdsv.kaldi.binding import Binding
from tdsv.kaldi.sound import Sound
from tdsv.scoring.aligner import Aligner
from tdsv.scoring.calibration import Calibration
from tdsv.scoring.fit import Fit
from tdsv.scoring.quality import Quality
from tdsv.scoring.rivals import rival_words, spellings
from tdsv.scoring.stream import Heard, Question, Stream
from tdsv.scoring.tnorm import by_phone
from tdsv.scoring.weighing import Weighed, weigh
from tdsv.scoring.words import Tolerance, WordCheck, check_words

# A speaker's models help to hear the words only if the voice may be hers: if it would be accepted
# at this false-accept rate. All other claims on an utterance share one check, by the aligner's.
PLAUSIBLE_PERCENT = 10.0


@dataclass(frozen=True)
class Voice:
    """What a fusion keeps of a speaker."""

    records: tuple[Any, ...]  # for each stream, its `Record`
    vocabulary: tuple[str, ...]  # the words that were enrolled
    quality: Quality


@dataclass(frozen=True)
class Judgement:
    """One utterance and prompt, for each claim. Scores are natural-log likelihood ratios."""

    score: np.ndarray  # (claims,)
    speaker_score: np.ndarray  # (claims,)
    text_score: np.ndarray  # (claims,)
    voice: Weighed
    words: Sequence[WordCheck]  # (claims,)
    fit: Fit
    has_speech: bool


@dataclass(frozen=True)
class Fusion:
    aligner: Aligner
    streams: Sequence[Stream]
    lexicon: Lexicon
    sample_rate: int
    binding: Binding

    @property
    def front_ends(self) -> list[FrontEnd]:
        """Those of the streams that have one, then the aligner's."""
        systems = (s.settings for s in self.streams if isinstance(s.settings, MixtureSystem))
        return [*(system.features for system in systems), self.aligner.settings.features]

    def listen(self, samples: np.ndarray) -> Sound | None:
        """None for silence."""
        sound = Sound(samples, self.sample_rate, self.binding)
        return None if any(map(sound.is_silent, self.front_ends)) else sound

    def enroll(self, utterances: Sequence[Heard], earlier: Voice | None = None) -> Voice:
        streams = zip(self.streams, self._records(earlier), strict=True)
        words = spellings(heard.transcript for heard in utterances)
        quality = earlier.quality if earlier else Quality()
        for heard in utterances:
            quality = quality.plus(self.aligner.speech_s(heard), heard.quality)
        return Voice(
            tuple(stream.enroll(utterances, record) for stream, record in streams),
            tuple(sorted({*words, *(earlier.vocabulary if earlier else ())})),
            quality,
        )

    def voice_terms(
        self, questions: Sequence[Question], voices: Mapping[str, Voice]
    ) -> Iterator[np.ndarray]:
        """For each question (streams, claims, phones), which add up to each stream's scores."""
        claimed = {name: voices[name] for question in questions for name in question.claims}
        scores = [
            stream.score(questions, {name: voice.records[k] for name, voice in claimed.items()})
            for k, stream in enumerate(self.streams)
        ]
        for question, *by_stream in zip(questions, *scores, strict=True):
            frames = question.heard.alignment.phone_frames
            yield np.array([_phone_terms(terms, frames) for terms in by_stream])

    def adapted_loglikes(self, heard: Heard, voice: Voice | None) -> list[np.ndarray]:
        """(frames, states) in each stream that knows phones."""
        streams = zip(self.streams, self._records(voice), strict=True)
        tables = (stream.state_loglikes(heard, record) for stream, record in streams)
        return [table for table in tables if table is not None]

    def words(self, heard: Heard, tolerance: Tolerance, voice: Voice | None = None) -> WordCheck:
        """With a speaker's models and enrolled words, or with the aligner's models alone."""
        loglikes = self.aligner.loglikes(heard.sound)
        adapted = self.adapted_loglikes(heard, voice) if voice else []
        rivals = rival_words(heard.places, voice.vocabulary if voice else (), self.lexicon)
        return check_words(loglikes, adapted, heard.places, rivals, tolerance, heard.levels_db)

    def judge(
        self, calibration: Calibration, questions: Sequence[Question], voices: Mapping[str, Voice]
    ) -> Iterator[Judgement]:
        plausible = calibration.threshold(PLAUSIBLE_PERCENT)
        for question, terms in zip(questions, self.voice_terms(questions, voices), strict=True):
            heard, fit = question.heard, self.aligner.fit(question.heard)
            enrolments = [voices[name].quality for name in question.claims]
            voice = weigh(calibration, terms, enrolments, heard, fit.speech_s)
            speaker = voice.phone_terms.sum(1)

            words, unadapted, tolerance = [], None, calibration.tolerance
            for name, ratio in zip(question.claims, speaker, strict=True):
                if ratio >= plausible:
                    words.append(self.words(heard, tolerance, voices[name]))
                else:
                    unadapted = unadapted or self.words(heard, tolerance)
                    words.append(unadapted)
            text = np.array([check.score for check in words])
            has_speech = fit.is_speech(calibration.lowest_fit)
            is_judged = has_speech & ~voice.is_outside
            score = calibration.combine(speaker, np.where(is_judged, text, -np.inf))
            yield Judgement(score, speaker, text, voice, words, fit, has_speech)

    def _records(self, voice: Voice | None) -> Sequence[Any]:
        return voice.records if voice else [None] * len(self.streams)


def _phone_terms(scores: np.ndarray, phone_frames: np.ndarray) -> np.ndarray:
    """(claims, phones). A score for the whole utterance is spread over them by their lengths."""
    terms = np.reshape(scores, (len(scores), -1))
    if terms.shape[1] == 1:
        return terms * phone_frames / phone_frames.sum()
    return by_phone(terms, len(phone_frames))
