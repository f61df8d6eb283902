"""Where audio is. Stages that only pass this on need not load any decoder."""

import os
import re
from dataclasses import dataclass
from typing import NamedTuple

from tdsv.config.channels import ChannelKind

_SUFFIX = re.compile(r"(.+?):(?:([0-9]{1,18})|([A-Za-z][\w-]*:[0-9]{1,9}(?::[0-9]{1,2})?))", re.S)


@dataclass(frozen=True)
class Audio:
    """Where an utterance is: a file, or a command that ends in `|`, whole or in part."""

    source: str
    start_s: float = 0.0
    end_s: float | None = None
    channel: int | None = None  # from 0; without one, the channels are mixed
    effect: ChannelKind | None = None  # a simulated channel that it is heard through
    effect_seed: int = 0

    @property
    def is_command(self) -> bool:
        return str(self.source).endswith("|")

    @property
    def is_segment(self) -> bool:
        return self.start_s > 0 or self.end_s is not None or self.channel is not None


class Location(NamedTuple):
    path: str
    offset: int | None = None  # of a WAV file within a Kaldi archive
    raw: str | None = None  # for audio without a header: "coding:rate" or "coding:rate:channels"


def locate(source: str) -> Location:
    """Take `wav.ark:3` or `call.raw:mulaw:8000` apart, unless a file has that very name."""
    match = _SUFFIX.fullmatch(source)
    if not match or os.path.exists(source):
        return Location(source)
    return Location(match[1], int(match[2]) if match[2] else None, match[3])
