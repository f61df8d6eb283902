"""What the verifier's commands do and print. `cli` declares their arguments."""

import sys
from argparse import Namespace
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any, NamedTuple

import tdsv
from tdsv.errors import EnrollmentRefused, InputError

REJECTED, ERROR = 1, 2


class Result(NamedTuple):
    data: Any  # for --json
    text: str
    status: int = 0


def _warn(*lines: object) -> None:
    for line in lines:
        print(f"tdsv: {line}", file=sys.stderr)


def _options(args: Namespace) -> dict[str, Any]:
    """For `Verifier`."""
    if not Path(args.model).exists() and tdsv.Store(args.store).bundles():
        _warn(f"There is no bundle at {args.model}, so only those in the store are used.")
    keys = "model", "store", "lexicon", "keep_audio", "false_accept_percent"
    return {key: value for key, value in vars(args).items() if key in keys}


def _enrolled(known: Any) -> Result:
    total = f"{known.recordings} recordings, {known.speech_s:.1f} s of speech"
    lines = [*map(str, known.heard), f"Enrolled {known.name}: {total}."]
    return Result(asdict(known), "\n".join(lines))


def _decided(decision: "tdsv.Decision") -> Result:
    line = (
        f"{'accepted' if decision else f'rejected ({decision.reason})'}: "
        f"score {decision.score:.2f}, threshold {decision.threshold:.2f} "
        f"(voice {decision.speaker_score:.2f}, words {decision.text_score:.2f})"
    )
    if cause := decision.slip or decision.problem:
        line += f"\n{cause}"
    return Result(asdict(decision), line, 0 if decision else REJECTED)


def enroll(args: Namespace) -> Result:
    verifier = tdsv.Verifier(**_options(args))
    try:
        if args.command == "add":
            return _enrolled(verifier.add(args.name, args.say))
        return _enrolled(verifier.enroll(args.name, args.say, overwrite=args.overwrite))
    except EnrollmentRefused as error:
        _warn(*error.heard)
        raise


def undo(args: Namespace) -> Result:
    return _enrolled(tdsv.Store(args.store).undo(args.name))


def verify(args: Namespace) -> Result:
    if len(args.say) > 1:
        raise InputError("verify takes one --say TEXT FILE.")
    verifier = tdsv.Verifier(**_options(args))
    return _decided(verifier.verify(args.name, *args.say[0], explain=args.explain))


def challenge(args: Namespace) -> Result:
    drawn = tdsv.Verifier(**_options(args)).challenge(args.name)
    return Result(asdict(drawn), f"{drawn.id}\t{drawn.prompt}\t{drawn.expires_at}")


def answer(args: Namespace) -> Result:
    verifier = tdsv.Verifier(**_options(args))
    return _decided(verifier.answer(args.id, args.audio, name=args.name, explain=args.explain))


def unlock(args: Namespace) -> Result:
    tdsv.Store(args.store).unlock(args.name)
    return Result({"unlocked": args.name}, f"Unlocked {args.name}.")


def speakers(args: Namespace) -> Result:
    found, damaged = tdsv.Store(args.store).survey()
    _warn(*damaged)
    lines = (
        f"{s.name}\t{s.recordings} recordings\t{s.speech_s:.1f} s\tbundle {s.bundle}"
        + "\taudio kept" * s.audio_kept
        for s in found
    )
    return Result([known.listed() for known in found], "\n".join(lines))


def delete(args: Namespace) -> Result:
    tdsv.Store(args.store).delete(args.name)
    return Result({"deleted": args.name}, f"Deleted {args.name}.")


def audit(args: Namespace) -> Result:
    events = tdsv.Store(args.store).audit(args.name, args.last)
    lines = ("\t".join("-" if x is None else str(x) for x in astuple(each)) for each in events)
    return Result(list(map(asdict, events)), "\n".join(lines))


def upgrade(args: Namespace) -> Result:
    done = tdsv.Verifier(**_options(args)).upgrade()
    _warn(*done.damaged)
    lines = [f"Moved to bundle {done.bundle}: {len(done.moved)}."]
    if done.enroll_again:
        lines += ["These still verify on their old bundle, and must enrol again to move:"]
        lines += [f"{name}\t{cause}" for name, cause in done.enroll_again.items()]
    return Result(asdict(done), "\n".join(lines))


def adapt(args: Namespace) -> Result:
    made = tdsv.adapt_bundle(args.model, args.data, args.out, lexicon=args.lexicon)
    text = f"Wrote bundle {made.bundle} to {args.out}: {made.people} people joined its cohort."
    return Result(asdict(made), text)


def serve(args: Namespace) -> Result:
    try:
        from tdsv.service.server import run
    except ModuleNotFoundError as error:
        raise InputError(f"The service needs {error.name}: pip install 'tdsv[serve]'.") from None
    run(_options(args), args.host, args.port, args.workers)
    return Result({"stopped": True}, "")


def prompt(args: Namespace) -> Result:
    if args.count is not None and args.count < 1:
        raise InputError("--count must be at least 1.")
    if args.enroll:
        prompts = tdsv.enrollment_prompts(*filter(None, [args.count]))
    else:
        prompts = [tdsv.verification_prompt() for _ in range(args.count or 1)]
    return Result({"prompts": prompts}, "\n".join(prompts))
