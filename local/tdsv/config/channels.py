"""The kinds of channel that `data.effects` simulates."""

from typing import Literal, get_args

ChannelKind = Literal["equalizer", "telephone", "codec", "noise", "room", "distortion"]
CHANNEL_KINDS: tuple[ChannelKind, ...] = get_args(ChannelKind)
