"""The stage that records what made an experiment, and what it left out."""

import json
import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from tdsv.data.prepared import read_cases
from tdsv.data.summary import Summary
from tdsv.files import write_text
from tdsv.recipe.code import code_digest
from tdsv.recipe.job import Job
from tdsv.recipe.parts import Part

PACKAGES = (
    "tdsv kalpy-kaldi kaldi-io numpy scipy pandas numba snakemake soundfile soxr av pocketsphinx"
)


def _versions() -> dict[str, str]:
    # Kaldi is no Python package, so only conda knows its version.
    kaldi = Path(sys.prefix, "conda-meta").glob("kaldi-[0-9]*.json")
    return (
        {"python": platform.python_version()}
        | dict(path.name.split("-")[:2] for path in kaldi)
        | {package: metadata.version(package) for package in PACKAGES.split()}
    )


def _left_out(job: Job, features: Part, aligner: Part | None, set_name: str) -> Iterator[str]:
    audible = job.features(features, set_name)
    aligned = job.alignments(aligner, set_name) if aligner else None
    for case in read_cases(job.files.data / set_name):
        if case.utterance not in audible:
            yield f"{set_name}\t{case.utterance}\tsilent\n"
        elif aligned is not None and case.key not in aligned:
            yield f"{set_name}\t{case.utterance}\tdoes not align\n"


def record(job: Job, config: dict, front_ends: list[tuple[Part, Part | None, str]]) -> None:
    summary = Summary.read(job.files.data)
    provenance = {
        "config": config,
        "versions": _versions(),
        "seed": config["seed"],
        "inputs_digest": summary.digest,
        "code_digest": code_digest("evaluation"),
    }
    write_text(job.files.exp / "provenance.json", json.dumps(provenance, indent=1))
    rows = ["{set}\t{utterance}\t{reason}\n".format(**row) for row in summary.left_out]
    rows += sorted({row for front_end in front_ends for row in _left_out(job, *front_end)})
    write_text(job.files.exp / "left_out.tsv", "set\tutterance\treason\n" + "".join(rows))
