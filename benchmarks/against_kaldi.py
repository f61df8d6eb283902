"""The five cases that stock Kaldi can do too. Both sides start their processes within the time."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.stock import Stock
from benchmarks.timing import CORES, Row, recipe, run, run_all, seconds
from tdsv.recipe.parts import speakers_part
from tdsv.recipe.plan import Plan
from tdsv.speaker.storage import Speakers, read_base

MLLR = ["mllr", "mllr-tnorm-utterance", "mllr-tnorm-phone", "mllr-tnorm-state"]
REPEATS = 3


def without_wrong_text(source: dict) -> dict:
    """The speaker trials as a user's own data: the baseline has no use for the rest."""
    data = Plan(source).files.data
    lines = (data / "trials.txt").read_text().splitlines(keepends=True)
    Path("trials.txt").write_text("".join(line for line in lines if "wrong-text" not in line))
    corpus = {name: str(data / f"{name}.txt") for name in ("enroll", "cohort")}
    corpus |= {name: str(data / name) for name in ("train", "eval")}
    return {
        "name": "mllr",
        "lexicon": [str(data / "lang/lexicon.txt")],
        "corpus": corpus | {"kind": "kaldi", "trials": "trials.txt"},
        "systems": MLLR,
        "shards": CORES,
    }


def cases(source: dict) -> Iterator[Row]:
    config = without_wrong_text(source)
    end_to_end = seconds(lambda: run(recipe(config, "exp/mllr/metrics.tsv")))
    run(recipe(config, "data/mllr/lang/L.fst"))
    plan = Plan(config, main_process=False)
    system, job = plan.comparison().systems["mllr"], plan.comparison().scoring["mllr"]
    hmm, shards = system["aligner"], plan.shards("main-test")

    def stage(name: str, *sets: str, threads: int = 1, **arguments: Any) -> list[Any]:
        """The command that the recipe's rule runs."""
        return [
            sys.executable,
            "-m",
            "tdsv.recipe",
            name,
            plan.job(*sets, **arguments),
            threads,
            "log",
        ]

    def enroll() -> None:
        run_all(
            stage("enrollment.enroll", name, part=speakers_part(system), set_name=name, shard=shard)
            for name in ("main-enroll", "cohort")
            for shard in plan.shards(name)
        )

    def score(alignment: str) -> None:
        systems = {name: s | {"alignment": alignment} for name, s in job["systems"].items()}
        run_all(stage("acoustic.align", part=hmm, set_name="main-test", shard=s) for s in shards)
        run_all(
            stage(
                "trials.score",
                "main-enroll",
                "cohort",
                part={"systems": systems},
                protocol="main",
                shard=s,
            )
            for s in shards
        )

    stock = Stock(plan.files.data, plan.files.kaldi_model(hmm).parent)
    total = seconds(stock.features)
    goal = stock.our_loglike()
    stock.make_regression_tree()
    baseline, note = stock.train(hmm["base"]["gaussians"], goal)
    total += baseline
    train = stage("acoustic.train", "train", threads=CORES, part=hmm)
    yield Row("train", seconds(lambda: run(train)), baseline, note)

    total += seconds(lambda: stock.align("cohort", "main-enroll"))
    stock.prepare_enrolment()
    total += (baseline := seconds(stock.enroll))
    yield Row("enroll-mllr", seconds(enroll, REPEATS), baseline)

    base, self_loops = read_base(plan.files.base(hmm))
    claimed, cohort = (
        Speakers(
            [plan.files.speakers(speakers_part(system), name, s) for s in plan.shards(name)], base
        )
        for name in ("main-enroll", "cohort")
    )
    stock.prepare_scoring(claimed, cohort, self_loops)
    total += (baseline := seconds(stock.score))
    yield Row("score-shared", seconds(lambda: score("shared"), REPEATS), baseline)
    yield Row("score-own", seconds(lambda: score("own"), REPEATS), baseline)
    yield Row("end-to-end", end_to_end, total)
