"""Every setting with its default and description, for the docs, `--help` and editors.

`python -m tdsv.recipe.reference docs/settings.md` writes the docs' page again.
"""

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel

from tdsv.config import acoustic, adaptation, corpus
from tdsv.config.derived import Derived
from tdsv.config.experiment import Config
from tdsv.config.systems import FusedSystem
from tdsv.scoring.normalizations import NORMALIZATIONS
from tdsv.streams.kinds import KINDS, stream_class

BLOCKS: dict[str, list[type[BaseModel]]] = {
    "features": [acoustic.Mfcc, acoustic.Lpcc],
    "base": [acoustic.Hmm, acoustic.Gmm, acoustic.Tied],
    "adaptation": [adaptation.Mllr, adaptation.Map, adaptation.BaumWelch],
}
CORPORA = (
    corpus.KaldiCorpus,
    corpus.An4,
    corpus.Speechocean,
    corpus.Librispeech,
    corpus.ArabicDigits,
    corpus.Yoho,
    corpus.Demo,
)
LIMITS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


class Setting(NamedTuple):
    block: str  # such as "features"; empty for the system itself
    kind: str
    name: str
    schema: Mapping[str, Any]  # JSON Schema

    @property
    def default(self) -> str:
        return (
            json.dumps(self.schema["default"]).replace('"', "") if "default" in self.schema else ""
        )

    @property
    def allowed(self) -> str:
        rules = {**self.schema.get("anyOf", [{}])[0], **self.schema}
        limits = [f"{sign} {rules[key]:g}" for key, sign in LIMITS.items() if key in rules]
        return ", ".join([*limits, *(f"`{each}`" for each in rules.get("enum", ()))])

    @property
    def meaning(self) -> str:
        return self.schema.get("description", "")


def settings_of(spec: type[BaseModel], block: str = "") -> Iterator[Setting]:
    properties = spec.model_json_schema()["properties"]
    kind = properties.get("kind", {}).get("default", "fusion" if spec is FusedSystem else "")
    for name, field in spec.model_fields.items():
        if name not in ("kind", "normalization", *BLOCKS) and (
            field.description or kind != "fusion"
        ):
            yield Setting(block, kind, name, properties[name])


def system_settings() -> Iterator[Setting]:
    for block, specs in BLOCKS.items():
        yield from (setting for spec in specs for setting in settings_of(spec, block))
    for kind, formula in NORMALIZATIONS.items():
        yield from (Setting("normalization", kind, *pair) for pair in formula.settings.items())
    for kind in KINDS:
        yield from settings_of(stream_class(kind).Settings)
    yield from settings_of(FusedSystem)


def _table(settings: list[Setting]) -> str:
    """A setting that several kinds have alike stands once."""
    kinds: dict[tuple[str, ...], list[str]] = {}
    for each in settings:
        cells = f"`{each.name}`", each.default and f"`{each.default}`", each.allowed, each.meaning
        kinds.setdefault(cells, []).append(f"`{each.kind}`")
    rows: list[tuple[str, ...]] = [("kind", "key", "default", "allowed", "meaning"), ("---",) * 5]
    rows += [(", ".join(names), *cells) for cells, names in kinds.items()]
    first = 0 if settings[0].kind else 1
    return "".join(f"| {' | '.join(row[first:])} |\n" for row in rows)


def markdown() -> str:
    of_systems = list(system_settings())
    sections = {
        "An experiment": list(settings_of(Config)),
        "`corpus`": [setting for spec in CORPORA for setting in settings_of(spec)],
        "A system": [each for each in of_systems if not each.block],
        "A system from elsewhere, or a sum of systems": [
            setting for spec in get_args(Derived) for setting in settings_of(spec)
        ],
    }
    for block in *BLOCKS, "normalization":
        sections[f"A system's `{block}`"] = [each for each in of_systems if each.block == block]
    return (
        "# Settings\n\n"
        "<!-- Written by: python -m tdsv.recipe.reference docs/settings.md -->\n\n"
        "Every key, with its default. [Configuration](configuration.md) shows how to set them, and "
        "[Methods](methods.md)\nhas the formulas. Within a system, the first `kind` of each table "
        "is the default. A system with the key `fusion` needs no `kind`.\n"
    ) + "".join(f"\n## {title}\n\n{_table(rows)}" for title, rows in sections.items())


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(markdown(), "utf-8")
