"""Enrolment and verification as an application meets them, from audio files.

`verify` is measured against Resemblyzer's package, and `verify-two-threads` against one thread.
The other warm cases have the audio's duration as their baseline.
"""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import tdsv
from benchmarks.peer import resemblyzer
from benchmarks.speech import eval_table, main_recordings
from benchmarks.timing import TDSV, Row, run, seconds
from tdsv.data.audio import read_audio
from tdsv.data.prepared import read_models
from tdsv.data.tsv import read_tsv

MODELS, ATTEMPTS, ROUNDS, CROWD = 14, 24, 7, 10_000
USUAL_S, LONG_S = 3, 30
STORE = Path("store")


class Said(NamedTuple):
    name: str
    text: str
    path: str
    duration_s: float


def cases(data: Path, bundle: Path, peer: Path | None) -> Iterator[Row]:
    """`peer` is a Python that has Resemblyzer."""
    verifier, (enrolments, targets) = tdsv.Verifier(bundle, STORE), _speech(data)
    with threadpool_limits(1):
        enrolments = [own for own in enrolments if _enroll(verifier, own)]
        targets = [said for said in targets if said.name in verifier.store]
        attempts = sorted(targets, key=lambda said: abs(said.duration_s - USUAL_S))[:ATTEMPTS]
        _verify(verifier, attempts)  # the first attempts prepare the cohort
        yield _beside_peer(verifier, attempts, peer)
        yield _two_threads(verifier, attempts)
        yield _long(verifier, [said for said in targets if said.name == attempts[0].name])
        yield from _in_store("", verifier, bundle, enrolments, attempts)
        # Other speakers' files are never opened, so links fill the store as well.
        voiceprint = next(STORE.glob("*.voiceprint"))
        for number in range(CROWD):
            os.link(voiceprint, voiceprint.with_stem(f"{number:064x}"))
        yield from _in_store(f"-{CROWD}-speakers", verifier, bundle, enrolments, attempts)


def _speech(data: Path) -> tuple[list[list[Said]], list[Said]]:
    """Some models' enrolments, and all target attempts."""
    recordings, texts = main_recordings(data), eval_table(data, "text")

    def said(name: str, utterance: str) -> Said:
        recording = recordings[utterance]
        return Said(name, texts[utterance], str(recording.audio.source), recording.duration_s)

    lists = Random(0).sample(sorted(read_models(data / "main-enroll/models").items()), MODELS)
    targets = read_tsv(data / "main-test/trials.tsv").query("label == 'target'")
    enrolments = [[said(name, utterance) for utterance in own] for name, own in lists]
    return enrolments, list(map(said, targets["model"], targets["utterance"]))


def _enroll(verifier: tdsv.Verifier, own: Sequence[Said]) -> bool:
    try:
        verifier.enroll(own[0].name, [(said.text, said.path) for said in own], overwrite=True)
    except tdsv.errors.EnrollmentRefused:
        return False
    return True


def _verify(verifier: tdsv.Verifier, attempts: Sequence[Said], each: Callable = map) -> float:
    """The seconds for one."""

    def verify(said: Said) -> tdsv.Decision:
        return verifier.verify(said.name, said.text, said.path)

    return seconds(lambda: list(each(verify, attempts))) / len(attempts)


def _by_turns(*measures: Callable[[], float]) -> list[float]:
    """Each one's median. They take turns, so that all meet the machine in the same state."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [median(times) for times in zip(*rounds, strict=True)]


def _beside_peer(verifier: tdsv.Verifier, attempts: Sequence[Said], peer: Path | None) -> Row:
    note = f"{fmean(said.duration_s for said in attempts):.1f} s of audio"
    if not peer:
        (own,) = _by_turns(lambda: _verify(verifier, attempts))
        return Row("verify", own, None, f"{note}; give --resemblyzer for the baseline")
    paths = [said.path for said in attempts]
    with resemblyzer(peer) as embed:
        embed(paths)  # the first call imports and compiles
        own, theirs = _by_turns(
            lambda: _verify(verifier, attempts), lambda: embed(paths).seconds / len(paths)
        )
    return Row("verify", own, theirs, f"{note}; against preprocess_wav and embed_utterance")


def _two_threads(verifier: tdsv.Verifier, attempts: Sequence[Said]) -> Row:
    with ThreadPoolExecutor(2) as pool:
        two, one = _by_turns(
            lambda: _verify(verifier, attempts, pool.map), lambda: _verify(verifier, attempts)
        )
    return Row("verify-two-threads", two, one, "against one thread")


def _long(verifier: tdsv.Verifier, own: Sequence[Said]) -> Row:
    """One speaker's attempts, joined again and again."""
    joined, said_again = list[Said](), cycle(own)
    while sum(said.duration_s for said in joined) < LONG_S:
        joined.append(next(said_again))
    rate, text = verifier.sample_rate, " ".join(said.text for said in joined)
    samples = np.concatenate([read_audio(Path(said.path), rate) for said in joined])
    elapsed = seconds(lambda: verifier.verify(own[0].name, text, (samples, rate)), 3)
    return Row("verify-long", elapsed, len(samples) / rate, f"{len(text.split())} words")


def _in_store(
    suffix: str,
    verifier: tdsv.Verifier,
    bundle: Path,
    enrolments: Sequence[Sequence[Said]],
    attempts: Sequence[Said],
) -> Iterator[Row]:
    enrolling = seconds(lambda: [_enroll(verifier, own) for own in enrolments], 3)
    enrolled_s = fmean(sum(said.duration_s for said in own) for own in enrolments)
    yield Row(f"enroll-warm{suffix}", enrolling / len(enrolments), enrolled_s)
    (warm,) = _by_turns(lambda: _verify(verifier, attempts))
    yield Row(f"verify-warm{suffix}", warm, fmean(said.duration_s for said in attempts))
    name, text, path, _ = attempts[0]
    command = [TDSV, "verify", "--model", str(bundle), "--store", str(STORE), name]
    cold = shlex.join([*command, "--say", text, path]) + " || [ $? = 1 ]"  # 1 is a rejection
    yield Row(f"verify-cold{suffix}", seconds(lambda: run(cold), 5))
