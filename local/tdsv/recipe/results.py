"""The last stages: from a directory of scores to metrics, study tables and the report."""

import json

from tdsv.data.prepared import read_trials
from tdsv.evaluation.comparison import Comparison
from tdsv.evaluation.measure import write_metrics
from tdsv.files import write_text
from tdsv.recipe.job import Job
from tdsv.recipe.parts import Part


def _comparison(job: Job, study: str) -> Comparison:
    trials = read_trials(job.files.data / f"{job.protocol}-test")
    return Comparison(job.files.comparison(study), trials)


def metrics(job: Job, systems: dict[str, Part], study: str, seed: int) -> None:
    write_text(job.files.comparison(study) / "systems.json", json.dumps(systems, indent=1))
    write_metrics(_comparison(job, study), seed)


def study_tables(job: Job, study: str) -> None:
    from tdsv.evaluation.studies import write_study  # imports Matplotlib, which is slow

    write_study(study, _comparison(job, study))


def report(job: Job) -> None:
    from tdsv.evaluation.report import write_report

    write_report(_comparison(job, ""), job.files.data)
