"""The calibrated system: several streams judge the voice, and with the aligner the words.

Experiments and `tdsv verify` both score through `Fusion.judge`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdsv.data.lexicon import Lexicon
from tdsv.data.transcript import Transcript
from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.features import frame_shift_s
from tdsv.scoring.calibration import Calibration, combine
from tdsv.scoring.fit import Fit, measure_fit
from tdsv.scoring.normalizations import normalize
from tdsv.scoring.rivals import Place, places, rival_words
from tdsv.scoring.scorer import Attempt, Batch, Scorer
from tdsv.scoring.tnorm import by_phone
from tdsv.scoring.words import Tolerance, WordCheck, check_words
from tdsv.speaker.likelihood import all_state_loglikes
from tdsv.speaker.mixtures import Mixtures

# A speaker's models help to hear the words only if the voice may be hers: if it would be accepted
# at this false-accept rate. All other claims on an utterance share one check, by the aligner's.
PLAUSIBLE_PERCENT = 2.0


@dataclass(frozen=True)
class Heard:
    """An aligned utterance."""

    aligner_features: np.ndarray
    stream_features: Sequence[np.ndarray]
    alignment: Alignment
    transcript: Transcript

    @cached_property
    def places(self) -> list[Place]:
        return places(self.transcript, self.alignment)

    def adapted_loglikes(self, models: Sequence[Mixtures]) -> list[np.ndarray]:
        """(frames, states) for a speaker's model in each stream."""
        return [
            all_state_loglikes(*pair) for pair in zip(models, self.stream_features, strict=True)
        ]


@dataclass(frozen=True)
class Judgement:
    """One utterance and prompt, for each claim. Scores are natural-log likelihood ratios."""

    score: np.ndarray  # (claims,)
    speaker_score: np.ndarray  # (claims,)
    text_score: np.ndarray  # (claims,)
    phone_terms: np.ndarray  # (claims, phones), which add up to the speaker score
    words: Sequence[WordCheck]  # (claims,)
    fit: Fit
    has_speech: bool


@dataclass(frozen=True)
class Fusion:
    aligner: Mixtures
    streams: Sequence[Scorer]
    lexicon: Lexicon

    @property
    def shift_s(self) -> float:
        return frame_shift_s(self.streams[0].settings["features"])

    def loglikes(self, heard: Heard) -> np.ndarray:
        """The aligner's, (frames, states)."""
        return all_state_loglikes(self.aligner, heard.aligner_features)

    def fit(self, heard: Heard, loglikes: np.ndarray) -> Fit:
        return measure_fit(loglikes, heard.alignment, self.shift_s)

    def words(
        self,
        heard: Heard,
        loglikes: np.ndarray,
        tolerance: Tolerance,
        models: Sequence[Mixtures] = (),
        vocabulary: Sequence[str] = (),
    ) -> WordCheck:
        """With a speaker's `models` and enrolled words, or with the aligner's `loglikes` alone."""
        adapted = heard.adapted_loglikes(models) if models else []
        rivals = rival_words(heard.places, vocabulary, self.lexicon)
        return check_words(loglikes, adapted, heard.places, rivals, tolerance)

    def batches(
        self,
        heard: Sequence[Heard],
        claims: Sequence[Sequence[str]],
        speakers: Sequence[Mapping[str, Mixtures]],
    ) -> Iterator[Batch]:
        """One for each stream; `speakers` holds each stream's models."""
        for k, (scorer, models) in enumerate(zip(self.streams, speakers, strict=True)):
            pairs = zip(heard, claims, strict=True)
            attempts = [Attempt(h.stream_features[k], h.alignment, names) for h, names in pairs]
            yield Batch(scorer, attempts, models)

    def judge(
        self,
        calibration: Calibration,
        heard: Sequence[Heard],
        claims: Sequence[Sequence[str]],
        speakers: Sequence[Mapping[str, Mixtures]],
        vocabularies: Mapping[str, Sequence[str]],
    ) -> Iterator[Judgement]:
        batches = self.batches(heard, claims, speakers)
        terms = [normalize(batch, batch.scorer.settings["normalization"]) for batch in batches]
        plausible = calibration.threshold(PLAUSIBLE_PERCENT)
        for one, names, *stream_terms in zip(heard, claims, *terms, strict=True):
            frames = one.alignment.phone_frames
            voice = np.mean([by_phone(t, len(frames)) for t in stream_terms], axis=0)
            loglikes = self.loglikes(one)
            fit = self.fit(one, loglikes)
            offset, at_one = calibration.speaker(np.array([[0], [1]]), fit.speech_s)
            phone_terms = (at_one - offset) * voice + offset * frames / frames.sum()
            speaker = phone_terms.sum(1)

            words, unadapted, tolerance = [], None, calibration.tolerance
            for name, ratio in zip(names, speaker, strict=True):
                if ratio >= plausible:
                    models = [stream[name] for stream in speakers]
                    words.append(self.words(one, loglikes, tolerance, models, vocabularies[name]))
                else:
                    unadapted = unadapted or self.words(one, loglikes, tolerance)
                    words.append(unadapted)
            text = np.array([check.score for check in words])
            has_speech = fit.is_speech(calibration.lowest_fit)
            score = combine(speaker, text if has_speech else -np.inf)
            yield Judgement(score, speaker, text, phone_terms, words, fit, has_speech)
