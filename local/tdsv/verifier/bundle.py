"""A verifier bundle: a folder with all that verification needs, and no audio and no pickle."""

import hashlib
import json
import secrets
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tdsv.data.lexicon import Lexicon
from tdsv.errors import InputError
from tdsv.kaldi.binding import Model, open_binding
from tdsv.scoring.calibration import Calibration
from tdsv.scoring.fusion import Fusion
from tdsv.scoring.scorer import Scorer
from tdsv.speaker.adaptation import Adaptation
from tdsv.speaker.likelihood import Panel
from tdsv.speaker.storage import Speakers, read_base
from tdsv.verifier.formats import FORMAT, current_manifest

MANIFEST = "bundle.json"


@dataclass(frozen=True)
class StreamFiles:
    settings: Mapping[str, Any]
    base: Path
    cohort: Sequence[Path]


def write_bundle(
    directory: Path,
    streams: Sequence[StreamFiles],
    files: Mapping[str, Path],
    facts: Mapping[str, Any],
) -> None:
    """`files` are aligner.mdl, aligner.npz and lexicon.txt; `facts` go into the manifest."""
    sources, listed = dict(files), []
    for k, stream in enumerate(streams):
        cohort = {f"stream{k}-cohort{i}.npy": path for i, path in enumerate(stream.cohort)}
        sources |= {f"stream{k}.npz": stream.base, **cohort}
        listed.append(
            {"settings": stream.settings, "base": f"stream{k}.npz", "cohort": list(cohort)}
        )

    # Voiceprints depend on these alone, so they outlast a new lexicon, cohort or threshold.
    models = hashlib.sha256(str(facts["sample_rate"]).encode() + files["aligner.mdl"].read_bytes())
    for stream in streams:
        used = [stream.settings[part] for part in ("features", "aligner", "adaptation")]
        models.update(json.dumps(used, sort_keys=True).encode())
        models.update(read_base(stream.base)[0].means.tobytes())
    sizes = {name: path.stat().st_size for name, path in sources.items()}
    manifest = {"format": FORMAT, "models": models.hexdigest()[:16], "sizes": sizes}

    partial = directory.with_name(f".{secrets.token_hex(8)}.partial")
    partial.mkdir(parents=True)
    try:
        for name, path in sources.items():
            shutil.copyfile(path, partial / name)
        (partial / MANIFEST).write_text(
            json.dumps({**manifest, "streams": listed, **facts}, indent=1)
        )
        shutil.rmtree(directory, ignore_errors=True)
        partial.rename(directory)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def read_manifest(directory: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((directory / MANIFEST).read_bytes())
        manifest = current_manifest(manifest, directory)
        sizes = manifest["sizes"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{directory} is not a verifier bundle: it has no readable {MANIFEST}. "
            "A run with the system `default` writes one to exp/<name>/verifier."
        ) from None
    for name, size in sizes.items():
        if not (directory / name).is_file() or (directory / name).stat().st_size != size:
            raise InputError(f"{directory / name} is missing or damaged: copy the bundle again.")
    return manifest


@dataclass(frozen=True)
class Bundle:
    manifest: Mapping[str, Any]
    lexicon: Lexicon
    aligner: Model
    fusion: Fusion
    adaptations: Sequence[Adaptation]
    calibration: Calibration

    @classmethod
    def open(cls, directory: Path) -> "Bundle":
        manifest, scorers = read_manifest(directory), []
        for stream in manifest["streams"]:
            base, self_loops = read_base(directory / stream["base"])
            cohort = Speakers([directory / name for name in stream["cohort"]], base)
            panel, owners = Panel(list(cohort.values()), remember=True), cohort.speaker_of.values()
            scorers.append(Scorer(base, self_loops, stream["settings"], panel, list(owners)))
        lexicon = Lexicon.open(directory / "lexicon.txt")
        return cls(
            manifest,
            lexicon,
            open_binding().Model((directory / "aligner.mdl").read_bytes()),
            Fusion(read_base(directory / "aligner.npz")[0], scorers, lexicon),
            [Adaptation(s.base, s.self_loops, s.settings["adaptation"]) for s in scorers],
            Calibration.from_dict(manifest["calibration"]),
        )

    @property
    def front_ends(self) -> list[Mapping[str, Any]]:
        """The aligner's, then each stream's."""
        streams = [stream.settings for stream in self.fusion.streams]
        return [system["features"] for system in (streams[0]["aligner"], *streams)]
