"""Simulated conditions: a kind of channel, and the side of a trial that goes through it."""

from typing import Annotated, NamedTuple, cast

from pydantic import AfterValidator

from tdsv.config.channels import CHANNEL_KINDS, ChannelKind
from tdsv.config.spec import refuse, unknown

SIDES = "enroll", "test", "both"
CONDITIONS = [f"{kind}-{side}" for kind in CHANNEL_KINDS for side in SIDES]


def _known(name: str) -> str:
    refuse({unknown("condition", name, CONDITIONS): name not in CONDITIONS})
    return name


ConditionName = Annotated[str, AfterValidator(_known)]


class Conditions(NamedTuple):
    """What an experiment asks for."""

    names: tuple[str, ...]
    protocol: str  # the one that they vary
    utterances: int | None  # the most to test of each speaker
    seed: int


def kind_and_side(condition: str) -> tuple[ChannelKind, str]:
    kind, side = condition.split("-")
    return cast(ChannelKind, kind), side
