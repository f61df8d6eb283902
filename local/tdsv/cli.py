"""The `tdsv` command. Each command imports only what it needs, so that it starts quickly."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

import tdsv
from tdsv import commands
from tdsv.commands import ERROR, Result
from tdsv.errors import InputError, as_json


def _evaluate(args: argparse.Namespace) -> Result:
    from tdsv.evaluation.summary import aligned

    if len(args.scores) > 1 or args.speakers:
        rows = tdsv.compare_scores(args.scores, args.trials, args.det, args.llr, args.speakers)
    else:
        rows = tdsv.evaluate_scores(args.scores[0], args.trials, args.det, args.llr)
    cells = {key: [row.get(key, "") for row in rows] for some in rows for key in some}
    columns = {
        key: [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in own]
        for key, own in cells.items()
    }
    return Result(rows, "\n".join(aligned(columns)))


def _validate(args: argparse.Namespace) -> Result:
    from snakemake.cli import parse_config
    from snakemake.utils import update_config

    from tdsv.config.experiment import Config
    from tdsv.recipe.catalogue import Catalogue
    from tdsv.recipe.experiment import Experiment
    from tdsv.recipe.loading import read_config, typed

    given: dict[str, Any] = {}
    for layer in (*map(read_config, args.configfile), typed(parse_config(args.config))):
        update_config(given, layer)  # as a run would
    config = Config.parse(given)
    experiment = Experiment.prepare(config, Catalogue(config))
    experiment.lineup()
    assert experiment.summary
    return Result(asdict(experiment.summary), f"{experiment.summary}\nNo problems found.")


def _clean(args: argparse.Namespace) -> Result:
    from tdsv.recipe.shared import SHARED, clean

    sizes = clean(args.dry_run)
    text = (
        f"{'Would remove' if args.dry_run else 'Removed'} {len(sizes)} folders of {SHARED} that no "
        f"experiment uses, {sum(sizes.values()) / 1e6:,.0f} MB."
    )
    return Result({"folders": list(map(str, sizes)), "bytes": sum(sizes.values())}, text)


def _run(options: Sequence[str]) -> NoReturn:
    if {"-h", "--help"} & set(options):
        from tdsv.recipe.usage import usage

        print(usage())
        sys.exit()
    if not find_spec("_kalpy"):
        import tdsv.kaldi.kalpy_binding  # noqa: F401  (says how to get Kaldi)
    from tdsv.recipe.loading import RECIPE_ROOT, read_config

    # Snakemake answers a missing or malformed file with a traceback.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", type=Path, nargs="*", default=[])
    for path in parser.parse_known_args(options)[0].configfile:
        read_config(path)
    snakemake = sys.executable, "-m", "tdsv.recipe.launch"
    os.execv(sys.executable, [*snakemake, "--snakefile", str(RECIPE_ROOT / "Snakefile"), *options])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tdsv",
        description="Text-prompted speaker verification.",
        epilog="Exit status: 0 done or accepted, 1 rejected, 2 error.",
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    shared: dict[str, dict[str, Any]] = {
        "--model": {"required": True, "metavar": "DIR", "help": "a bundle: exp/<name>/verifier"},
        "--store": {"required": True, "metavar": "DIR", "help": "the folder of voiceprints"},
        "name": {"metavar": "NAME", "help": "the speaker"},
        "--say": {
            **{"required": True, "nargs": 2, "action": "append", "metavar": ("TEXT", "FILE")},
            "help": "words, and a recording of them",
        },
        "--lexicon": {"metavar": "FILE", "help": 'more words, as lines "WORD P H O N E S"'},
        "--keep-audio": {"action": "store_true", "help": "keep the recordings, for `tdsv upgrade`"},
        "--explain": {
            "metavar": "FILE",
            "help": "show why, in a .png, .svg, .pdf or .TextGrid",
        },
        "--false-accept-percent": {
            "type": float,
            "metavar": "P",
            "help": "for another threshold",
        },
    }

    def command(name: str, action: Callable, summary: str, *uses: str) -> Callable:
        own = subparsers.add_parser(name, help=summary, description=summary)
        own.set_defaults(action=action)
        for argument in uses:
            own.add_argument(argument, **shared[argument])
        own.add_argument("--json", action="store_true", help="print the result as JSON")
        return own.add_argument

    person = "--model", "--store", "name", "--lexicon"
    judging = "--explain", "--false-accept-percent"
    add = command("enroll", commands.enroll, "store a voiceprint", *person, "--say", "--keep-audio")
    add("--overwrite", action="store_true", help="replace the speaker's voiceprint, if any")
    command("add", commands.enroll, "add recordings to one", *person, "--say", "--keep-audio")
    command("undo", commands.undo, "take back the last add", "--store", "name")
    command("verify", commands.verify, "the right voice and words?", *person, "--say", *judging)
    command("challenge", commands.challenge, "draw a prompt that can be answered once", *person)
    add = command("answer", commands.answer, "judge the answer to a challenge", *person, *judging)
    add("id", metavar="ID", help="the challenge's")
    add("audio", metavar="FILE", help="the recording")
    command("unlock", commands.unlock, "lift a lockout", "--store", "name")
    command("list", commands.speakers, "list the enrolled speakers", "--store")
    command("delete", commands.delete, "delete all that is kept of a speaker", "--store", "name")
    add = command("audit", commands.audit, "print enrolments, deletions and decisions", "--store")
    add("name", nargs="?", metavar="NAME", help="only this speaker's")
    add("--last", type=int, metavar="N", help="only the latest so many")
    bundle = "--model", "--store", "--lexicon"
    command("upgrade", commands.upgrade, "move speakers to a new bundle", *bundle)
    add = command("adapt", commands.adapt, "fit a bundle to your audio", "--model", "--lexicon")
    add("--data", required=True, metavar="KALDI_DIR", help="10 or more people who will not enrol")
    add("--out", required=True, metavar="DIR", help="the new bundle")
    serving = *bundle, "--keep-audio", "--false-accept-percent"
    add = command("serve", commands.serve, "serve over HTTP, with the key TDSV_API_KEY", *serving)
    add("--host", default="127.0.0.1", metavar="H", help="the address (default: %(default)s)")
    add("--port", type=int, default=8000, metavar="N", help="default 8000; 0 takes a free one")
    add("--workers", type=int, metavar="N", help="processes (default: one per core, up to 8)")
    add = command("prompt", commands.prompt, "print an unpredictable phrase to verify with")
    add("--enroll", action="store_true", help="print a set that covers the vocabulary instead")
    add("--count", type=int, metavar="N", help="how many (default 1; to enrol 6, and at least 4)")
    add = command("evaluate", _evaluate, "error rates of score files from any toolkit")
    add("scores", type=Path, nargs="+", metavar="SCORES")
    add("--speakers", "--utt2spk", type=Path, metavar="FILE", help="an utt2spk, for intervals")
    add("--trials", type=Path, metavar="FILE", help="the labels, if the scores have none")
    add("--det", type=Path, metavar="FILE", help="draw the DET curve: .svg, .pdf or .png")
    add("--llr", action="store_true", help="scores are log-likelihood ratios: add Cllr and DCF")
    add = command("validate", _validate, "check an experiment's inputs, and summarize them")
    add("--configfile", type=Path, nargs="+", required=True, metavar="FILE")
    add("--config", nargs="+", default=[], metavar="KEY=VALUE", help="override the file's keys")
    add = command("clean", _clean, "remove the files in exp/shared that no experiment uses")
    add("--dry-run", "-n", action="store_true", help="only say what would be removed")
    subparsers.add_parser("run", help="run the recipe here; takes Snakemake's options")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    args = None if arguments[:1] == ["run"] else _parser().parse_args(arguments)
    try:
        if args is None:
            _run(arguments[1:])
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # more only slow down small products
        result = args.action(args)
        if output := json.dumps(result.data) if args.json else result.text:
            print(output, flush=True)
    except Exception as error:  # a traceback would exit with 1, which means "rejected"
        message = str(error) if isinstance(error, InputError | OSError) else repr(error)
        print(f"tdsv: error: {message}", file=sys.stderr)
        if args and args.json:
            known = isinstance(error, InputError) and as_json(error)
            print(json.dumps(known or {"error": message, "code": "failure"}))
        return ERROR
    return result.status
