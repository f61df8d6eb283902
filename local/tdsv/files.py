"""Writing files so that a crash, a full disk or a second process never spoils one."""

import fcntl
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic(path: Path, mode: int = 0o666, partial_name: str = "") -> Iterator[BinaryIO]:
    """Open `path` for writing. It takes its new content only when the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(partial_name or f".{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as file:
        file.write(text.encode())


def write_if_changed(path: Path, text: str) -> None:
    """Leave an unchanged file alone, so that Snakemake reruns nothing on its account."""
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(path, text)


def sync(path: Path) -> None:
    """Make a file's content, or a folder's list of names, outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def lock(path: Path, waiting: str = "", *, shared: bool = False, mode: int = 0o666) -> BinaryIO:
    """Wait for a lock, which lasts until the returned file is closed or the process ends.

    `waiting` is printed if another holds it. NFS needs the file open for reading and writing.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, mode), "r+b")
    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        if waiting:
            print(waiting, file=sys.stderr)
        fcntl.flock(file, kind)
    return file
