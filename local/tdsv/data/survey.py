"""Decoding all audio once before any training, and remembering the result per unchanged file."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tdsv.data.audio import load
from tdsv.data.corpus import Utterance
from tdsv.data.inputs import Inputs
from tdsv.data.source import Audio, locate
from tdsv.errors import InputError
from tdsv.files import write_if_changed

READER_VERSION = 2  # raise it when some file comes to decode to other samples


class Content(NamedTuple):
    duration_s: float
    digest: str  # of the decoded samples, so the same for a copy in another lossless format
    silent: bool


def survey(
    utterances: Iterable[Utterance],
    sample_rate: int,
    allow_commands: bool,
    memory: Path,
    inputs: Inputs,
) -> tuple[dict[Audio, Content], dict[Audio, str]]:
    """What each utterance holds, and for those that cannot be read the cause."""
    places = {u.audio: u.audio_place for u in utterances if u.audio.source}
    commands = [audio for audio in places if audio.is_command]
    if commands and not allow_commands:
        inputs.problems.append(
            f"{places[commands[0]]}: the audio of this utterance comes from a shell command "
            f"({len(commands)} in all): if you trust them, set `allow_wav_commands: true`"
        )
        places = {audio: place for audio, place in places.items() if not audio.is_command}

    keys = {audio: _key(audio, sample_rate, inputs) for audio in places}
    known = _recall(memory)
    contents = {audio: known[key] for audio, key in keys.items() if key in known}
    by_source: dict[str, list[Audio]] = {}
    for audio in places:
        if audio not in contents:
            by_source.setdefault(audio.source, []).append(audio)

    def measure(group: list[Audio]) -> list[tuple[Audio, Content | InputError]]:
        return [(audio, _measure(audio, sample_rate)) for audio in group]

    unreadable = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for results in pool.map(measure, by_source.values()):
            for audio, result in results:
                if isinstance(result, Content):
                    contents[audio] = result
                else:
                    unreadable[audio] = str(result)
    remembered = {keys[audio]: content for audio, content in contents.items()}
    write_if_changed(memory, json.dumps(remembered, sort_keys=True))
    return contents, unreadable


def _measure(audio: Audio, sample_rate: int) -> Content | InputError:
    try:
        samples = load(audio, sample_rate)
    except InputError as error:
        return error
    digest = hashlib.sha256(samples.tobytes()).hexdigest()[:32]
    # Dither and the offset of A-law leave a step or two of 8-bit companding in "silence".
    silent = bool(samples.max() - samples.min() < 2**-10)
    return Content(len(samples) / sample_rate, digest, silent)


def _key(audio: Audio, sample_rate: int, inputs: Inputs) -> str:
    files = [locate(audio.source).path]
    if audio.is_command:
        # What a command reads cannot be known; the files that it names are the best guess.
        with suppress(ValueError):
            files = [word for word in shlex.split(audio.source[:-1]) if os.path.isfile(word)]
    return repr((READER_VERSION, audio, sample_rate, *map(inputs.watch, files)))


def _recall(memory: Path) -> dict[str, Content]:
    try:
        return {key: Content(*row) for key, row in json.loads(memory.read_bytes()).items()}
    except (FileNotFoundError, ValueError):
        return {}
