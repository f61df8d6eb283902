"""Enrolment and verification as an application meets them. The baseline is the audio's duration."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from random import Random

from threadpoolctl import threadpool_limits

import tdsv
from benchmarks.timing import TDSV, Row, run, seconds
from tdsv.data.prepared import read_models, read_recordings
from tdsv.data.tsv import read_tsv

MODELS, CROWD = 14, 10_000


def cases(data: Path, bundle: Path) -> Iterator[Row]:
    recordings = read_recordings(data / "main-enroll/audio.json") | read_recordings(
        data / "main-test/audio.json"
    )
    rows = (line.partition(" ") for line in (data / "eval/text").read_text().splitlines())
    said = {u: (text, recordings[u].audio.source) for u, _, text in rows if u in recordings}
    lists = dict(Random(0).sample(sorted(read_models(data / "main-enroll/models").items()), MODELS))
    verifier = tdsv.Verifier(bundle, "store")
    for name, utterances in list(lists.items()):
        try:
            verifier.enroll(name, [said[u] for u in utterances], overwrite=True)
        except tdsv.errors.EnrollmentRefused:
            del lists[name]
    trials = read_tsv(data / "main-test/trials.tsv").query("label == 'target' and model in @lists")
    attempts = list(zip(trials["model"], trials["utterance"], strict=True))

    def enroll() -> None:
        for name, utterances in lists.items():
            verifier.enroll(name, [said[u] for u in utterances], overwrite=True)

    def verify() -> None:
        for name, utterance in attempts:
            verifier.verify(name, *said[utterance])

    name, utterance = max(attempts, key=lambda attempt: recordings[attempt[1]].duration_s)
    command = [TDSV, "verify", "--model", str(bundle), "--store", "store", name]
    cold = shlex.join([*command, "--say", *said[utterance]]) + " || [ $? = 1 ]"
    enrolled = [u for utterances in lists.values() for u in utterances]
    for suffix in "", f"-{CROWD}-speakers":
        with threadpool_limits(1):
            for case, work, count, heard in (
                ("enroll-warm", enroll, len(lists), enrolled),
                ("verify-warm", verify, len(attempts), [u for _, u in attempts]),
            ):
                duration_s = sum(recordings[u].duration_s for u in heard)
                yield Row(case + suffix, seconds(work, 3) / count, duration_s / count)
        yield Row("verify-cold" + suffix, seconds(lambda: run(cold), 5))
        if not suffix:  # other speakers' files are never opened, so links fill the store as well
            voiceprint = next(Path("store").glob("*.voiceprint"))
            for number in range(CROWD):
                os.link(voiceprint, voiceprint.with_stem(f"{number:064x}"))
