"""The calibrated system: several streams judge the voice, and the aligner judges the words.

Experiments and `tdsv verify` both score through `Fusion.judge`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.features import frame_shift_s
from tdsv.scoring.calibration import Calibration, combine
from tdsv.scoring.normalizations import normalize
from tdsv.scoring.scorer import Attempt, Batch, Scorer
from tdsv.scoring.tnorm import by_phone
from tdsv.scoring.words import Words, hear_words
from tdsv.speaker.mixtures import Mixtures


@dataclass(frozen=True)
class Heard:
    """An aligned utterance."""

    aligner_features: np.ndarray
    stream_features: Sequence[np.ndarray]
    alignment: Alignment


@dataclass(frozen=True)
class Judgement:
    """One utterance and prompt, for each claim. Scores are natural-log likelihood ratios."""

    score: np.ndarray  # (claims,)
    speaker_score: np.ndarray  # (claims,)
    text_score: np.ndarray  # (claims,)
    phone_terms: np.ndarray  # (claims, phones), which add up to the speaker score
    words: Words
    has_speech: bool
    vetoed: np.ndarray  # (claims,) by the words


@dataclass(frozen=True)
class Fusion:
    aligner: Mixtures
    streams: Sequence[Scorer]

    @property
    def shift_s(self) -> float:
        return frame_shift_s(self.streams[0].settings["features"])

    def words(self, features: np.ndarray, alignment: Alignment) -> Words:
        return hear_words(self.aligner, features, alignment, self.shift_s)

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
        allowances: Mapping[str, float],
    ) -> Iterator[Judgement]:
        batches = self.batches(heard, claims, speakers)
        terms = [normalize(batch, batch.scorer.settings["normalization"]) for batch in batches]
        for one, names, *stream_terms in zip(heard, claims, *terms, strict=True):
            frames = one.alignment.phone_frames
            voice = np.mean([by_phone(t, len(frames)) for t in stream_terms], axis=0)
            words = self.words(one.aligner_features, one.alignment)
            offset, at_one = calibration.speaker(np.array([[0], [1]]), words.speech_s)
            phone_terms = (at_one - offset) * voice + offset * frames / frames.sum()
            speaker = phone_terms.sum(1)
            text = words.ratio(calibration) + np.array([allowances[name] for name in names])
            has_speech = words.is_speech(calibration)
            score = combine(speaker, text if has_speech else -np.inf, calibration.veto)
            yield Judgement(
                score, speaker, text, phone_terms, words, has_speech, text < calibration.veto
            )
