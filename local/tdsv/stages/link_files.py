import json
import os
from pathlib import Path
from typing import Any

from tdsv.files import write_text


def link_files(*, folder: Path, settings: dict[str, Any], **inputs: Path | list[Path]) -> None:
    """A folder with settings.json and a link to each input: base.npz, cohort0.npy, cohort1.npy."""
    write_text(folder / "settings.json", json.dumps(settings, indent=1))
    for name, given in inputs.items():
        numbered = enumerate(given) if isinstance(given, list) else [("", given)]
        for number, path in numbered:
            (folder / f"{name}{number}{path.suffix}").symlink_to(os.path.relpath(path, folder))
