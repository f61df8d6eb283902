"""A protocol again, with one side or both heard through simulated channels."""

import zlib
from dataclasses import replace
from random import Random
from typing import NamedTuple

from tdsv.config.conditions import Conditions, kind_and_side
from tdsv.data.checks import model_speakers
from tdsv.data.corpus import Models, Protocol, Utterance, Utterances, by_speaker
from tdsv.errors import InputError

GROUP_SPEAKERS = 16


class Simulated(NamedTuple):
    protocol: Protocol  # with the trials that are kept
    tests: Utterances
    models: Models | None  # None: enrolled as recorded
    enrolments: Utterances


def simulate(condition: str, protocol: Protocol, pool: Utterances, asked: Conditions) -> Simulated:
    """Each draw follows the seed and what it is for, so conditions do not affect each other."""
    kind, side = kind_and_side(condition)
    speaker_of = model_speakers(protocol.models, pool)
    tested = {name: pool[name] for name in protocol.tested()}
    group = _groups({*speaker_of.values(), *(u.speaker for u in tested.values())}, asked.seed)

    def through(utterance: Utterance, owner: str) -> Utterance:
        drawn_for = group[utterance.speaker] if side == "both" else owner
        seed = zlib.crc32(f"{asked.seed} {condition} {drawn_for}".encode())
        return replace(utterance, audio=replace(utterance.audio, effect=kind, effect_seed=seed))

    sample, within_groups = _sample(tested, asked), side == "both" or asked.utterances
    if within_groups and "" in group:
        raise InputError(f"The condition {condition} needs each test utterance's speaker.")
    trials = [
        trial
        for trial in protocol.trials
        if trial.utterance in sample
        and (
            not within_groups
            or group[speaker_of[trial.model]] == group[tested[trial.utterance].speaker]
        )
    ]
    kept = replace(protocol, trials=trials)
    tests = {n: pool[n] if side == "enroll" else through(pool[n], n) for n in kept.tested()}
    if side == "test":
        return Simulated(kept, tests, None, {})
    lists, enrolments = {}, Utterances()
    for model in sorted({trial.model for trial in trials}):
        # An utterance may enrol several models, each through a channel of its own.
        suffix = f"@{model}" if side == "enroll" else ""
        own = {n + suffix: through(pool[n], model) for n in protocol.models.utterances[model]}
        lists[model] = tuple(own)
        enrolments |= own
    return Simulated(kept, tests, Models(lists), enrolments)


def _groups(speakers: set[str], seed: int) -> dict[str, int]:
    order = Random(f"{seed} groups").sample(sorted(speakers), len(speakers))
    count = max(1, round(len(order) / GROUP_SPEAKERS))
    return {speaker: place % count for place, speaker in enumerate(order)}


def _sample(tested: Utterances, asked: Conditions) -> set[str]:
    rng, sample = Random(f"{asked.seed} sample"), set()
    for names in by_speaker(tested).values():
        sample.update(rng.sample(names, len(names))[: asked.utterances])
    return sample
