"""exp/shared: folders that are named by what they were made from, for all experiments.

An experiment links to those that it uses, from exp/<name>/<kind>/. The rest can be removed.
"""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

from tdsv.data.prepared import read_recordings
from tdsv.digests import digest
from tdsv.files import atomic, lock, write_if_changed

SHARED = Path("exp/shared")
LOCKS = SHARED / ".locks"


def content_digest(prepared: Path) -> str:
    """Of a prepared file. Recordings count by their samples, wherever they are stored."""
    if prepared.name == "audio.json":
        return digest([(u, r.digest, r.speaker) for u, r in read_recordings(prepared).items()])
    return hashlib.sha256(prepared.read_bytes()).hexdigest()[:16]


class SharedFolders:
    """The folders that one experiment names. It links to them once it has taken its turn."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.specs: dict[str, Any] = {}  # by key, the settings with which a rule fills the folder
        self._links: set[Path] = set()
        self._locks: list[BinaryIO] = []

    def folder(self, kind: str, label: str, spec: Any, made_from: list[Any]) -> Path:
        """Such as exp/shared/models/hmm40-1a2b3c4d5e6f, whose last part is its key."""
        key = f"{label}-{digest(kind, made_from)[:12]}"
        self.specs[key] = spec
        if self._locks and (link := self.home / kind / key) not in self._links:
            self._links.add(link)
            if not link.is_symlink() and not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(Path("../..", SHARED.name, kind, key))
        return SHARED / kind / key

    def copy_of(self, prepared: Path) -> Path:
        """A prepared file, under a name that every experiment with the same content gives it."""
        copy = (
            self.folder("inputs", prepared.stem, None, [content_digest(prepared)]) / prepared.name
        )
        write_if_changed(copy, prepared.read_bytes().decode())
        return copy

    def network(self, given: Path) -> Path:
        """A user's ONNX file, likewise."""
        content = given.read_bytes()
        copy = self.folder("inputs", "network", None, [hashlib.sha256(content).hexdigest()])
        if not (copy / "network.onnx").exists():
            with atomic(copy / "network.onnx") as file:
                file.write(content)
        return copy / "network.onnx"

    def take_turn(self, audio: Iterable[Path]) -> None:
        """Wait for runs on the same speech: Snakemake deletes a file before it makes it."""
        self._locks.append(lock(LOCKS / "all", "Waiting for `tdsv clean` to end.", shared=True))
        waiting = "Waiting for another experiment on the same speech to end."
        # In one order for all, so that no two runs wait for each other.
        for name in sorted(set(map(content_digest, audio))):
            self._locks.append(lock(LOCKS / name, waiting))

    def drop_other_links(self) -> None:
        """After a run that needed all that the experiment has: those of its earlier settings."""
        for link in set(_links(self.home)) - self._links:
            link.unlink()


def _links(home: Path) -> list[Path]:
    links = filter(Path.is_symlink, home.glob("*/*"))
    return [link for link in links if link.readlink().parts[:3] == ("..", "..", SHARED.name)]


def clean(dry_run: bool) -> dict[Path, int]:
    """Remove the folders that no experiment links to, and give their sizes in bytes."""
    if not SHARED.is_dir():
        return {}
    with lock(LOCKS / "all", "Waiting for running experiments to end."):
        used = {link.resolve() for home in SHARED.parent.iterdir() for link in _links(home)}
        found = filter(Path.is_dir, sorted(SHARED.glob("[!.]*/*-" + 12 * "[0-9a-f]")))
        unused = [folder for folder in found if folder.resolve() not in used]
        sizes = {f: sum(path.lstat().st_size for path in f.rglob("*")) for f in unused}
        for folder in () if dry_run else unused:
            shutil.rmtree(folder)
    return sizes
