"""Which bundle serves whom: the one that the caller names, or one that the store keeps."""

import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tdsv.errors import BadBundle
from tdsv.verifier import format1
from tdsv.verifier.bundle import Bundle
from tdsv.verifier.store import Store
from tdsv.verifier.voiceprint import Voiceprint


class Shelf:
    """The named bundle may be missing, as after `rm -r exp`, if the store has any."""

    def __init__(self, model: Path | None, store: Store, lexicon: Path | None) -> None:
        self._model, self._store, self._lexicon = model, store, lexicon
        self._kept: dict[str, Bundle] = {}
        self._turn = threading.Lock()
        self._named = None
        if model and (model.exists() or not store.bundles()):
            self._named = self._open(model)

    @property
    def named(self) -> Bundle:
        if self._named:
            return self._named
        cause = f"There is no bundle at {self._model}" if self._model else "No bundle is named"
        raise BadBundle(f"{cause}: give one with --model, such as exp/<name>/verifier.")

    @property
    def usual(self) -> Bundle:
        """The named one, or else the latest that the store took in."""
        if self._named or not (kept := self._store.bundles()):
            return self.named
        return self._from(max(kept.values(), key=lambda folder: folder.stat().st_mtime))

    def voiceprint(self, name: str) -> tuple[Voiceprint, Bundle]:
        with suppress(BadBundle):  # an upgrade may take a bundle away between two reads
            return self._voiceprint(name)
        return self._voiceprint(name)

    def _voiceprint(self, name: str) -> tuple[Voiceprint, Bundle]:
        with self._store.open(name) as stored:
            bundle = self.serving(name, stored.header["bundle"], stored.header["models"])
            return stored.voiceprint(bundle), bundle

    def serving(self, name: str, enrolled_on: str, models: str) -> Bundle:
        """The named one if it has the same models, so that a new cohort or threshold applies."""
        if self._named and self._named.models == models:
            return self._named
        if folder := self._store.bundles().get(enrolled_on):
            return self._from(folder)
        aside = self._model and format1.set_aside(self._model)
        if aside and aside.exists() and (bundle := self._open(aside)).id == enrolled_on:
            return bundle
        raise BadBundle(
            f"'{name}' was enrolled with another bundle ({enrolled_on}), of which the store has no "
            "copy. Use that bundle once, or enrol again with --overwrite (overwrite=True)."
        )

    def _from(self, folder: Path) -> Bundle:
        if bundle := self._kept.get(folder.name):
            return bundle
        with self._turn:
            bundle = self._kept.get(folder.name) or self._open(folder)
            needed = self._store.bundles()
            self._kept = {k: b for k, b in self._kept.items() if k in needed} | {bundle.id: bundle}
        return bundle

    def _open(self, folder: Path) -> Bundle:
        bundle = Bundle.open(folder)
        if not self._lexicon:
            return bundle
        lexicon = bundle.fusion.lexicon.extended(self._lexicon)
        return replace(bundle, fusion=replace(bundle.fusion, lexicon=lexicon))
