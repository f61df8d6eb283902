"""./run.sh bench: writes exp/benchmarks/results.tsv."""

import argparse
import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import against_kaldi, scale, service, thief, verifier
from benchmarks.timing import Row, recipe, run, validate
from tdsv.files import write_text

# About as many models, test frames and training frames as the AN4 protocol has.
AN4_SIZE = {"kind": "demo", "speakers": 84, "cohort_speakers": 20, "enroll_sessions": 2}
AN4_SIZE |= {
    "verify_sessions": 2,
    "verify_phrases": 4,
    "impostor_utterances": 8,
    "train_speakers": 80,
}
USUAL = ["kaldi", "from-nothing", "verifier", "service", "demo", "metrics"]
# These time no training, so they may use the models of the group before them.
AFTER_TRAINING = {"verifier", "service", "thief", "tenfold", "metrics"}


def main() -> None:
    groups: dict[str, Callable[[], Iterator[Row]]] = {
        "kaldi": lambda: against_kaldi.cases(prepared()),
        "verifier": lambda: verifier.cases(
            Path("data", prepared("verifier")["name"]), Path("exp/source/verifier"), peer
        ),
        "service": lambda: service.cases(
            Path("data", prepared("verifier")["name"]), Path("exp/source/verifier")
        ),
        "thief": lambda: thief.cases(
            Path("data", prepared("verifier")["name"]), Path("exp/source/verifier"), "stolen"
        ),
        "demo": scale.demo,
        "metrics": scale.metrics,
        "from-nothing": lambda: scale.from_nothing(source),
        "cores": lambda: scale.cores(source),
        "tenfold": lambda: scale.ten_times(prepared()),
        "yoho-size": scale.yoho_size,
    }
    parser = argparse.ArgumentParser(prog="./run.sh bench", description=__doc__)
    parser.add_argument(
        "--corpora", type=Path, help="run on AN4 from here, not on synthetic speech"
    )
    parser.add_argument(
        "--groups", nargs="+", choices=groups, default=USUAL, help=f"default: {' '.join(USUAL)}"
    )
    parser.add_argument(
        "--resemblyzer",
        type=Path,
        metavar="PYTHON",
        help="the Python of an environment with Resemblyzer, as the baseline of `verify`",
    )
    args = parser.parse_args()
    peer = args.resemblyzer and args.resemblyzer.absolute()
    source: dict = {"name": "source", "corpus": {"kind": "an4"} if args.corpora else AN4_SIZE}
    source |= {"corpora": str(args.corpora.resolve())} if args.corpora else {}

    def prepared(goal: str = "") -> dict:
        validate(source)
        if goal:
            run(recipe(source, goal))
        return source

    results = Path("exp/benchmarks/results.tsv").resolve()
    work = results.with_name("work")
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    lines = ["case\tseconds\tbaseline_seconds\tratio\tnote"]
    print(lines[0])
    with contextlib.chdir(work):
        for group in args.groups:
            if group not in AFTER_TRAINING:
                shutil.rmtree("exp", ignore_errors=True)
            for case, elapsed, baseline, note in groups[group]():
                against = f"{baseline:.4g}\t{baseline / elapsed:.3g}" if baseline else "\t"
                lines.append(f"{case}\t{elapsed:.4g}\t{against}\t{note}")
                print(lines[-1], flush=True)
                write_text(results, "\n".join(lines) + "\n")
    shutil.rmtree(work)


if __name__ == "__main__":  # spawned processes import it too
    main()
