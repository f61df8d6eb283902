"""The `tdsv` command. Each command imports only what it needs, so that it starts quickly."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import tdsv
from tdsv.errors import InputError

REJECTED, ERROR = 1, 2


class Result(NamedTuple):
    data: Any  # for --json
    text: str
    status: int = 0


def _enroll(args: argparse.Namespace) -> Result:
    verifier = tdsv.Verifier(args.model, args.store)
    if args.command == "add":
        known = verifier.add(args.name, args.say)
    else:
        known = verifier.enroll(args.name, args.say, overwrite=args.overwrite)
    text = (
        f"Enrolled {known.name}: {known.recordings} recordings, {known.speech_s:.1f} s of speech."
    )
    return Result(asdict(known), text)


def _verify(args: argparse.Namespace) -> Result:
    if len(args.say) > 1:
        raise InputError("verify takes one --say TEXT FILE.")
    verifier = tdsv.Verifier(args.model, args.store, args.false_accept_percent)
    ((text, recording),) = args.say
    decision = verifier.verify(args.name, text, recording, explain=args.explain)
    line = (
        f"{'accepted' if decision else f'rejected ({decision.reason})'}: "
        f"score {decision.score:.2f}, threshold {decision.threshold:.2f} "
        f"(voice {decision.speaker_score:.2f}, words {decision.text_score:.2f})"
    )
    if decision.slip:
        line += f"\n{decision.slip}"
    return Result(asdict(decision), line, 0 if decision else REJECTED)


def _list(args: argparse.Namespace) -> Result:
    speakers = tdsv.Store(args.store).speakers()
    lines = (f"{s.name}\t{s.recordings} recordings\t{s.speech_s:.1f} s" for s in speakers)
    return Result([asdict(speaker) for speaker in speakers], "\n".join(lines))


def _delete(args: argparse.Namespace) -> Result:
    tdsv.Store(args.store).delete(args.name)
    return Result({"deleted": args.name}, f"Deleted {args.name}.")


def _prompt(args: argparse.Namespace) -> Result:
    if args.count is not None and args.count < 1:
        raise InputError("--count must be at least 1.")
    if args.enroll:
        prompts = tdsv.enrollment_prompts(*filter(None, [args.count]))
    else:
        prompts = [tdsv.verification_prompt() for _ in range(args.count or 1)]
    return Result({"prompts": prompts}, "\n".join(prompts))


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
    import tdsv.kaldi.kalpy_binding  # noqa: F401  (says how to get Kaldi if it is missing)
    from tdsv.recipe.loading import RECIPE_ROOT, read_config

    # Snakemake answers a missing or malformed file with a traceback.
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", type=Path, nargs="*", default=[])
    for path in parser.parse_known_args(options)[0].configfile:
        read_config(path)
    snakefile = str(RECIPE_ROOT / "Snakefile")
    os.execv(
        sys.executable, [sys.executable, "-m", "snakemake", "--snakefile", snakefile, *options]
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tdsv",
        description="Text-prompted speaker verification.",
        epilog="Exit status: 0 done or accepted, 1 rejected, 2 error.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    shared: dict[str, dict[str, Any]] = {
        "--model": {"required": True, "metavar": "DIR", "help": "a bundle: exp/<name>/verifier"},
        "--store": {"required": True, "metavar": "DIR", "help": "the folder of voiceprints"},
        "name": {"metavar": "NAME", "help": "the speaker"},
        "--say": {
            **{"required": True, "nargs": 2, "action": "append", "metavar": ("TEXT", "FILE")},
            "help": "words, and a recording of them",
        },
    }

    def command(name: str, action: Callable, summary: str, *uses: str) -> Callable:
        own = commands.add_parser(name, help=summary, description=summary)
        own.set_defaults(action=action)
        for argument in uses:
            own.add_argument(argument, **shared[argument])
        own.add_argument("--json", action="store_true", help="print the result as JSON")
        return own.add_argument

    add = command("enroll", _enroll, "store a voiceprint", *shared)
    add(
        "--overwrite", action="store_true", help="replace the speaker's voiceprint, if there is one"
    )
    command("add", _enroll, "add recordings to a voiceprint", *shared)
    add = command("verify", _verify, "is it the right voice, and the right words?", *shared)
    add("--explain", metavar="FILE", help="write each phone's part: .png, .svg, .pdf or .TextGrid")
    add("--false-accept-percent", type=float, metavar="P", help="instead of the bundle's rate")
    command("list", _list, "list the enrolled speakers", "--store")
    command("delete", _delete, "delete a voiceprint", "--store", "name")
    add = command("prompt", _prompt, "print an unpredictable phrase to verify with")
    add("--enroll", action="store_true", help="print a set that covers the vocabulary instead")
    add("--count", type=int, metavar="N", help="how many (default 1; to enrol 6, and at least 3)")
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
    commands.add_parser("run", help="run the recipe here; takes Snakemake's options")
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
            print(json.dumps({"error": message}))
        return ERROR
    return result.status
