"""Trials among people whom nobody enrols, as recorded and through simulated channels.

They are tried in small groups. A group goes through each channel together, since an impostor on
the enrolment's own line and microphone is the hardest to refuse.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from tdsv.config.channels import ChannelKind
from tdsv.data.effects import Channel, random_channel, through
from tdsv.data.transcript import Transcript
from tdsv.scoring.fusion import Fusion, Voice
from tdsv.scoring.stream import Heard, Question
from tdsv.scoring.words import Tolerance
from tdsv.speaker.mixtures import pieces

AMONG_MANY, AMONG_FEW = 6, 10  # in a group: few speakers need larger groups to give enough pairs
COHORT_CHANNELS, TRAINING_CHANNELS = 8, 3  # for each group; the cohort has few groups
UTTERANCES = 16  # no more of a speaker's are used
# Each speaker's share of the work on each channel: at most so many utterances, or so much audio.
ENROLMENT_UTTERANCES, ENROLMENT_S = 6, 18
TEST_UTTERANCES, TEST_S = 4, 10
SHORT_ENROLMENT_SHARE = 0.4  # a second, shorter enrolment shows what length does


class Said(NamedTuple):
    samples: np.ndarray
    transcript: Transcript


class Trials(NamedTuple):
    scores: np.ndarray  # (trials, streams)
    is_target: np.ndarray  # (trials,)
    in_cohort: np.ndarray  # (trials,) whether the speakers are the listed cohort's
    as_recorded: np.ndarray  # (trials,) whether the enrolment went through no channel
    shares_channel: np.ndarray  # (trials,) whether both sides went through the same one
    enrolment_s: np.ndarray  # (trials,) of speech
    attempt_s: np.ndarray  # (trials,)
    enrolment_quality: np.ndarray  # (trials, measures)
    attempt_quality: np.ndarray  # (trials, measures)
    fits: np.ndarray  # (attempts,) see `Fit.best_state`
    word_checks: np.ndarray  # (the cohort's attempts, 2): `WordCheck.open_gain` and `.shortfall`

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def groups_of(size: int, speakers: Sequence[str]) -> list[Sequence[str]]:
    return [speakers[some] for some in pieces(len(speakers), size)]


def channels(group: Sequence[str], kinds: Sequence[ChannelKind], in_cohort: bool) -> list[Channel]:
    numbers = range(COHORT_CHANNELS if in_cohort else TRAINING_CHANNELS)
    return [random_channel(kinds, f"{' '.join(group)} {number}") for number in numbers if kinds]


def group_trials(
    fusion: Fusion,
    group: Mapping[str, Sequence[Said]],
    channels: Sequence[Channel],
    in_cohort: bool,
) -> Iterator[Trials]:
    """Each attempt against each enrolment. Meanwhile, the streams do without the group."""
    fusion = replace(fusion, streams=[stream.fitted_without(group) for stream in fusion.streams])
    voices: dict[str, Voice] = {}
    enrolled, attempts = list[tuple[str, int]](), list[tuple[str, int, Heard]]()
    for number, channel in enumerate([Channel((), 0), *channels]):
        for speaker, said in group.items():
            chosen = _split(said, number, fusion.sample_rate)
            enrolment, tests = (_hear(fusion, some, channel) for some in chosen)
            attempts += [(speaker, number, heard) for heard in tests]
            counts = {len(enrolment), round(SHORT_ENROLMENT_SHARE * len(enrolment))} - {0}
            for count in sorted(counts, reverse=True):
                voices[f"{speaker} {number} {count}"] = fusion.enroll(enrolment[:count])
                enrolled.append((speaker, number))
    if not voices or not attempts:
        return

    claims, models = list(voices), list(voices.values())
    speakers, numbers = map(np.array, zip(*enrolled, strict=True))
    questions = [Question(heard, claims, frozenset(group)) for *_, heard in attempts]
    answers = zip(attempts, fusion.voice_terms(questions, voices), strict=True)
    for (speaker, number, heard), terms in answers:
        fit, is_target, checks = fusion.aligner.fit(heard), speakers == speaker, []
        if in_cohort and not number and is_target.any():
            own = replace(models[is_target.argmax()], vocabulary=())
            checks = [fusion.words(heard, Tolerance(), own)]
        yield Trials(
            scores=terms.sum(2).T,
            is_target=is_target,
            in_cohort=np.full(len(models), in_cohort),
            as_recorded=numbers == 0,
            shares_channel=numbers == number,
            enrolment_s=np.array([voice.quality.speech_s for voice in models]),
            attempt_s=np.full(len(models), fit.speech_s),
            enrolment_quality=np.array([voice.quality.mean for voice in models]),
            attempt_quality=np.tile(heard.quality, (len(models), 1)),
            fits=np.array([fit.best_state]),
            word_checks=np.reshape([(c.open_gain, c.shortfall) for c in checks], (-1, 2)),
        )


def _split(said: Sequence[Said], turn: int, rate: int) -> tuple[Sequence[Said], Sequence[Said]]:
    """Enrolment and attempts. No attempt enrols on any channel, and each turn starts at others."""

    def up_to(limit_s: float, some: Sequence[Said]) -> Sequence[Said]:
        starts = accumulate((len(each.samples) for each in some), initial=0)
        return [each for each, start in zip(some, starts, strict=False) if start < limit_s * rate]

    spare = list(said[1::2])
    first = turn * TEST_UTTERANCES % max(1, len(spare))
    attempts = (spare[first:] + spare[:first])[:TEST_UTTERANCES]
    return up_to(ENROLMENT_S, said[0::2][:ENROLMENT_UTTERANCES]), up_to(TEST_S, attempts)


def _hear(fusion: Fusion, said: Sequence[Said], channel: Channel) -> list[Heard]:
    """Those that are audible and align."""
    sounds = (fusion.listen(through(each.samples, fusion.sample_rate, channel)) for each in said)
    pairs = zip(sounds, said, strict=True)
    heard = (fusion.aligner.hear(sound, each.transcript) for sound, each in pairs if sound)
    return [each for each in heard if each]
