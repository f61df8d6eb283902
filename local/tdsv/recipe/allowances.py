"""The stage that notes how well each enrolled speaker's own words fit the aligner's models."""

import json

from tdsv.files import write_text
from tdsv.kaldi.features import frame_shift_s
from tdsv.recipe.enrollment import listed_enrolments
from tdsv.recipe.job import Job, progress
from tdsv.recipe.parts import shard_names
from tdsv.recipe.scorers import open_calibration
from tdsv.scoring.words import hear_words, stacked
from tdsv.speaker.storage import read_base


def write_allowances(job: Job) -> None:
    stream, calibration = job.part["fusion"][0], open_calibration(job, job.part)
    aligner, _ = read_base(job.files.base(stream["aligner"]))
    shift_s = frame_shift_s(stream["features"])
    as_aligner = stream | {"features": stream["aligner"]["features"]}
    enrolments = listed_enrolments(job, as_aligner, f"{job.protocol}-enroll")
    allowances = {}
    for name, (_, speech, utterances) in progress(job.share(list(enrolments.items())), "models"):
        heard = (speech[utterance] for utterance in utterances)
        words = [hear_words(aligner, frames, path, shift_s) for frames, path in heard if path]
        allowances[name] = calibration.allowance(*stacked(words))
    write_text(job.files.allowances(job.part, job.protocol, job.shard), json.dumps(allowances))


def read_allowances(job: Job, system: dict) -> dict[str, float]:
    shards = shard_names(job.shards[f"{job.protocol}-enroll"])
    tables = (job.files.allowances(system, job.protocol, shard).read_bytes() for shard in shards)
    return {name: value for table in tables for name, value in json.loads(table).items()}
