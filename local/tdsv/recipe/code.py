"""Digests of the package's own code, through which Snakemake sees that it was edited."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


@cache
def code_digest(layer: str, *stage_modules: str) -> str:
    """Of a sub-package and some modules of `recipe`. What follows a rule reruns with it."""
    paths = [path for path in sorted((PACKAGE / layer).iterdir()) if path.suffix in (".py", ".j2")]
    paths += [PACKAGE / "recipe" / f"{name}.py" for name in stage_modules]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]
