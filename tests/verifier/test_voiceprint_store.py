import json
import signal
import stat
import subprocess
import sys

import numpy as np
import pytest

from running import TDSV
from tdsv import InputError

# Dies with half of the voiceprint written.
KILLED_MID_WRITE = """
import os, signal, sys, numpy, tdsv.cli
def savez(file, **arrays):
    file.write(b"PK half a voiceprint")
    file.flush()
    os.kill(os.getpid(), signal.SIGKILL)
numpy.savez = savez
tdsv.cli.main(sys.argv[1:])
"""


def says(recordings):
    return [part for pair in recordings for part in ("--say", *pair)]


def test_a_name_is_only_ever_a_name(ann, tmp_path):
    names = ["../x", "/etc/passwd", "José", "Ann", "a" * 256, ".", "$(id) <b>"]
    for name in names:
        ann.verifier.enroll(name, ann.enrolment[:2])
    store = ann.verifier.store
    assert [speaker.name for speaker in store.speakers()] == sorted([*names, "ann"])
    assert list(tmp_path.iterdir()) == [store.directory]
    store.delete("Jose\u0301")
    assert "José" not in store
    for name in "", "a\nb", "a" * 257:
        with pytest.raises(InputError, match="printable characters"):
            ann.verifier.enroll(name, ann.enrolment)


def test_a_voiceprint_is_private_and_versioned_and_holds_no_pickle(ann):
    directory = ann.verifier.store.directory
    assert not any(
        stat.S_IMODE(p.stat().st_mode) & 0o077 for p in [directory, *directory.iterdir()]
    )
    (path,) = directory.glob("*.voiceprint")
    arrays = dict(np.load(path, allow_pickle=False))
    header = json.loads(arrays["header"].item())
    assert header["format"] == 2
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": json.dumps(header | {"format": 3})})
    with pytest.raises(InputError, match="upgrade tdsv"):
        ann.verifier.verify("ann", *ann.genuine)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(InputError, match="damaged"):
        ann.verifier.verify("ann", *ann.genuine)


def test_an_enrolment_killed_mid_write_leaves_the_store_whole(ann):
    for name in "ann", "bob":
        arguments = ["enroll", *ann.options, name, "--overwrite", *says(ann.enrolment[:2])]
        killed = subprocess.run([sys.executable, "-c", KILLED_MID_WRITE, *map(str, arguments)])
        assert killed.returncode == -signal.SIGKILL
    assert [speaker.name for speaker in ann.verifier.store.speakers()] == ["ann"]
    assert ann.verifier.verify("ann", *ann.genuine).score == pytest.approx(ann.score, abs=1e-4)
    ann.verifier.store.delete("ann")
    assert [path.name for path in ann.verifier.store.directory.iterdir()] == [".lock"]


def test_enrolments_at_once_lose_nothing(ann):
    ann.verifier.enroll("ann", ann.enrolment[:2], overwrite=True)
    jobs = [("add", "ann", [recording]) for recording in ann.enrolment[2:]]
    jobs += [("enroll", name, ann.enrolment[:2]) for name in ("bob", "cat", "dan", "dan")]
    runs = [
        subprocess.Popen([TDSV, verb, *ann.options, name, *says(said)]) for verb, name, said in jobs
    ]
    assert sorted(run.wait() for run in runs) == [0] * 7 + [2]  # the second dan is refused
    found = {speaker.name: speaker.recordings for speaker in ann.verifier.store.speakers()}
    assert found == {"ann": 6, "bob": 2, "cat": 2, "dan": 2}
    assert ann.verifier.verify("ann", *ann.genuine).score == pytest.approx(ann.score, abs=1e-4)
