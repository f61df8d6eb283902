"""Reading the user's files, noting which were consulted and everything that is wrong with them."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tdsv.errors import InputError

MAX_PROBLEMS_PER_FILE = 100
FENCE = re.compile(r"```[\w.-]*")  # around a table that was copied from Markdown

Stamp = str  # changes whenever the file does; empty for a file that is not there


def stamp(path: Path | str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    # The change time catches a file that was replaced with its modification time preserved.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def composed(text: str) -> str:
    """One form for é, which is one character in most files, and two in macOS's file names."""
    return unicodedata.normalize("NFC", text)


class Inputs:
    """Readers report here and carry on, so that one run shows the user every problem."""

    def __init__(self) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.problems: list[str] = []
        self._found: dict[str, set[int]] = {}
        self._spellings: dict[str, str] = {}

    def watch(self, path: Path | str) -> Stamp:
        """Note that the result depends on `path`, or on its absence. Call it before reading."""
        name = os.fspath(path)
        if name not in self.stamps:
            self.stamps[name] = stamp(name)
        return self.stamps[name]

    def respell(self, ids: str) -> str:
        """Each id as it was first typed, whether its accents are composed here or not."""
        if ids.isascii():
            return ids
        return re.sub(r"\S+", lambda m: self._spellings.setdefault(composed(m[0]), m[0]), ids)

    def report(self, path: Path | str, line: int, problem: str) -> None:
        """`line` counts from 1; 0 stands for the whole file."""
        found = self._found.setdefault(str(path), set())
        found.add(hash((line, problem)))  # protocols that share trials report them again
        if len(found) <= MAX_PROBLEMS_PER_FILE:
            self.problems.append(f"{place(path, line)}: {problem}")

    def raise_problems(self) -> None:
        more = [
            f"{path}: and {len(found) - MAX_PROBLEMS_PER_FILE} more problems"
            for path, found in self._found.items()
            if len(found) > MAX_PROBLEMS_PER_FILE
        ]
        if self.problems:
            raise InputError(*dict.fromkeys(self.problems), *more)

    def children(self, folder: Path) -> list[Path]:
        """What a folder holds, sorted, without hidden files. Nothing if it is not a folder."""
        self.watch(folder)
        if not folder.is_dir():
            return []
        try:
            return [folder / name for name in sorted(os.listdir(folder)) if name[0] != "."]
        except OSError as error:
            self.report(folder, 0, f"cannot be read: {error.strerror}")
            return []

    def lines(self, path: Path) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, stripped, with their numbers. It reads the file at once."""
        self.watch(path)
        try:
            text = path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            self.report(path, 0, "no such file")
        except OSError as error:
            self.report(path, 0, f"cannot be read: {error.strerror}")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            self.report(path, line, "not UTF-8 text: save the file as UTF-8")
        else:
            if "\0" not in text:
                rows = enumerate(map(str.strip, text.split("\n")), 1)
                return (row for row in rows if row[1] and not FENCE.fullmatch(row[1]))
            self.report(path, 0, "not UTF-8 text: save the file as UTF-8")
        return iter(())

    def table(self, path: Path, optional: bool = False) -> dict[str, tuple[int, str]]:
        """A Kaldi table: for the id that starts each line, the line's number and its rest."""
        rows: dict[str, tuple[int, str]] = {}
        if optional and not self.watch(path):
            return rows
        for number, line in self.lines(path):
            key, *rest = line.split(maxsplit=1)
            if (key := self.respell(key)) in rows:
                self.report(path, number, f"{key} is also on line {rows[key][0]}: keep one")
            else:
                rows[key] = number, "".join(rest)
        return rows


def place(path: Path | str, line: int) -> str:
    return f"{path}:{line}" if line else str(path)
