"""The kinds of stream. Each is imported only when a system has one."""

from pkgutil import resolve_name

from tdsv.scoring.stream import Stream

KINDS = {
    "mixtures": "tdsv.streams.mixtures:MixtureStream",
    "embedding": "tdsv.streams.embedding:EmbeddingStream",
    "pitch": "tdsv.streams.pitch:PitchStream",
}


def stream_class(kind: str) -> type[Stream]:
    return resolve_name(KINDS[kind])
