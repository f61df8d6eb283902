"""The stage that ends an experiment in something to use: exp/<name>/verifier."""

from dataclasses import asdict

from tdsv.recipe.job import Job
from tdsv.recipe.parts import base_part
from tdsv.recipe.scorers import open_calibration
from tdsv.verifier.bundle import StreamFiles, write_bundle


def bundle(job: Job) -> None:
    streams, files = job.part["fusion"], job.files
    aligner = streams[0]["aligner"]
    write_bundle(
        files.exp / "verifier",
        [StreamFiles(s, files.base(base_part(s)), job.speaker_files(s, "cohort")) for s in streams],
        {
            "aligner.mdl": files.kaldi_model(aligner),
            "aligner.npz": files.base(aligner),
            "lexicon.txt": files.data / "lang" / "lexicon.txt",
        },
        {
            "sample_rate": job.sample_rate,
            "false_accept_percent": job.part["false_accept_percent"],
            "calibration": asdict(open_calibration(job, job.part)),
        },
    )
