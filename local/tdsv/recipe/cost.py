"""Matsui and Furui's main claim: the cost of a trial against the number of registered speakers."""

import time
from dataclasses import replace
from itertools import cycle, islice

from tdsv.data.prepared import read_cases
from tdsv.files import write_text
from tdsv.recipe.job import Job
from tdsv.recipe.scorers import Hearing, open_scorer
from tdsv.scoring.normalizations import normalize
from tdsv.scoring.scorer import Attempt, Batch

REGISTERED = (15, 30, 60, 125, 250, 500, 1000)
TRIALS = 7


def trial_cost(job: Job) -> None:
    """Time single trials on real test utterances, with the enrolled models repeated as needed."""
    test, rows = f"{job.protocol}-test", ["normalization\tregistered\ttrial_ms\n"]
    for name, system in job.part["systems"].items():
        scorer, hearing = open_scorer(job, [system]), Hearing(job, [system], test)
        models = job.speakers(system, f"{job.protocol}-enroll", scorer.base).values()
        cases = islice(filter(hearing.can_score, read_cases(job.files.data / test)), TRIALS)
        attempts = [Attempt(*hearing.plain(case), ["0"]) for case in cases]
        for count in REGISTERED:
            speakers = {
                str(i): replace(model) for i, model in enumerate(islice(cycle(models), count))
            }
            times_s = []
            for attempt in attempts:
                start = time.process_time()
                normalize(Batch(scorer, [attempt], speakers), system["normalization"])
                times_s.append(time.process_time() - start)
            rows.append(f"{name}\t{count}\t{1000 * sorted(times_s)[len(times_s) // 2]:.3f}\n")
    write_text(job.files.comparison("pooled") / "cost.tsv", "".join(rows))
