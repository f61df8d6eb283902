"""A verifier bundle: a folder with all that verification needs, and no audio and no pickle."""

import json
import secrets
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from tdsv.errors import InputError
from tdsv.files import write_text
from tdsv.kaldi import kalpy_binding
from tdsv.scoring.calibration import Calibration
from tdsv.scoring.fusion import Fusion
from tdsv.streams.folders import load_fusion, save_fusion
from tdsv.verifier import format1

FORMAT = 2  # of bundles and of voiceprints
MANIFEST = "bundle.json"


@dataclass(frozen=True)
class Bundle:
    fusion: Fusion
    calibration: Calibration
    false_accept_percent: float
    models: str  # the fusion's identity, which its voiceprints carry

    @classmethod
    def open(cls, directory: Path) -> Self:
        manifest = _read_manifest(directory)
        if manifest["format"] == 1:
            fusion = format1.fusion(directory, manifest, kalpy_binding)
            stored = format1.calibration(manifest["calibration"], len(fusion.streams))
        else:
            fusion, stored = load_fusion(directory, kalpy_binding), manifest["calibration"]
        rate, models = manifest["false_accept_percent"], manifest["models"]
        return cls(fusion, Calibration.from_dict(stored), rate, models)

    def write(self, directory: Path) -> None:
        partial = directory.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            save_fusion(self.fusion, partial)
            files = sorted(filter(Path.is_file, partial.rglob("*")))
            manifest = {
                "format": FORMAT,
                "models": self.models,
                "sizes": {str(path.relative_to(partial)): path.stat().st_size for path in files},
                "false_accept_percent": self.false_accept_percent,
                "calibration": asdict(self.calibration),
            }
            write_text(partial / MANIFEST, json.dumps(manifest, indent=1))
            shutil.rmtree(directory, ignore_errors=True)
            partial.rename(directory)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def check_format(version: object, path: Path) -> None:
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {version}, and this tdsv reads up to {FORMAT}: upgrade tdsv."
        )


def _read_manifest(directory: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((directory / MANIFEST).read_bytes())
        version, sizes = manifest["format"], manifest.get("sizes", {})
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{directory} is not a verifier bundle: it has no readable {MANIFEST}. "
            "A run with the system `default` writes one to exp/<name>/verifier."
        ) from None
    check_format(version, directory)
    for name, size in sizes.items():
        if not (directory / name).is_file() or (directory / name).stat().st_size != size:
            raise InputError(f"{directory / name} is missing or damaged: copy the bundle again.")
    return manifest
