"""A prepared set as a fusion hears it: from the audio, as `tdsv verify` does."""

from collections.abc import Iterable
from typing import NamedTuple

from tdsv.data.audio import load
from tdsv.data.prepared import Case, PreparedAudio
from tdsv.kaldi.sound import Sound
from tdsv.scoring.fusion import Fusion
from tdsv.scoring.stream import Heard


class Hearing(NamedTuple):
    heard: dict[str, Heard]  # by case
    silent: set[str]  # utterances


def hear(fusion: Fusion, cases: Iterable[Case], recordings: dict[str, PreparedAudio]) -> Hearing:
    """Cases that are silent or do not align are left out."""
    sounds: dict[str, Sound | None] = {}
    heard = {}
    for case in cases:
        if case.utterance not in sounds:
            samples = load(recordings[case.utterance].audio, fusion.sample_rate)
            sounds[case.utterance] = fusion.listen(samples)
        sound = sounds[case.utterance]
        if sound and case.transcript and (found := fusion.aligner.hear(sound, case.transcript)):
            heard[case.key] = found
    return Hearing(heard, {name for name, sound in sounds.items() if not sound})
