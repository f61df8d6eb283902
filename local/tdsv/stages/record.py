import json
import platform
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from tdsv.data.summary import Summary
from tdsv.files import write_text

PACKAGES = "kalpy-kaldi kaldi-io numpy scipy pandas numba snakemake soundfile soxr av pocketsphinx"


def record(
    *,
    summary: Path,
    skipped: list[Path],
    provenance: Path,
    left_out: Path,
    config: dict[str, Any],
    version: str,
    code: str,
) -> None:
    """The files of `skipped` have rows of a set, an utterance and a reason."""
    data = Summary.read(summary)
    facts = {
        "config": config,
        "versions": {"tdsv": version} | _versions(),
        "seed": config["seed"],
        "inputs_digest": data.digest,
        "code_digest": code,
    }
    write_text(provenance, json.dumps(facts, indent=1))
    rows = ["{set}\t{utterance}\t{reason}\n".format(**row) for row in data.left_out]
    rows += sorted({f"{row}\n" for path in skipped for row in path.read_text("utf-8").splitlines()})
    write_text(left_out, "set\tutterance\treason\n" + "".join(rows))


def _versions() -> dict[str, str]:
    # Kaldi is no Python package, so only conda knows its version.
    kaldi = Path(sys.prefix, "conda-meta").glob("kaldi-[0-9]*.json")
    return (
        {"python": platform.python_version()}
        | dict(path.name.split("-")[:2] for path in kaldi)
        | {package: metadata.version(package) for package in PACKAGES.split()}
    )
