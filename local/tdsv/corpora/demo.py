"""A seeded corpus of synthetic voices in YOHO's layout, which needs no download."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from tdsv.config.corpus import Demo, Yoho
from tdsv.corpora.request import CorpusAbsent, Request
from tdsv.corpora.yoho import prepare_yoho
from tdsv.data.corpus import Corpus
from tdsv.data.datadir import format_table, read_datadir
from tdsv.data.text import words
from tdsv.errors import InputError
from tdsv.files import write_text

# The settings on which the audio depends.
SIZES = {
    *("train_speakers", "train_phrases", "speakers"),
    *("enroll_sessions", "enroll_phrases", "verify_sessions", "verify_phrases"),
}
VERSION = 2  # raise it when the same settings come to give other audio
# The synthesizer keeps state between phrases, so batches must not depend on the number of cores.
BATCH_SPEAKERS = 6
TRAIN_SESSIONS = 4
# YOHO has no teens, no round tens, no doubled digits and no final 8.
NUMBERS = [n for n in range(21, 98) if n % 10 not in (0, 8, n // 10)]
# Number words have only half of the phones; these sentences add the rest.
SENTENCES = (
    "so the young boy should measure how much good jam father bought",
    "please choose a large brown cushion as usual and enjoy that huge book",
    "my brother put your beige shoes on the cheap garage couch",
    "who is making a loud noise about the old sugar bag",
)
NOTE = "The speech is synthetic: these results show that the recipe runs, not how accurate it is."

Speaker = dict[str, Any]  # name, gender, and sessions: each a list of [file, text]


def prepare_demo(request: Request[Demo]) -> Corpus:
    options = request.options
    if options.speakers < options.cohort_speakers + 2:
        raise InputError("the demo needs at least 2 more `speakers` than `cohort_speakers`")
    root = request.directory / "corpus"
    _generate(root, options.model_dump(include=SIZES), request)
    as_yoho = Yoho(path=str(root), **options.model_dump(exclude={"kind", *SIZES}))
    corpus = prepare_yoho(request.about(as_yoho))
    train = read_datadir(root / "train", request.inputs)
    return replace(corpus, train=train, synthetic=True, notes=(NOTE, *corpus.notes))


def _generate(root: Path, sizes: dict[str, int], request: Request) -> None:
    trained = [_training_speaker(i, sizes, request) for i in range(sizes["train_speakers"])]
    evaluated = [_evaluation_speaker(i, sizes, request) for i in range(sizes["speakers"])]
    speakers = trained + evaluated
    rows = [
        (Path(f).stem, f, text, s["name"]) for s in trained for f, text in sum(s["sessions"], [])
    ]
    tables = {
        "settings.json": json.dumps(sizes | {"seed": request.seed, "version": VERSION}),
        "spk2gender": format_table({s["name"]: s["gender"] for s in evaluated}),
        "train/spk2gender": format_table({s["name"]: s["gender"] for s in trained}),
        "train/wav.scp": format_table({name: file for name, file, _, _ in rows}),
        "train/text": format_table({name: text for name, _, text, _ in rows}),
        "train/utt2spk": format_table({name: speaker for name, _, _, speaker in rows}),
    }
    files = [*tables, *(file for s in speakers for file, _ in sum(s["sessions"], []))]
    settings = root / "settings.json"
    if all((root / f).exists() for f in files) and settings.read_text() == tables[settings.name]:
        return
    if root.exists() and not settings.exists():
        raise InputError(f"{root} is in the way of the demo's corpus: move or delete it")
    if not importlib.util.find_spec("parselmouth"):
        raise InputError("the demo's voices need Praat: pip install praat-parselmouth")

    if request.dry_run:
        raise CorpusAbsent(f"synthesize the demo's speech in {root}")
    print(f"Synthesizing {len(files) - len(tables):,} utterances in {root}", file=sys.stderr)
    partial, old = root.with_name(".corpus.partial"), root.with_name(".corpus.old")
    for leftover in (partial, old):
        shutil.rmtree(leftover, ignore_errors=True)
    for name, text in tables.items():
        write_text(partial / name, text)
    batches = [speakers[i : i + BATCH_SPEAKERS] for i in range(0, len(speakers), BATCH_SPEAKERS)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda batch: _synthesize(batch, request.seed, partial), batches))
    if root.exists():
        root.rename(old)
    partial.rename(root)
    shutil.rmtree(old, ignore_errors=True)


def _synthesize(speakers: list[Speaker], seed: int, folder: Path) -> None:
    """Praat is not thread-safe, so each batch gets a process."""
    done = subprocess.run(
        [sys.executable, "-m", "tdsv.corpora.voices"],
        input=json.dumps({"speakers": speakers, "seed": seed, "folder": str(folder)}),
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        errors="replace",
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise InputError(f"the demo's speech could not be synthesized in {folder}: {cause}")


def _training_speaker(index: int, sizes: dict[str, int], request: Request) -> Speaker:
    name = f"t{index:03}"
    texts = [_spoken(p) for p in _phrases(sizes["train_phrases"], request.generator(name))]
    first = 2 * (index % 2)
    texts[:2] = SENTENCES[first : first + 2]
    rows = [[f"train/wav/{name}-{i:03}.wav", text] for i, text in enumerate(texts)]
    sessions = [rows[i::TRAIN_SESSIONS] for i in range(TRAIN_SESSIONS)]
    return {"name": name, "gender": "fm"[index % 2], "sessions": sessions}


def _evaluation_speaker(index: int, sizes: dict[str, int], request: Request) -> Speaker:
    name = str(101 + index)
    rng = request.generator(name)
    sessions = [
        [
            [f"{part}/{name}/{session}/{phrase}.wav", _spoken(phrase)]
            for phrase in _phrases(sizes[f"{part}_phrases"], rng)
        ]
        for part in ("enroll", "verify")
        for session in range(1, sizes[f"{part}_sessions"] + 1)
    ]
    # In pairs, so that every other speaker (the registered ones) still covers both genders.
    return {"name": name, "gender": "fm"[index // 2 % 2], "sessions": sessions}


def _phrases(count: int, rng: Random) -> list[str]:
    phrases: dict[str, None] = {}
    while len(phrases) < count:
        phrases["_".join(map(str, rng.sample(NUMBERS, 3)))] = None
    return list(phrases)


def _spoken(phrase: str) -> str:
    return " ".join(words(phrase)).lower()
