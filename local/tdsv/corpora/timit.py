"""TIMIT's training part, with its phone labels mapped to CMUdict's 39 phones."""

import re
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from tdsv.config.corpus import Timit
from tdsv.corpora.request import Request
from tdsv.data.corpus import Corpus, Utterance
from tdsv.data.inputs import Inputs
from tdsv.data.lexicon import CMU_PHONES
from tdsv.data.source import Audio
from tdsv.data.transcript import SILENCE, Transcript, Word

LABEL_RATE = 16000
MAX_DEPTH = 3  # of TRAIN below the given folder, as in data/TIMIT/TRAIN
REGION = re.compile(r"dr[^-_]*")
NLTK_PREFIX = re.compile(r"^dr[1-8][-_]")  # NLTK joins region and speaker, as in dr1-fvmh0
# For each closure, the releases that complete it; the first is its phone when none follows.
RELEASES = {
    **{"bcl": ("b",), "dcl": ("d", "jh"), "gcl": ("g",)},
    **{"pcl": ("p",), "tcl": ("t", "ch"), "kcl": ("k",)},
}
PHONES_OF = {
    **{phone.lower(): phone for phone in CMU_PHONES[1:]},
    **{closure: releases[0].upper() for closure, releases in RELEASES.items()},
    **{"ax": "AH", "ax-h": "AH", "ix": "IH", "axr": "ER", "ux": "UW"},
    **{"hv": "HH", "nx": "N", "dx": "D", "h#": "SIL", "pau": "SIL"},
    **{"el": "AH L", "em": "AH M", "en": "AH N", "eng": "IH NG"},  # as CMUdict spells them
    **{"q": "", "epi": ""},  # a glottal stop or a brief gap joins the next phone
}


class MarkedPhone(NamedTuple):
    phone: int  # an index into CMU_PHONES
    start_s: float
    end_s: float


def prepare_timit(request: Request[Timit]) -> Corpus:
    inputs, root = request.inputs, Path(request.options.path).expanduser().absolute()
    utterances = {}
    for folder in _speaker_folders(root, inputs):
        speaker = _speaker(folder)
        files = {path.name.lower(): path for path in inputs.children(folder)}
        for sentence in sorted({name.partition(".")[0] for name in files}):
            if sentence.startswith(("si", "sx")):  # everyone reads SA1 and SA2, which would bias
                utterances[f"{speaker}-{sentence}"] = _utterance(folder, sentence, files, inputs)
    if not utterances:
        layouts = "TRAIN/DR1/<speaker>/<sentence>.WAV, or NLTK's dr1-<speaker>/<sentence>.wav"
        inputs.report(root, 0, f"TIMIT is not here: expected {layouts}")
    return Corpus(train=utterances)


def read_phones(path: Path, inputs: Inputs) -> list[MarkedPhone]:
    """The segments of a .PHN file, in the lexicon's phones."""
    segments: list[MarkedPhone] = []
    previous, pending_s = "", None
    for line, row in inputs.lines(path):
        try:
            first, last, label = row.lower().split()
            start_s, end_s = int(first) / LABEL_RATE, int(last) / LABEL_RATE
            phones = PHONES_OF[label].split()
        except (ValueError, KeyError, OverflowError):
            inputs.report(path, line, 'expected "start end label", with one of TIMIT\'s 61 labels')
            continue
        if label in RELEASES.get(previous, ()):
            start_s = segments.pop().start_s
        elif pending_s is not None:
            start_s = pending_s
        previous, pending_s = label, None if phones else start_s
        for position, phone in enumerate(phones):
            step_s = (end_s - start_s) / len(phones)
            begin_s = start_s + position * step_s
            segments.append(MarkedPhone(CMU_PHONES.index(phone), begin_s, begin_s + step_s))
    return segments


def _transcript(segments: list[MarkedPhone]) -> Transcript:
    """One pseudo-word for each stretch between pauses, the only places where silence may fall."""
    runs = groupby((segment.phone for segment in segments), key=lambda phone: phone == SILENCE)
    stretches = [tuple(run) for is_pause, run in runs if not is_pause]
    return tuple(((Word("-".join(CMU_PHONES[p] for p in run), (run,)),),) for run in stretches)


def _utterance(folder: Path, sentence: str, files: dict[str, Path], inputs: Inputs) -> Utterance:
    def file(*suffixes: str) -> Path:
        present = (files[sentence + s] for s in suffixes if sentence + s in files)
        return next(present, folder / (sentence + suffixes[0]))

    labels, speaker = file(".phn"), _speaker(folder)
    rows = inputs.lines(file(".txt")) if f"{sentence}.txt" in files else []
    return Utterance(
        Audio(str(file(".wav", ".wav.wav", ".sph", ".flac"))),
        speaker,
        " ".join(word for _, row in rows for word in row.split()[2:]),
        gender=speaker[0] if speaker[0] in "fm" else "",
        phones=_transcript(read_phones(labels, inputs)),
        text_place=str(labels),
    )


def _speaker(folder: Path) -> str:
    return NLTK_PREFIX.sub("", folder.name.lower())


def _speaker_folders(root: Path, inputs: Inputs) -> list[Path]:
    """Those of the nearest TRAIN, or else NLTK's, whose sample is all from TRAIN."""
    level, flat = [root], list[Path]()
    for _ in range(MAX_DEPTH + 1):
        for folder in level:
            if folder.name.lower() == "train" and folder.is_dir():
                regions = [p for p in inputs.children(folder) if REGION.fullmatch(p.name.lower())]
                if speakers := [child for region in regions for child in inputs.children(region)]:
                    return speakers
        level = [child for folder in level for child in inputs.children(folder) if child.is_dir()]
        flat = flat or [
            folder
            for folder in level
            if NLTK_PREFIX.match(folder.name.lower()) and folder.parent.name.lower() != "test"
        ]
    return flat
