"""From the `corpus` key of a config to a Corpus."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdsv.corpora import an4, demo, kaldi, speechocean762, timit, yoho
from tdsv.corpora.protocols import registered
from tdsv.corpora.request import Request
from tdsv.data.corpus import Corpus, merge
from tdsv.data.datadir import read_datadir
from tdsv.data.inputs import Inputs

Reader = Callable[[Request], Corpus]

EXPERIMENTS: dict[str, Reader] = {
    "an4": an4.prepare_an4,
    "demo": demo.prepare_demo,
    "kaldi": kaldi.prepare_kaldi,
    "speechocean762": speechocean762.prepare_speechocean762,
    "yoho": yoho.prepare_yoho,
}
TRAINING: dict[str, Reader] = {
    "speechocean762": speechocean762.read_training,
    "timit": timit.prepare_timit,
}
# Corpora with too few speakers of their own to train on.
BORROWED_TRAINING = {"an4": [{"kind": "speechocean762"}], "yoho": [{"kind": "speechocean762"}]}


def read_corpus(config: dict[str, Any], directory: Path, inputs: Inputs) -> Corpus:
    options = config["corpus"]
    corpora = Path(config.get("corpora") or "corpora").expanduser().absolute()
    request = Request(options, config.get("seed", 0), corpora, directory, inputs)
    corpus = EXPERIMENTS[options["kind"]](request)

    items = options.get("train", BORROWED_TRAINING.get(options["kind"], []))
    parts = [_training(item, request) for item in (items if isinstance(items, list) else [items])]
    own = [] if "train" in options else [corpus.train]
    protocols = dict(corpus.protocols)
    if "main" in protocols and (half := registered(protocols["main"], corpus.evaluation)).trials:
        protocols["registered"] = half
    return replace(
        corpus,
        train=merge([*(part.train for part in parts), *own]),
        protocols=protocols,
        lexicons=tuple(dict.fromkeys(path for c in (corpus, *parts) for path in c.lexicons)),
    )


def _training(item: str | dict[str, Any], request: Request) -> Corpus:
    if isinstance(item, dict):
        return TRAINING[item["kind"]](replace(request, options=item))
    return Corpus(train=read_datadir(Path(item).expanduser(), request.inputs))
