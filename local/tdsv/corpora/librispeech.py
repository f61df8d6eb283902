"""LibriSpeech: audiobooks, in which a reader's chapters stand in for sittings."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import soundfile

from tdsv.config.corpus import Librispeech
from tdsv.corpora.an4 import read_cohort
from tdsv.corpora.fetch import download
from tdsv.corpora.protocols import ENROLMENT_UTTERANCES, crossed, wrong_text_trials
from tdsv.corpora.request import Request
from tdsv.data.corpus import Corpus, Models, Protocol, Utterance, Utterances, by_speaker
from tdsv.data.inputs import Inputs, place
from tdsv.data.lexicon import is_in_cmudict
from tdsv.data.source import Audio

URL = "https://www.openslr.org/resources"
# Each part's number at OpenSLR, and the MD5 checksum that is published there.
PARTS = {
    "dev-clean": (12, "42e2234ba48799c1f50f24a7926300a1"),
    "train-clean-5": (31, "5df7d4e78065366204ca6845bb08f490"),
}
PREFIX = "libri-"  # speechocean762's speakers are numbers too
TRAINING_PER_CHAPTER, TESTED_PER_CHAPTER, LONGEST_TESTED_S = 10, 9, 7


def read_training(request: Request) -> Corpus:
    chapters = _read_part(request, "train-clean-5", TRAINING_PER_CHAPTER)
    return Corpus(train={name: u for chapter in chapters for name, u in chapter.items()})


def prepare_librispeech(request: Request[Librispeech]) -> Corpus:
    """A reader's fullest chapter enrols, and the others test. Training and cohort are AN4's."""
    chapters = _read_part(request, "dev-clean", TESTED_PER_CHAPTER, LONGEST_TESTED_S)
    utterances = {name: u for chapter in chapters for name, u in chapter.items()}
    lists, tests = {}, []
    for speaker, names in by_speaker(utterances).items():
        fullest = max((c for c in chapters if not c.keys().isdisjoint(names)), key=len)
        if others := [name for name in names if name not in fullest]:
            lists[speaker] = tuple(fullest)[:ENROLMENT_UTTERANCES]
        tests += others or names  # the reader of a single chapter is only an impostor
    models = Models(lists)
    trials = crossed(models, tests, utterances)
    trials += wrong_text_trials(
        trials, utterances, request.generator("wrong text"), request.options
    )
    an4, _ = read_cohort(request)
    return replace(
        an4, evaluation=an4.evaluation | utterances, protocols={"main": Protocol(models, trials)}
    )


def _read_part(
    request: Request, part: str, count: int, longest_s: float | None = None
) -> list[Utterances]:
    """Of each chapter, the first `count` utterances that are short enough and all in CMUdict."""
    root, inputs, (number, md5) = request.corpora / "LibriSpeech", request.inputs, PARTS[part]
    download(root / part, f"{URL}/{number}/{part}.tar.gz", md5, request.dry_run)
    genders = _read_genders(root / "SPEAKERS.TXT", inputs)
    for folder in root / part, *(root / part).glob("*/"):
        inputs.watch(folder)
    tables = sorted((root / part).glob("*/*/[0-9]*.trans.txt"))
    if not tables:
        inputs.report(root / part, 0, "has no <reader>/<chapter>/<reader>-<chapter>.trans.txt")

    def chapter(table: Path) -> Utterances:
        reader = table.parents[1].name
        usable = (
            (name, line, text)
            for name, (line, text) in sorted(inputs.table(table).items())
            if all(map(is_in_cmudict, text.split()))
            and not _is_longer(table.with_name(f"{name}.flac"), longest_s)
        )
        return {
            PREFIX + name: Utterance(
                Audio(str(table.with_name(f"{name}.flac"))),
                PREFIX + reader,
                text,
                genders.get(reader, ""),
                audio_place=place(table, line),
                text_place=place(table, line),
            )
            for name, line, text in islice(usable, count)
        }

    return list(map(chapter, tables))


def _is_longer(path: Path, limit_s: float | None) -> bool:
    try:
        return limit_s is not None and soundfile.info(path).duration > limit_s
    except soundfile.SoundFileError:
        return False  # the survey of all audio reports it


def _read_genders(path: Path, inputs: Inputs) -> dict[str, str]:
    rows = (text.split("|") for _, text in inputs.lines(path) if not text.startswith(";"))
    return {row[0].strip(): row[1].strip().lower() for row in rows if len(row) > 1}
