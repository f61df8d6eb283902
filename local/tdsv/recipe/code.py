"""Digests of the package's own code, through which Snakemake sees that it was edited."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# For each layer, the one before it, and the modules of `recipe` that hold its stages.
LAYERS = {
    "kaldi": ("", ["acoustic"]),
    "speaker": ("kaldi", ["enrollment"]),
    "scoring": (
        "speaker",
        ["calibrate", "cohort_trials", "scorers", "tables", "trials"],
    ),
    "evaluation": ("scoring", ["results"]),
    "verifier": ("scoring", ["export"]),
}


@cache
def code_digest(layer: str) -> str:
    """It covers the layers before, since Snakemake overlooks a change whose first job failed."""
    before, stages = LAYERS[layer]
    visible = sorted((PACKAGE / layer).glob("[!.]*"))  # an editor's lock files are hidden
    paths = [path for path in visible if path.suffix in (".py", ".j2")]
    paths += [PACKAGE / "recipe" / f"{name}.py" for name in stages]
    code = b"".join(path.read_bytes() for path in paths)
    return hashlib.sha256((before and code_digest(before)).encode() + code).hexdigest()[:16]
