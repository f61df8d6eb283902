"""A folder of voiceprints, with the bundles that they need. Only its owner can read it."""

import hashlib
import os
import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from tdsv.errors import BadVoiceprint, InputError, NothingToUndo, UnknownSpeaker
from tdsv.files import atomic, lock, sync
from tdsv.verifier.bundle import Bundle, write_bundle
from tdsv.verifier.ledger import Event, Ledger
from tdsv.verifier.recordings import Samples
from tdsv.verifier.voiceprint import Enrolled, Stored, Voiceprint, opened

SUFFIX, BEFORE_ADD = ".voiceprint", ".before-add"
WITNESS = ".needed-by"  # in a kept bundle: the voiceprint that needed it when last checked
MAX_NAME_LENGTH = 256


def checked_name(name: str) -> str:
    """Any printable text. Composed, so that José is one name however it was typed."""
    composed = unicodedata.normalize("NFC", name)
    controls = any(unicodedata.category(c) in ("Cc", "Cs") for c in composed)
    if not composed.strip() or len(composed) > MAX_NAME_LENGTH or controls:
        raise InputError(
            f"A name needs 1 to {MAX_NAME_LENGTH} printable characters, not {name[:40]!r}."
        )
    return composed


class Store:
    """Files are named by a digest of the name, so that no name is ever a path."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory).absolute()
        self.ledger = Ledger(self.directory / "state.sqlite")

    def __contains__(self, name: str) -> bool:
        return self._path(name).exists()

    def speakers(self) -> list[Enrolled]:
        """Everyone whose voiceprint can be read, by name."""
        return self.survey()[0]

    def survey(self) -> tuple[list[Enrolled], list[str]]:
        """The speakers, and what is wrong with each voiceprint that cannot be read."""
        self._must_exist()
        found, problems = [], []
        for path in self.directory.glob(f"*{SUFFIX}"):
            try:
                with opened(path) as stored:
                    found.append(stored.enrolled)
            except FileNotFoundError:  # deleted meanwhile
                continue
            except (BadVoiceprint, OSError) as error:
                problems.append(str(error))
        return sorted(found, key=lambda enrolled: enrolled.name), problems

    def enrolled(self, name: str) -> Enrolled:
        with self.open(name) as stored:
            return stored.enrolled

    def delete(self, name: str) -> None:
        """The voiceprint, its audio, its state before an `add`, its challenge and its lockout."""
        path = self._known(name)
        with self.changing():
            path.with_suffix(BEFORE_ADD).unlink(missing_ok=True)
            path.unlink(missing_ok=True)
            sync(self.directory)
            self.ledger.forget(checked_name(name))
            self._drop_unneeded()

    def undo(self, name: str) -> Enrolled:
        """Take back the last `add`."""
        path = self._known(name)
        with self.changing():
            if not path.with_suffix(BEFORE_ADD).exists():
                raise NothingToUndo(f"The last change to '{name}' was no `add`.")
            path.with_suffix(BEFORE_ADD).replace(path)
            sync(self.directory)
            known = self.enrolled(name)
            self.ledger.log("undo", known.name, bundle=known.bundle)
        return known

    def unlock(self, name: str) -> None:
        """Lift a lockout, and forget the failures that led to it."""
        self._known(name)
        self.ledger.unlock(checked_name(name))

    def audit(self, name: str | None = None, last: int | None = None) -> list[Event]:
        """What happened, oldest first: all of it, or one name's, or only the `last` so many."""
        self._must_exist()
        return self.ledger.events(None if name is None else checked_name(name), last)

    @contextmanager
    def open(self, name: str) -> Iterator[Stored]:
        try:
            with opened(self._path(name)) as stored:
                yield stored
        except FileNotFoundError:
            self._known(name)
            raise

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One writer at a time, among threads and processes. Readers need not wait."""
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with lock(self.directory / ".lock", mode=0o600):
            # What a killed writer left is a voiceprint too, and must not outlive a deletion.
            (self.directory / ".partial").unlink(missing_ok=True)
            yield

    def write(
        self, event: str, voiceprint: Voiceprint, audio: Sequence[tuple[str, Samples]]
    ) -> Enrolled:
        """Within `changing`, once its bundle is kept. The event "add" can be undone."""
        path = self._path(voiceprint.name)
        before = path.with_suffix(BEFORE_ADD)
        if event == "add":
            with atomic(before, 0o600, ".partial") as file:
                file.write(path.read_bytes())
            sync(before)
        else:
            before.unlink(missing_ok=True)
        with atomic(path, 0o600, ".partial") as file:
            voiceprint.write(file, audio)
        sync(self.directory)
        self.ledger.log(event, voiceprint.name, bundle=voiceprint.bundle)
        self._drop_unneeded(voiceprint.bundle)
        return self.enrolled(voiceprint.name)

    def bundles(self) -> dict[str, Path]:
        """Those that it keeps, by id."""
        return {path.name: path for path in self.directory.glob("bundles/[!.]*")}

    def keep(self, bundle: Bundle) -> None:
        """Within `changing`."""
        if bundle.id not in self.bundles():
            (self.directory / "bundles").mkdir(0o700, exist_ok=True)
            write_bundle(bundle.files, self.directory / "bundles" / bundle.id)

    def _drop_unneeded(self, needed: str = "") -> None:
        for name, folder in self.bundles().items():
            if name != needed and not self._is_needed(folder):
                folder.rename(folder.with_name(f".{name}.unneeded"))  # so that none is half there
        for folder in self.directory.glob("bundles/.*"):
            shutil.rmtree(folder, ignore_errors=True)

    def _is_needed(self, folder: Path) -> bool:
        """A damaged voiceprint may yet be restored, so it counts as needing every bundle."""
        witness = folder / WITNESS
        first = [self.directory / witness.read_text()] if witness.exists() else []
        for path in filter(Path.is_file, chain(first, self.directory.glob(f"*{SUFFIX}"))):
            with suppress(BadVoiceprint, OSError), opened(path) as stored:
                if stored.header["bundle"] != folder.name:
                    continue
            witness.touch(0o600)
            witness.write_text(path.name)
            return True
        return False

    def _path(self, name: str) -> Path:
        return self.directory / (hashlib.sha256(checked_name(name).encode()).hexdigest() + SUFFIX)

    def _known(self, name: str) -> Path:
        if name not in self:
            raise UnknownSpeaker(f"Nobody is enrolled as '{name}' in {self.directory}.") from None
        return self._path(name)

    def _must_exist(self) -> None:
        if not self.directory.is_dir():
            raise InputError(f"There is no store at {self.directory}.")
