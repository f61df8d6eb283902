"""Getting an open corpus with git at a pinned commit, or as an archive with a checksum."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

from tdsv.corpora.request import CorpusAbsent
from tdsv.errors import InputError

TIMEOUT_S = 60


def fetch(folder: Path, url: str, commit: str, dry_run: bool = False) -> Path:
    """Make sure that `folder` is there. It appears whole or not at all."""
    if _is_there(folder):
        return folder
    if dry_run:
        raise CorpusAbsent(f"fetch {folder.name} into {folder}")
    advice = f"Put a copy of it in {folder}, or name the folder that holds one with `corpora`."
    if not shutil.which("git"):
        raise InputError(f"{folder.name} must be fetched from {url}, but git is missing. {advice}")
    print(f"Fetching {folder.name} from {url} into {folder}", file=sys.stderr)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            copy = Path(scratch, "copy")
            copy.mkdir()
            _git(copy, "init")
            _git(copy, "fetch", "--depth=1", url, commit)
            _git(copy, "-c", "core.autocrlf=false", "checkout", commit)
            shutil.rmtree(copy / ".git")  # it would double the size
            if not _is_there(folder):  # another run may have been faster
                copy.replace(folder)
    except subprocess.CalledProcessError as error:
        cause = " ".join(error.stderr.split())
        raise InputError(f"git could not fetch {folder.name} from {url}: {cause}", advice) from None
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}. {advice}") from None
    return folder


def download(folder: Path, url: str, md5: str, dry_run: bool = False) -> None:
    """Likewise from a tar file that holds <parent>/<folder>, and files that its parts share."""
    if _is_there(folder):
        return
    if dry_run:
        raise CorpusAbsent(f"download {url} into {folder.parent}")
    advice = f"Unpack it to {folder}, or name the folder that holds a copy with `corpora`."
    print(f"Downloading {url} into {folder.parent}", file=sys.stderr)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            with tempfile.TemporaryFile(dir=scratch) as file:
                with urllib.request.urlopen(url, timeout=TIMEOUT_S) as response:
                    shutil.copyfileobj(response, file)
                file.seek(0)
                if (found := hashlib.file_digest(file, "md5").hexdigest()) != md5:
                    raise InputError(f"{url} has the checksum {found}, not {md5}.", advice)
                file.seek(0)
                with tarfile.open(fileobj=file) as archive:
                    archive.extractall(scratch, filter="data")
            top = Path(scratch, folder.parent.name)
            for shared in filter(Path.is_file, top.iterdir()):
                if not folder.with_name(shared.name).exists():
                    shared.replace(folder.with_name(shared.name))
            if not _is_there(folder):  # another run may have been faster
                (top / folder.name).replace(folder)
    except (OSError, HTTPException) as error:
        raise InputError(f"{url} could not be downloaded: {error}", advice) from None


def _is_there(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _git(folder: Path, *arguments: str) -> None:
    # Inside a git hook these would point the commands at the caller's repository.
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {key: value for key, value in os.environ.items() if key not in inherited}
    subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env=environment | {"GIT_TERMINAL_PROMPT": "0"},
        capture_output=True,
        errors="replace",
        check=True,
    )
