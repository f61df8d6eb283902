"""A verifier bundle: a folder with all that verification needs, and no audio and no pickle."""

import ctypes
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from tdsv.errors import BadBundle
from tdsv.files import sync
from tdsv.kaldi import kalpy_binding
from tdsv.scoring.calibration import Calibration
from tdsv.scoring.fusion import Fusion, Voice
from tdsv.scoring.stream import Heard
from tdsv.streams.folders import load_fusion, save_fusion
from tdsv.verifier import format1, format1_screen

FORMAT = 2  # of bundles and of voiceprints
MANIFEST = "bundle.json"
AT_FDCWD, RENAME_EXCHANGE = -100, 2


@dataclass(frozen=True)
class Bundle:
    """All of it is in memory, so nothing that happens to the folder later affects it."""

    fusion: Fusion
    calibration: Calibration
    false_accept_percent: float
    models: str  # bundles that share this make the same voiceprints
    id: str  # a digest of all of it
    files: Mapping[str, bytes] = field(repr=False)
    # What keeps it from judging an attempt, where its calibration cannot tell.
    screen: Callable[[Voice, Heard], str | None]

    @classmethod
    def open(cls, directory: Path) -> Self:
        manifest, files = _read_manifest(directory)
        is_old = manifest["format"] == 1
        expected = manifest["sizes" if is_old else "checksums"]
        versions = {name: _version(directory / name) for name in expected}
        for name in expected:
            files[name] = (directory / name).read_bytes() if versions[name] else b""
            if (len if is_old else _digest)(files[name]) != expected[name]:
                raise _damaged(directory / name)
        for path in directory.glob("streams*/*.npy"):  # a stream reads all that it finds
            if str(path.relative_to(directory)) not in expected:
                raise BadBundle(f"{path} is no part of this bundle: remove it.")

        if is_old:
            fusion = format1.fusion(directory, manifest, kalpy_binding)
            stored, name = format1.calibration(manifest, len(fusion.streams)), manifest["models"]
        else:
            fusion = load_fusion(directory, kalpy_binding)
            stored, name = manifest["calibration"], manifest["id"]
        if any(_version(directory / name) != before for name, before in versions.items()):
            raise BadBundle(f"{directory} changed while it was opened: try again.")
        screen = format1_screen.screen(fusion) if is_old else lambda *_: None
        rate, models = manifest["false_accept_percent"], manifest["models"]
        return cls(fusion, Calibration.from_dict(stored), rate, models, name, files, screen)


def bundle_files(
    fusion: Fusion, calibration: Calibration, false_accept_percent: float, models: str
) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        save_fusion(fusion, Path(scratch))
        paths = sorted(filter(Path.is_file, Path(scratch).rglob("*")))
        files = {str(path.relative_to(scratch)): path.read_bytes() for path in paths}
    manifest = {
        "format": FORMAT,
        "models": models,
        "checksums": {name: _digest(content) for name, content in files.items()},
        "false_accept_percent": false_accept_percent,
        "calibration": asdict(calibration),
    }
    return files | {MANIFEST: json.dumps({"id": _id(manifest)} | manifest, indent=1).encode()}


def write_bundle(files: Mapping[str, bytes], directory: Path) -> None:
    """At every moment, `directory` is as it was or all new. Only its owner can read it."""
    directory = directory.resolve()
    partial = directory.with_name(f".{directory.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)  # what a killed writer left
    try:
        partial.mkdir(0o700, parents=True)
        for name, content in files.items():
            (path := partial / name).parent.mkdir(0o700, exist_ok=True)
            path.touch(0o600)
            path.write_bytes(content)
        for path in *partial.rglob("*"), partial:
            sync(path)
        if not _exchange(partial, directory):
            shutil.rmtree(directory, ignore_errors=True)
            partial.rename(directory)
        sync(directory.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def export(files: Mapping[str, bytes], directory: Path) -> None:
    """Write a bundle, and set aside one of format 1 that is there: no store has a copy of it."""
    with suppress(BadBundle):
        if _read_manifest(directory)[0]["format"] == 1:
            write_bundle(Bundle.open(directory).files, format1.set_aside(directory))
    write_bundle(files, directory)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step. It fails if one is missing, and on NFS."""
    paths = AT_FDCWD, os.fsencode(one), AT_FDCWD, os.fsencode(other)
    return ctypes.CDLL(None).renameat2(*paths, RENAME_EXCHANGE) == 0


def too_new(version: object, path: Path) -> str:
    """The problem with a format, if there is one."""
    if version in range(1, FORMAT + 1):
        return ""
    return f"{path} has format {version}, and this tdsv reads up to {FORMAT}: upgrade tdsv."


def _version(path: Path) -> tuple[int, int, int] | None:
    """Without the change time, which a backup moves by linking the file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _id(manifest: Mapping[str, Any]) -> str:
    rest = {key: value for key, value in manifest.items() if key != "id"}
    return _digest(json.dumps(rest, sort_keys=True).encode())[:16]


def _damaged(path: Path) -> BadBundle:
    return BadBundle(f"{path} is missing or damaged: copy the bundle again.")


def _read_manifest(directory: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    try:
        manifest = json.loads(content := (directory / MANIFEST).read_bytes())
        version = manifest["format"]
    except PermissionError:
        raise BadBundle(f"{directory} is private to its owner: chown -R a copy of it.") from None
    except (OSError, ValueError, KeyError, TypeError):
        raise BadBundle(
            f"{directory} is not a verifier bundle: it has no readable {MANIFEST}. "
            "A run with the system `default` writes one to exp/<name>/verifier."
        ) from None
    if problem := too_new(version, directory):
        raise BadBundle(problem)
    if version > 1 and manifest.get("id") != _id(manifest):
        raise _damaged(directory / MANIFEST)
    return manifest, {MANIFEST: content}
