"""The speech that a speaker-independent model is trained on."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from tdsv.data.prepared import Case, read_cases, read_recordings
from tdsv.errors import InputError
from tdsv.kaldi.archives import Alignments, Archive
from tdsv.kaldi.training import AlignedFrames


def usable_cases(
    cases: Path, audio: Path, features: Archive, without: Collection[str]
) -> list[Case]:
    """Those that are audible, and not by a speaker whom the model is to do without."""
    recordings = read_recordings(audio)
    usable = [
        case
        for case in read_cases(cases)
        if case.utterance in features and recordings[case.utterance].speaker not in without
    ]
    if not usable:
        raise InputError("Every training utterance is silent.")
    return usable


def aligned_frames(
    cases: Sequence[Case], features: Archive, alignments: Alignments
) -> AlignedFrames:
    keys = [case.key for case in cases if case.key in alignments]
    transition_ids = [alignments[key].transition_ids for key in keys]
    return np.concatenate([features[key] for key in keys]), np.concatenate(transition_ids)
