"""The whole recipe: from the demo to YOHO's size, and with ten times the work."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import CORES, Row, recipe, run, seconds, seconds_and_peak, validate
from tdsv.evaluation.metrics import cllr, eer, min_cllr, min_dcf
from tdsv.recipe.loading import merge, shipped

DEMO = {"name": "demo", "corpus": {"kind": "demo"}}
YOHO_SIZE = {
    "kind": "demo",
    **{"speakers": 138, "cohort_speakers": 20, "enroll_phrases": 24, "verify_sessions": 10},
    **{"impostor_utterances": 1, "train_speakers": 100},
}
FACTOR = 10


def demo() -> Iterator[Row]:
    yield Row("demo", seconds(lambda: run(recipe(DEMO))))
    yield Row("nothing-to-do", seconds(lambda: run(recipe(DEMO)), 3))


def from_nothing(source: dict) -> Iterator[Row]:
    """A first run: of conf/an4.yaml, if the corpus is AN4. The corpus is already there."""
    config = merge(shipped("conf/an4.yaml"), source) | {"name": "from-nothing"}
    elapsed, peak = seconds_and_peak(recipe(config))
    disk_mb = run(["du", "-smc", "exp", "data/from-nothing", ".snakemake"]).split()[-2]
    yield Row("from-nothing", elapsed, note=f"{peak}; {disk_mb} MB on disk")


def yoho_size() -> Iterator[Row]:
    """The T-Norm protocol with the usual systems; then all 138 speakers on 96 utterances each."""
    config = {"name": "yoho-size", "corpus": YOHO_SIZE}
    validate(config)
    for prepared in Path("data/yoho-size").glob(".*.json"):
        prepared.unlink()  # so that checking the audio is timed
    elapsed, peak = seconds_and_peak(recipe(config))
    yield Row("yoho-size", elapsed, note=peak)
    shutil.rmtree("exp")
    elapsed, peak = seconds_and_peak(recipe(config | {"protocol": "full", "systems": ["mllr"]}))
    yield Row("yoho-size-full", elapsed, note=peak)


def _copies(lines: list[str], column: int) -> str:
    """Each row FACTOR times, with the id in one column numbered."""
    rows = [line.split(" ") for line in lines]
    return "".join(
        " ".join([*row[:column], f"{row[column]}-copy{k}", *row[column + 1 :]]) + "\n"
        for k in range(FACTOR)
        for row in rows
    )


def ten_times(source: dict) -> Iterator[Row]:
    """All that follows training, for `default`. The baseline is ten times the plain run."""
    data, folder = Path("data", source["name"]), Path("tenfold")
    tables = {
        name: (data / "eval" / name).read_text().splitlines()
        for name in ("wav.scp", "text", "utt2spk")
    }
    trials, models = (
        (data / f"{name}.txt").read_text().splitlines() for name in ("trials", "enroll")
    )
    folder.mkdir()
    for name, lines in tables.items():
        (folder / name).write_text("\n".join(lines) + "\n" + _copies(lines, 0))
    lists = {
        "plain": ("\n".join(models), "\n".join(trials)),
        "utterances": ("\n".join(models), _copies(trials, 1)),
        "models": (_copies(models, 0), _copies(trials, 0)),
    }
    corpus = {
        "kind": "kaldi",
        "train": str(data / "train"),
        "eval": str(folder),
        "cohort": str(data / "cohort.txt"),
    }
    corpus |= {name: str(folder / name) for name in ("enroll", "trials")}
    config = {
        "name": "tenfold",
        "corpus": corpus,
        "systems": ["default"],
        "lexicon": [str(data / "lang/lexicon.txt")],
    }
    plain = 0.0
    for name, texts in lists.items():
        for path, text in zip(("enroll", "trials"), texts, strict=True):
            (folder / path).write_text(text)
        run(recipe(config, "verifier"))
        for stale in Path("exp/shared").rglob("main*"):
            stale.unlink()
        elapsed, peak = seconds_and_peak(recipe(config))
        plain = plain or elapsed
        yield Row(f"tenfold-{name}", elapsed, None if name == "plain" else FACTOR * plain, peak)


def cores(source: dict) -> Iterator[Row]:
    """The baseline is the same run on one core."""
    one, every = (source | {"name": f"cores-{n}"} for n in ("one", "all"))
    on_one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    baseline = seconds(lambda: run([*on_one_core, *recipe(one, cores=1)]))
    shutil.rmtree("exp")
    yield Row(f"{CORES}-cores", seconds(lambda: run(recipe(every))), baseline)


def metrics() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    scores = rng.normal(4, 2, 100_000), rng.normal(-4, 2, 9_900_000)
    yield Row(
        "metrics-10-million", seconds(lambda: [f(*scores) for f in (eer, min_dcf, cllr, min_cllr)])
    )
