"""The stage that notes how well each enrolled speaker's own words fit the aligner's models."""

import json

from tdsv.files import write_text
from tdsv.recipe.enrollment import listed_enrolments
from tdsv.recipe.job import Job, progress
from tdsv.recipe.parts import shard_names
from tdsv.recipe.scorers import open_calibration, open_fusion
from tdsv.scoring.fusion import stacked


def write_allowances(job: Job) -> None:
    fusion, calibration = open_fusion(job, job.part), open_calibration(job, job.part)
    stream = job.part["fusion"][0]
    as_aligner = stream | {"features": stream["aligner"]["features"]}
    enrolments = listed_enrolments(job, as_aligner, f"{job.protocol}-enroll")
    allowances = {}
    for name, (_, speech, utterances) in progress(job.share(list(enrolments.items())), "models"):
        words = [fusion.words(f, path) for f, path in map(speech.__getitem__, utterances) if path]
        allowances[name] = calibration.allowance(*stacked(words))
    write_text(job.files.allowances(job.part, job.protocol, job.shard), json.dumps(allowances))


def read_allowances(job: Job, system: dict) -> dict[str, float]:
    shards = shard_names(job.shards[f"{job.protocol}-enroll"])
    tables = (job.files.allowances(system, job.protocol, shard).read_bytes() for shard in shards)
    return {name: value for table in tables for name, value in json.loads(table).items()}
