"""CMU's AN4: digits, numbers and letters from 84 speakers."""

import re
from dataclasses import replace
from pathlib import Path

from tdsv.config.corpus import An4
from tdsv.corpora.fetch import fetch
from tdsv.corpora.protocols import fold_models, two_folds
from tdsv.corpora.request import Request
from tdsv.data.corpus import Corpus, Utterance, Utterances, by_speaker, spoken_by
from tdsv.data.inputs import Inputs, place
from tdsv.data.source import Audio

URL = "https://github.com/cmusphinx/an4"
COMMIT = "b567d132f43304e70a2b2eca6077f22255311812"
COHORT = (
    *("fbbh", "fclc", "ffmm", "fjdn", "fjmd", "fkdo", "flrp", "fmjd", "fplp", "fsrb"),
    *("mblb", "mcrt", "mdxn", "mewl", "mjdr", "mjwl", "mmdg", "mnjl", "msct", "mtcv"),
)
TRANSCRIPTION = re.compile(r"(?:<s>)?(.*?)(?:</s>)?\s*\(((\w+)-([fm]\w+)-\w+)\)")


def read_cohort(request: Request) -> tuple[Corpus, Utterances]:
    """The cohort, which is trained on too, and the other speakers' utterances."""
    root = fetch(request.corpora / "an4", URL, COMMIT, request.dry_run)
    utterances = _read_part(root, "train", request.inputs)
    utterances |= _read_part(root, "test", request.inputs)
    cohort = spoken_by(utterances, COHORT)
    corpus = Corpus(cohort, cohort, fold_models(cohort), lexicons=(root / "etc/an4.dic",))
    return corpus, spoken_by(utterances, by_speaker(utterances).keys() - COHORT)


def prepare_an4(request: Request[An4]) -> Corpus:
    corpus, others = read_cohort(request)
    if not request.options.trials:
        return replace(corpus, train=corpus.train | others)
    main = two_folds(others, request.generator("wrong text"), request.options)
    return replace(corpus, evaluation=corpus.evaluation | others, protocols={"main": main})


def _read_part(root: Path, part: str, inputs: Inputs) -> Utterances:
    listing, texts = root / f"etc/an4_{part}.fileids", root / f"etc/an4_{part}.transcription"
    files = {Path(name).name: (line, name) for line, name in inputs.lines(listing)}
    utterances = {}
    for line, row in inputs.lines(texts):
        match = TRANSCRIPTION.fullmatch(row)
        if not match or match[2] not in files:
            inputs.report(texts, line, f'expected "WORDS (id)", with an id from {listing.name}')
            continue
        text, stem, prefix, speaker = match.groups()
        listed_on, name = files[stem]
        utterances[f"{speaker}-{prefix}"] = Utterance(
            Audio(str(root / "wav" / f"{name}.wav")),
            speaker,
            " ".join(text.split()),
            gender=speaker[0],
            audio_place=place(listing, listed_on),
            text_place=place(texts, line),
        )
    return utterances
