from pathlib import Path

from tdsv.config.adaptation import Method
from tdsv.stages.enrolments import Speech, listed_enrolments, write_adapted
from tdsv.stages.shards import share


def adapt(
    *,
    models: Path,
    audio: Path,
    features: list[Path],
    alignments: list[Path],
    base: Path,
    speakers: Path,
    method: Method,
    shard: str,
) -> None:
    listed = listed_enrolments(models, audio, Speech(features, alignments), method.utterances)
    write_adapted(speakers, dict(share(list(listed.items()), shard)), base, method)
