"""One voiceprint, one voice: finding recordings that are somebody else's."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from tdsv.scoring.fusion import Voice
from tdsv.scoring.stream import Heard, Question
from tdsv.scoring.weighing import Weighed, weigh
from tdsv.streams.pitch import PitchStream
from tdsv.verifier.bundle import Bundle

# Limits are the thresholds for these false-accept rates. Those are of single attempts by the
# hardest impostors, so far fewer pass with several recordings.
ADDED_PERCENT, EACH_ADDED_PERCENT = 10, 60
TWO_VOICES_RATIO = 0.0  # a log-likelihood ratio: the evidence must be against one voice
DOUBT = 5.0  # added to the score of a side with 1 s of speech, and less for more
GAP = 1.0  # how much less alike two voices are than the recordings of each
MAX_COMPARED = 8


def weighed(
    bundle: Bundle,
    voices: Sequence[Voice],
    utterances: Sequence[Heard],
    excluded: frozenset[str] = frozenset(),
) -> Iterator[Weighed]:
    """Each utterance against all the voices, as `verify` would, but without the words."""
    named = {str(k): voice for k, voice in enumerate(voices)}
    questions = [Question(heard, list(named), excluded) for heard in utterances]
    answers, lengths_s = bundle.fusion.voice_terms(questions, named), _seconds(bundle, utterances)
    for heard, terms, speech_s in zip(utterances, answers, lengths_s, strict=True):
        yield weigh(bundle.calibration, terms, [each.quality for each in voices], heard, speech_s)


def strangers(bundle: Bundle, voice: Voice, added: Sequence[Heard]) -> list[int]:
    """All of them, unless together they match the voice; and any one that clearly does not."""
    scores = np.array([each.phone_terms.sum() for each in weighed(bundle, [voice], added)])
    threshold = bundle.calibration.threshold
    if np.average(scores, weights=_seconds(bundle, added)) < threshold(ADDED_PERCENT):
        return list(range(len(added)))
    return np.flatnonzero(scores < threshold(EACH_ADDED_PERCENT)).tolist()


def second_voice(bundle: Bundle, utterances: Sequence[Heard]) -> list[int]:
    """Those that are not by the main speaker. Many are compared in interleaved sets."""
    sets = -(-len(utterances) // MAX_COMPARED)
    return sorted(
        first + sets * k for first in range(sets) for k in _apart(bundle, utterances[first::sets])
    )


def _apart(bundle: Bundle, utterances: Sequence[Heard]) -> list[int]:
    """The shorter side of the least alike split in two, if its sides are different voices."""
    if len(utterances) < 2:
        return []
    voices = [bundle.fusion.enroll([heard]) for heard in utterances]
    # Unfamiliar audio says nothing of how many speak, and one lively speaker has many pitches.
    counts = [not isinstance(stream, PitchStream) for stream in bundle.fusion.streams]
    rows = weighed(bundle, voices, utterances)
    scores = np.array([row.streams @ counts + row.conditions for row in rows])
    seconds = _seconds(bundle, utterances)
    splits = np.array(list(product([False, True], repeat=len(utterances))))[1:-1]
    splits = splits[splits @ seconds <= ~splits @ seconds]
    pairs = np.outer(seconds, seconds) * (1 - np.eye(len(seconds)))
    is_across = splits[:, :, None] != splits[:, None, :]

    def mean(chosen: np.ndarray) -> np.ndarray:
        return (chosen * pairs * scores).sum((1, 2)) / (chosen * pairs).sum((1, 2))

    across = mean(is_across) + DOUBT / np.sqrt(splits @ seconds)
    limit = np.full(len(splits), TWO_VOICES_RATIO)
    if len(utterances) > 2:  # a poor channel lowers the scores within the sides too
        limit = np.minimum(limit, mean(~is_across) - GAP)
    margins = across - limit
    return np.flatnonzero(splits[margins.argmin()]).tolist() if margins.min() < 0 else []


def _seconds(bundle: Bundle, utterances: Sequence[Heard]) -> np.ndarray:
    return np.array([bundle.fusion.aligner.speech_s(heard) for heard in utterances])
