"""The people whom nobody enrols, and on whom a fusion may therefore be fitted."""

import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tdsv.data.prepared import PreparedAudio, cohort_in_training, read_cases, read_recordings
from tdsv.data.transcript import Transcript

MAX_TRAINING_SPEAKERS = 100

Spoken = dict[str, list[tuple[PreparedAudio, Transcript]]]  # by speaker


class Strangers(NamedTuple):
    cohort: Spoken
    training: Spoken  # those who are not in the cohort too


def read_strangers(
    audio: Path, cases: Path, training_audio: Path, training_cases: Path
) -> Strangers:
    cohort, training = read_recordings(audio), read_recordings(training_audio)
    others = _by_speaker(training, training_cases)
    new = others.keys() - cohort_in_training(cohort, training).keys()
    # The checksum spreads the choice over ids, which often sort by gender or region.
    chosen = sorted(new, key=lambda name: (zlib.crc32(name.encode()), name))[:MAX_TRAINING_SPEAKERS]
    return Strangers(_by_speaker(cohort, cases), {name: others[name] for name in sorted(chosen)})


def _by_speaker(recordings: dict[str, PreparedAudio], cases: Path) -> Spoken:
    spoken: Spoken = defaultdict(list)
    for case in read_cases(cases):
        if case.transcript:
            recording = recordings[case.utterance]
            spoken[recording.speaker].append((recording, case.transcript))
    return dict(sorted(spoken.items()))
