"""What `verify` answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.scoring.calibration import FLOOR
from tdsv.scoring.fusion import Fusion, Judgement
from tdsv.scoring.paths import Phones
from tdsv.scoring.slips import Kind
from tdsv.scoring.stream import Heard
from tdsv.scoring.terms import named_terms
from tdsv.scoring.words import LikeliestSlip

Reason = Literal["match", "voice", "words", "too little speech", "audio"]


@dataclass(frozen=True)
class Segment:
    """A word or phone of the prompt, where it was found."""

    label: str
    start_s: float
    end_s: float
    contribution: float  # its part of the speaker score
    fit: float  # the mean log posterior of its states: near 0 when it is clearly said


@dataclass(frozen=True)
class Term:
    """A stream's part of the speaker score, or what the channels and lengths make of it."""

    label: str
    contribution: float


@dataclass(frozen=True)
class Slip:
    """Where the recording departs most from the prompt."""

    kind: Kind
    position: int  # in the decision's `words`; an added word comes before that one, or last
    expected: str  # empty for an added word
    heard: str  # words, or phones between slashes; empty for a dropped word
    start_s: float
    end_s: float

    def __str__(self) -> str:
        if self.kind == "added":
            where = f"after word {self.position}" if self.position else "before the first word"
            return f"heard {self.heard} {where}"
        return (
            f"expected {self.expected} at word {self.position + 1}, heard {self.heard or 'nothing'}"
        )


@dataclass(frozen=True)
class Decision:
    """Scores are natural-log likelihood ratios. It is true only when the claim is accepted."""

    accepted: bool
    reason: Reason
    threshold: float
    score: float = FLOOR
    speaker_score: float = FLOOR
    text_score: float = FLOOR
    speech_s: float = 0.0
    words: tuple[Segment, ...] = field(default=(), repr=False)
    phones: tuple[Segment, ...] = field(default=(), repr=False)
    slip: Slip | None = None  # when the reason is "words"
    problem: str | None = None  # when the reason is "audio"
    terms: tuple[Term, ...] = field(default=(), repr=False)
    name: str = ""  # who was claimed
    bundle: str = ""  # the id of the one that decided

    def __bool__(self) -> bool:
        return self.accepted


def _written(phones: Phones, phone_set: Sequence[str]) -> str:
    return f"/{' '.join(phone_set[phone] for phone in phones)}/" if phones else ""


def _slip(found: LikeliestSlip, phone_set: Sequence[str], frame_times_s: np.ndarray) -> Slip:
    start_s, end_s = frame_times_s[[found.start, found.end]].round(3).tolist()
    heard = " ".join(found.words) or _written(found.phones, phone_set)
    return Slip(found.kind, found.position, " ".join(found.expected), heard, start_s, end_s)


def unaligned(
    threshold: float, expected: str, heard: Phones, phone_set: Sequence[str], duration_s: float
) -> Decision:
    """The prompt fits nowhere, so all of it counts as replaced."""
    slip = Slip("replaced", 0, expected, _written(heard, phone_set), 0.0, round(duration_s, 3))
    return Decision(False, "words", threshold, slip=slip)


def decide(
    judged: Judgement,
    threshold: float,
    heard: Heard,
    fusion: Fusion,
    frame_times_s: np.ndarray,
    problem: str | None,
) -> Decision:
    """`problem` is what is most unusual about the audio, whether that matters or not."""
    score, speaker_score = round(judged.score.item(), 6), round(judged.speaker_score.item(), 6)
    (words,), voice, phone_set = judged.words, judged.voice, fusion.aligner.phones
    undiscounted = speaker_score - voice.unfamiliar.item()
    words_fail = words.is_other_text or (words.score < 0 and score < speaker_score)
    reason: Reason = "match" if score >= threshold else "voice"
    if not judged.has_speech:
        reason = "too little speech"
    elif score < threshold and (voice.is_in_doubt or speaker_score < threshold <= undiscounted):
        reason = "audio"
    elif score < threshold and (words_fail or speaker_score >= threshold):
        reason = "words"

    alignment = heard.alignment
    starts = alignment.segment_starts[alignment.segment_states >= STATES_PER_PHONE]
    starts = starts[::STATES_PER_PHONE]
    ends = starts + alignment.phone_frames

    times_s = frame_times_s[[starts, ends]].round(3).tolist()
    contributions, fits = voice.phone_terms[0].tolist(), judged.fit.phones.tolist()

    def segment(label: str, first: int, last: int) -> Segment:
        start_s, end_s, own = times_s[0][first], times_s[1][last - 1], slice(first, last)
        fit = sum(fits[own]) / (last - first)
        return Segment(label, start_s, end_s, sum(contributions[own]), fit)

    terms = named_terms(voice, fusion.streams)
    edges = np.append(0, alignment.word_lengths.cumsum())
    return Decision(
        accepted=reason == "match",
        reason=reason,
        threshold=threshold,
        score=score,
        speaker_score=speaker_score,
        text_score=round(judged.text_score.item(), 6),
        speech_s=round(judged.fit.speech_s, 2),
        words=tuple(map(segment, heard.spellings, edges, edges[1:])),
        phones=tuple(
            segment(phone_set[p], i, i + 1) for i, p in enumerate(alignment.speech_phones)
        ),
        slip=_slip(words.slip, phone_set, frame_times_s) if reason == "words" else None,
        problem=problem if reason == "audio" else None,
        terms=tuple(Term(label, values.item()) for label, values in terms.items()),
    )
