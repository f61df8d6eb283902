"""The five cases that stock Kaldi can do too. Both sides start their processes within the time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.stock import ENROLMENT_SAMPLE, Stock
from benchmarks.stock_scoring import OWN_SAMPLE, StockScoring
from benchmarks.timing import CORES, Row, recipe, run, run_all, seconds
from tdsv.config.acoustic import Hmm
from tdsv.data.tsv import read_tsv

MLLR = ["mllr", "mllr-tnorm-utterance", "mllr-tnorm-phone", "mllr-tnorm-state"]
REPEATS = 3
# The two sides' scores must be at least this alike, or they did not do the same work. A few
# differ widely, where one side's beam loses the path that the other finds.
MIN_CORRELATION, MIN_SHARE_SCORED = 0.95, 0.98
MAX_MEDIAN_DIFFERENCE = 0.05  # in standard deviations of the scores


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


def commands(config: dict) -> dict[str, list[str]]:
    """What the recipe's jobs run, by rule, as Snakemake prints it."""
    plan = run(recipe(config, "score", "--dry-run", "--forceall", "--printshellcmds"))
    found = defaultdict(list)
    for job in plan.split("\nrule ")[1:]:
        found[job.partition(":")[0]] += re.findall(r"^Shell command: (python .*)", job, re.M)
    return dict(found)


def agreement(ours: pd.DataFrame, kaldi: pd.DataFrame) -> str:
    """Compare our table of trials with Kaldi's scores, which are (utterances, models)."""
    trials = ours[ours["model"].isin(kaldi.columns) & (ours["status"] == "ok")]
    scores = trials.set_index(["utterance", "model"])["score"]
    others = kaldi.stack().reindex(scores.index)
    correlation, differences = scores.corr(others), (scores - others).abs().dropna()
    note = (
        f"Kaldi scored {len(differences)} of {len(scores)} trials: correlation {correlation:.5f}, "
        f"median difference {differences.median():.1e}"
    )
    typical = differences.median() / scores.std()
    is_alike = correlation >= MIN_CORRELATION and typical <= MAX_MEDIAN_DIFFERENCE
    if not is_alike or len(differences) < MIN_SHARE_SCORED * len(scores):
        raise RuntimeError(f"The two sides did not do the same work. {note}")
    return note


def cases(source: dict) -> Iterator[Row]:
    config, experiment = without_wrong_text(source), Path("exp/mllr")
    end_to_end = seconds(lambda: run(recipe(config, experiment / "metrics.tsv")))
    shared_scores = read_tsv(experiment / "scores/mllr-tnorm-utterance.tsv")
    run(recipe(config, "data/mllr/lang/L.fst"))
    jobs = commands(config)
    align = [command for command in jobs["force_align"] if "main-test" in command]
    # Kaldi's aligner sums over all frames. Keeping the silence changes a formula, not the work.
    own = config | {"define": {"mllr": {"alignment": "own", "silence": "kept"}}}
    run(recipe(own, "score"))
    own_scores, own_jobs = read_tsv(experiment / "scores/mllr.tsv"), commands(own)

    def ours(*stages: list[str], repeats: int = REPEATS) -> float:
        return seconds(lambda: [run_all(stage) for stage in stages], repeats)

    stock = Stock(Path("data/mllr"), experiment)
    total = seconds(stock.features)
    goal = stock.our_loglike()
    stock.make_regression_tree()
    baseline, note = stock.train(Hmm().gaussians, goal)
    total += baseline
    yield Row("train", ours(jobs["train_base"], repeats=1), baseline, note)

    total += seconds(lambda: stock.align("cohort", "main-enroll"))
    total += (baseline := stock.enrolment_seconds())
    note = f"scaled from one model in {ENROLMENT_SAMPLE}"
    yield Row("enroll-mllr", ours(jobs["adapt"]), baseline, note)

    scoring = StockScoring(stock, experiment)
    total += (baseline := seconds(lambda: (stock.align("main-test"), scoring.shared())))
    note = agreement(shared_scores, scoring.shared_scores())
    yield Row("score-shared", ours(align, jobs["score_shard"]), baseline, note)

    baseline = scoring.own_seconds()
    note = f"scaled from one model in {OWN_SAMPLE}; {agreement(own_scores, scoring.own_scores())}"
    yield Row("score-own", ours(align, own_jobs["score_shard"], repeats=1), baseline, note)
    yield Row("end-to-end", end_to_end, total)
