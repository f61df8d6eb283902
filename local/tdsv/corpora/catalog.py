"""From the `corpus` key of a config to a Corpus."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tdsv.config.corpus import DataDirectory, LibrispeechTraining, SpeechoceanAdults, TrainingSource
from tdsv.config.experiment import Config
from tdsv.corpora import an4, arabic, demo, kaldi, librispeech, speechocean762, timit, yoho
from tdsv.corpora.protocols import registered
from tdsv.corpora.request import Request
from tdsv.data.corpus import Corpus, merge
from tdsv.data.datadir import read_datadir
from tdsv.data.inputs import Inputs

Reader = Callable[[Request], Corpus]


def _read_directory(request: Request[DataDirectory]) -> Corpus:
    return Corpus(train=read_datadir(Path(request.options.path).expanduser(), request.inputs))


EXPERIMENTS: dict[str, Reader] = {
    "an4": an4.prepare_an4,
    "arabic-speech-commands": arabic.prepare_arabic,
    "demo": demo.prepare_demo,
    "kaldi": kaldi.prepare_kaldi,
    "librispeech": librispeech.prepare_librispeech,
    "speechocean762": speechocean762.prepare_speechocean762,
    "yoho": yoho.prepare_yoho,
}
TRAINING: dict[str, Reader] = {
    "kaldi": _read_directory,
    "librispeech": librispeech.read_training,
    "speechocean762": speechocean762.read_training,
    "timit": timit.prepare_timit,
}
# Corpora with too few speakers of their own to train on.
BORROWED_TRAINING: dict[str, list[TrainingSource]] = {
    "an4": [SpeechoceanAdults(), LibrispeechTraining()],
    "librispeech": [SpeechoceanAdults(), LibrispeechTraining()],
    "yoho": [SpeechoceanAdults()],
}


def read_corpus(config: Config, directory: Path, inputs: Inputs, dry_run: bool) -> Corpus:
    options, corpora = config.corpus, Path(config.corpora).expanduser().absolute()
    request = Request(options, config.seed, corpora, directory, inputs, dry_run)
    corpus = EXPERIMENTS[options.kind](request)

    items = BORROWED_TRAINING.get(options.kind, []) if options.train is None else options.train
    parts = [TRAINING[item.kind](request.about(item)) for item in items]
    own = [corpus.train] if options.train is None else []
    protocols = dict(corpus.protocols)
    if "main" in protocols and (half := registered(protocols["main"], corpus.evaluation)).trials:
        protocols["registered"] = half
    return replace(
        corpus,
        train=merge([*(part.train for part in parts), *own]),
        protocols=protocols,
        lexicons=tuple(dict.fromkeys(path for c in (corpus, *parts) for path in c.lexicons)),
    )
