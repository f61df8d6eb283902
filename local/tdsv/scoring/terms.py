"""The parts of the voice's score, under the names that decisions and score tables give them."""

from collections.abc import Sequence

import numpy as np

from tdsv.scoring.stream import Stream
from tdsv.scoring.weighing import Weighed


def named_terms(voice: Weighed, streams: Sequence[Stream]) -> dict[str, np.ndarray]:
    """Each is (claims,). A stream is named by its kind, with a number if that is there twice."""
    kinds = [stream.settings.kind for stream in streams]
    names = [f"{kind}{k}" if kinds.count(kind) > 1 else kind for k, kind in enumerate(kinds, 1)]
    by_stream = dict(zip(names, voice.streams.T, strict=True))
    return by_stream | {"conditions": voice.conditions, "unfamiliar": voice.unfamiliar}
