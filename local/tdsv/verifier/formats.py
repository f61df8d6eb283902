"""The version of what users store, and the migration of older versions as they are read."""

from pathlib import Path
from typing import Any

import numpy as np

from tdsv.errors import InputError

FORMAT = 2


def _check(version: object, path: Path) -> None:
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {version}, and this tdsv reads up to {FORMAT}: upgrade tdsv."
        )


def current_manifest(manifest: dict[str, Any], path: Path) -> dict[str, Any]:
    _check(manifest["format"], path)
    if manifest["format"] == 1:
        # Its calibration of the words was for measures that are no longer taken.
        old = manifest["calibration"]
        kept = {key: old[key] for key in ("speaker", "lowest_fit", "rates", "thresholds")}
        manifest = manifest | {"format": 2, "calibration": kept | {"tolerance": {}}}
    return manifest


def current_arrays(
    version: int, arrays: dict[str, np.ndarray], path: Path
) -> dict[str, np.ndarray]:
    """A voiceprint's. Format 1 did not note which words were enrolled."""
    _check(version, path)
    return arrays | {"vocabulary": np.array([], str)} if version == 1 else arrays
