"""The first stage: check an experiment's inputs, and write data/<name> from them.

Every run of the workflow starts here, so an unchanged experiment costs one `stat` per file and
no heavy import. A prepared file is rewritten only when its content changes, which is how
Snakemake comes to rerun just the stages that depend on it.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from tdsv.config.experiment import Config
from tdsv.data.inputs import Inputs, stamp
from tdsv.data.summary import Summary
from tdsv.digests import PACKAGE, to_json
from tdsv.errors import InputError
from tdsv.files import lock, write_if_changed, write_text

# Prepared data depends on all other keys.
UNUSED_KEYS = {
    "systems",
    "define",
    "false_accept_percent",
    "protocol",
    "binding",
    "augmentation",
    "shards",
    "seeds",
}
FINGERPRINT = ".fingerprint.json"
WRITTEN = ".written.json"
DECODED = ".decoded.json"


def prepare(config: Config, directory: Path, dry_run: bool = False) -> Summary:
    """Bring `directory` up to date, or raise one InputError with every problem in the inputs.

    A dry run raises CorpusAbsent where it would have to fetch or synthesize.
    """
    directory = Path(directory).absolute()
    used = config.model_dump(exclude=UNUSED_KEYS), config.simulated
    settings = to_json([os.getcwd(), directory, used])
    if not _is_current(directory, settings):
        with lock(directory / ".lock"):
            if not _is_current(directory, settings):
                _rebuild(config, directory, settings, dry_run)
    return Summary.read(directory / "summary.json")


def _is_current(directory: Path, settings: str) -> bool:
    try:
        known_settings, stamps = json.loads((directory / FINGERPRINT).read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    return known_settings == settings and all(stamp(path) == old for path, old in stamps.items())


def _rebuild(config: Config, directory: Path, settings: str, dry_run: bool) -> None:
    from tdsv.corpora.catalog import read_corpus
    from tdsv.data.checks import check_corpus
    from tdsv.data.layout import lay_out
    from tdsv.data.lexicon import Lexicon
    from tdsv.data.survey import survey
    from tdsv.data.unreadable import settle_unreadable

    inputs = Inputs()
    for module in (*PACKAGE.glob("data/*.py"), *PACKAGE.glob("corpora/*.py")):
        inputs.watch(module)  # a new version may prepare the same inputs differently
    corpus = read_corpus(config, directory, inputs, dry_run)
    given = list(map(Path, config.lexicon))
    if phones := config.phones or corpus.phones:
        own = corpus.lexicons if corpus.phones else ()
        lexicon = Lexicon.of_language(Path(phones), [*given, *own], inputs)
    else:
        lexicon = Lexicon.gather(given, corpus.lexicons, inputs)
    contents, unreadable = survey(
        [*corpus.train.values(), *(corpus.evaluation[name] for name in sorted(corpus.used()))],
        config.sample_rate,
        config.allow_wav_commands,
        directory / DECODED,
        inputs,
    )
    check_corpus(corpus, contents, inputs)
    corpus = settle_unreadable(corpus, unreadable, config.skip_bad_audio, inputs)
    files = lay_out(corpus, contents, lexicon, config.simulated, inputs)
    _write(files, directory, inputs)
    stamps = inputs.stamps | {str(directory / name): stamp(directory / name) for name in files}
    write_text(directory / FINGERPRINT, json.dumps([settings, stamps]))


def _write(files: dict[str, str], directory: Path, inputs: Inputs) -> None:
    """Write `files`, and remove those of an earlier run that are no longer among them."""
    record = directory / WRITTEN
    stale = set(json.loads(record.read_bytes()) if record.exists() else ()) - files.keys()
    _refuse_to_overwrite([directory / name for name in (*files, *stale)], inputs)
    write_if_changed(record, json.dumps(sorted({*files, *stale})))
    for name in stale:
        (directory / name).unlink(missing_ok=True)
        with suppress(OSError):
            (directory / name).parent.rmdir()
    for name, text in files.items():
        write_if_changed(directory / name, text)
    write_if_changed(record, json.dumps(sorted(files)))


def _refuse_to_overwrite(outputs: list[Path], inputs: Inputs) -> None:
    names = {path.name for path in outputs}
    read = {os.path.realpath(path) for path in inputs.stamps if os.path.basename(path) in names}
    for path in outputs:
        if os.path.join(os.path.realpath(path.parent), path.name) in read:
            raise InputError(
                f"{path} is an input, but the experiment would write its prepared data there: "
                "give the experiment another `name`, or move the input"
            )
