"""Kaldi data directories, read and written."""

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

from tdsv.data.corpus import Utterance, Utterances, by_speaker
from tdsv.data.inputs import Inputs, place
from tdsv.data.source import Audio, locate

GENDERS = {"m": "m", "male": "m", "f": "f", "female": "f"}

Located = dict[str, tuple[Audio, str]]  # each id's audio, and the line that gave it


def read_datadir(folder: Path, inputs: Inputs, may_be_blind: bool = False) -> Utterances:
    """With `may_be_blind`, the caller says which utterances need a speaker."""
    if not inputs.watch(folder / "wav.scp"):
        found = "has no wav.scp" if folder.is_dir() else "is not a folder"
        inputs.report(folder, 0, f"{found}: a data directory holds wav.scp, utt2spk and text")
        return {}
    audio, listing = _read_recordings(folder, inputs), "wav.scp"
    if inputs.watch(folder / "segments"):
        audio, listing = _read_segments(folder / "segments", audio, inputs), "segments"
    speakers = _read_pairs(folder / "utt2spk", "utterance speaker", inputs)
    sessions = _read_pairs(folder / "utt2session", "utterance session", inputs, optional=True)
    texts = inputs.table(folder / "text", optional=True)
    genders = read_genders(folder / "spk2gender", inputs, optional=True)

    if not audio:
        inputs.report(folder / listing, 0, "lists no utterances")
        return {}
    for table, rows in (("utt2spk", speakers), ("text", texts), ("utt2session", sessions)):
        for name, (line, _) in rows.items():
            if name not in audio:
                problem = f"{name} is not in {listing}: add it there, or remove this line"
                inputs.report(folder / table, line, problem)

    utterances = {}
    for name, (source, audio_place) in sorted(audio.items()):
        speaker = speakers.get(name, (0, ""))[1]
        line, text = texts.get(name, (0, ""))
        utterances[name] = Utterance(
            source,
            speaker,
            " ".join(text.split()),
            genders.get(speaker, ""),
            sessions.get(name, (0, ""))[1],
            audio_place=audio_place,
            text_place=place(folder / "text", line),
        )
    if not may_be_blind:
        require_speakers(utterances, folder, inputs)
    return utterances


def require_speakers(utterances: Utterances, folder: Path, inputs: Inputs) -> None:
    for name, u in utterances.items():
        if not u.speaker and inputs.watch(folder / "utt2spk"):
            inputs.report(folder / "utt2spk", 0, f"{name} ({u.audio_place}) has no speaker: add it")


def read_genders(path: Path, inputs: Inputs, optional: bool = False) -> dict[str, str]:
    genders = {}
    for speaker, (line, gender) in inputs.table(path, optional).items():
        if gender.lower() in GENDERS:
            genders[speaker] = GENDERS[gender.lower()]
        else:
            problem = f'expected "speaker m" or "speaker f"; leave {speaker} out if neither fits'
            inputs.report(path, line, problem)
    return genders


def _read_pairs(
    path: Path, form: str, inputs: Inputs, optional: bool = False
) -> dict[str, tuple[int, str]]:
    rows = inputs.table(path, optional)
    for line, value in rows.values():
        if len(value.split()) != 1:
            inputs.report(path, line, f'expected two fields with a space between, "{form}"')
    return {name: (line, inputs.respell(value)) for name, (line, value) in rows.items()}


def _read_recordings(folder: Path, inputs: Inputs) -> Located:
    path, bases = folder / "wav.scp", (os.getcwd(), folder.absolute(), folder.resolve().parent)
    recordings = {}
    for name, (line, source) in inputs.table(path).items():
        if not source:
            inputs.report(path, line, f'{name} has no file: expected "id path"')
        elif not source.endswith("|"):
            if len(source) > 2 and source[0] == source[-1] and source[0] in "'\"":
                source = source[1:-1].rstrip("|")
            candidates = [os.path.join(base, source) for base in bases]
            found = (c for c in candidates if inputs.watch(locate(c).path))
            source = next(found, candidates[0])
        recordings[name] = Audio(source), place(path, line)
    return recordings


def _read_segments(path: Path, recordings: Located, inputs: Inputs) -> Located:
    segments = {}
    for name, (line, rest) in inputs.table(path).items():
        audio = Audio("")  # stands in after a problem, so that the id raises no further ones
        try:
            recording, start, end, *channel = rest.split()
            recording, start_s, end_s = inputs.respell(recording), float(start), float(end)
        except ValueError:
            problem = 'expected "utterance recording start end [channel]", in seconds such as 1.25'
            inputs.report(path, line, problem)
        else:
            if recording not in recordings:
                inputs.report(path, line, f"the recording {recording} is not in wav.scp")
            elif not (0 <= start_s < math.inf and (start_s < end_s < math.inf or end_s == -1)):
                inputs.report(path, line, f"{start} to {end} s is no span: need 0 <= start < end")
            elif channel and not re.fullmatch("[0-9]{1,3}", " ".join(channel)):
                problem = f'"{" ".join(channel)}" is no channel: 0 is the first, and 1 the second'
                inputs.report(path, line, problem)
            else:
                source = recordings[recording][0].source
                side = int(channel[0]) if channel else None
                audio = Audio(source, start_s, None if end_s == -1 else end_s, side)
        segments[name] = audio, place(path, line)
    return segments


def _format_segment(recording: str, audio: Audio) -> str:
    channel = "" if audio.channel is None else f" {audio.channel}"
    return f"{recording} {audio.start_s} {audio.end_s or -1}{channel}"


def format_table(rows: Mapping[str, str]) -> str:
    return "".join(f"{key} {rows[key]}\n" for key in sorted(rows) if rows[key])


def format_datadir(utterances: Utterances) -> dict[str, str]:
    """The files of a data directory, by name."""
    items = utterances.items()
    required = {
        "wav.scp": {name: u.audio.source for name, u in items},
        "text": {name: u.text for name, u in items},
        "utt2spk": {name: u.speaker for name, u in items},
        "spk2utt": {
            speaker: " ".join(names) for speaker, names in by_speaker(utterances).items() if speaker
        },
    }
    optional = {
        "spk2gender": {u.speaker: u.gender for _, u in items},
        "utt2session": {name: u.session for name, u in items},
    }
    if any(u.audio.is_segment for _, u in items):
        optional["segments"] = {name: _format_segment(name, u.audio) for name, u in items}
    tables = required | {name: rows for name, rows in optional.items() if any(rows.values())}
    return {name: format_table(rows) for name, rows in tables.items()}
