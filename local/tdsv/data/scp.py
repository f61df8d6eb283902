"""Kaldi's index of an archive."""

from functools import cache
from pathlib import Path

from tdsv.data.inputs import Inputs


def read_scp(path: Path) -> dict[str, tuple[Path, int]]:
    """Each key's archive and offset. A relative path starts here, or else beside the index."""
    inputs, places = Inputs(), {}
    find = cache(lambda ark: Path(ark) if Path(ark).exists() else path.parent / ark)
    for key, (line, rest) in inputs.table(path).items():
        ark, _, offset = rest.rpartition(":")
        if ark and offset.isdecimal():
            places[key] = find(ark), int(offset)
        else:
            inputs.report(path, line, 'expected "utterance file.ark:offset"')
    inputs.raise_problems()
    return places
