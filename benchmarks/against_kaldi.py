"""The five cases that stock Kaldi can do too. Both sides start their processes within the time."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.stock import Stock
from benchmarks.timing import CORES, Row, recipe, run, run_all, seconds
from tdsv.config.acoustic import Hmm
from tdsv.speaker.storage import Speakers, read_base

MLLR = ["mllr", "mllr-tnorm-utterance", "mllr-tnorm-phone", "mllr-tnorm-state"]
REPEATS = 3


def without_wrong_text(source: dict) -> dict:
    """The speaker trials as a user's own data: the baseline has no use for the rest."""
    data = Path("data", source["name"])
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


def commands(config: dict, rule: str, containing: str = "") -> list[str]:
    """What the recipe's jobs of one rule run, as Snakemake prints it."""
    plan = run(recipe(config, "score", "--dry-run", "--forceall", "--printshellcmds"))
    found = re.findall(rf"^rule {rule}:\n(?:.*\n)*?Shell command: (.*)", plan, re.MULTILINE)
    return [command for command in found if containing in command]


def cases(source: dict) -> Iterator[Row]:
    config = without_wrong_text(source)
    end_to_end = seconds(lambda: run(recipe(config, "exp/mllr/metrics.tsv")))
    run(recipe(config, "data/mllr/lang/L.fst"))
    (model,) = Path("exp/mllr/models").iterdir()
    (train,), enrol = commands(config, "train_base"), commands(config, "adapt")
    align = commands(config, "force_align", "main-test")
    own = config | {"define": {"mllr": {"alignment": "own"}}}
    run(recipe(own, "score"))
    shared_scoring, own_scoring = (commands(each, "score_shard") for each in (config, own))

    stock = Stock(Path("data/mllr"), model)
    total = seconds(stock.features)
    goal = stock.our_loglike()
    stock.make_regression_tree()
    baseline, note = stock.train(Hmm().gaussians, goal)
    total += baseline
    yield Row("train", seconds(lambda: run(train)), baseline, note)

    total += seconds(lambda: stock.align("cohort", "main-enroll"))
    stock.prepare_enrolment()
    total += (baseline := seconds(stock.enroll))
    yield Row("enroll-mllr", seconds(lambda: run_all(enrol), REPEATS), baseline)

    base, self_loops = read_base(model / "base.npz")
    claimed, cohort = (
        Speakers(list(Path("exp/mllr").glob(f"speakers/*/{name}.*.npy")), base)
        for name in ("main-enroll", "cohort")
    )
    stock.prepare_scoring(claimed, cohort, self_loops)
    total += (baseline := seconds(stock.score))
    for case, scoring in ("score-shared", shared_scoring), ("score-own", own_scoring):
        yield Row(case, seconds(lambda s=scoring: (run_all(align), run_all(s)), REPEATS), baseline)
    yield Row("end-to-end", end_to_end, total)
