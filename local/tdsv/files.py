"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import secrets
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
