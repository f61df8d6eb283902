import json
import signal
import stat
import subprocess
import sys

import numpy as np
import pytest

from running import TDSV, tdsv
from tdsv import InputError, errors

# Dies with half of the voiceprint written.
KILLED_MID_WRITE = """
import os, signal, sys, numpy, tdsv.cli
def savez(file, *audio, **arrays):
    file.write(b"PK half a voiceprint")
    file.flush()
    os.kill(os.getpid(), signal.SIGKILL)
numpy.savez_compressed = savez
tdsv.cli.main(sys.argv[1:])
"""


def voice_files(store):
    files = (path for path in store.directory.rglob("*") if path.is_file())
    return [path for path in files if not path.name.startswith(("state.sqlite", ".lock", ".state"))]


def says(recordings):
    return [part for pair in recordings for part in ("--say", *pair)]


def test_a_name_is_only_ever_a_name(ann, tmp_path):
    names = ["../x", "/etc/passwd", "José", "Ann", "a" * 256, ".", "$(id) <b>"]
    for name in names:
        ann.verifier.enroll(name, ann.enrolment[:3])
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
        stat.S_IMODE(p.stat().st_mode) & 0o077 for p in [directory, *directory.rglob("*")]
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
        arguments = ["enroll", *ann.options, name, "--overwrite", *says(ann.enrolment[:3])]
        killed = subprocess.run([sys.executable, "-c", KILLED_MID_WRITE, *map(str, arguments)])
        assert killed.returncode == -signal.SIGKILL
    assert [speaker.name for speaker in ann.verifier.store.speakers()] == ["ann"]
    assert ann.verifier.verify("ann", *ann.genuine).score == pytest.approx(ann.score, abs=1e-4)
    ann.verifier.store.delete("ann")
    assert not voice_files(ann.verifier.store)


def test_enrolments_at_once_lose_nothing(ann):
    ann.verifier.enroll("ann", ann.enrolment[:3], overwrite=True)
    jobs = [("add", "ann", [recording]) for recording in ann.enrolment[3:]]
    jobs += [("enroll", name, ann.enrolment[:3]) for name in ("bob", "cat", "dan", "dan")]
    runs = [
        subprocess.Popen([TDSV, verb, *ann.options, name, *says(said)]) for verb, name, said in jobs
    ]
    assert sorted(run.wait() for run in runs) == [0] * 6 + [2]  # the second dan is refused
    found = {speaker.name: speaker.recordings for speaker in ann.verifier.store.speakers()}
    assert found == {"ann": 6, "bob": 3, "cat": 3, "dan": 3}
    assert ann.verifier.verify("ann", *ann.genuine).score == pytest.approx(ann.score, abs=1e-4)


def test_the_last_add_can_be_undone_once(ann):
    verifier, store = ann.verifier, ann.verifier.store
    verifier.enroll("ann", ann.enrolment[:4], overwrite=True)
    before = verifier.verify("ann", *ann.genuine)
    verifier.add("ann", ann.enrolment[4:])
    assert verifier.verify("ann", *ann.genuine) != before
    assert store.undo("ann").recordings == 4 and verifier.verify("ann", *ann.genuine) == before
    with pytest.raises(errors.NothingToUndo):
        store.undo("ann")


def test_audio_is_kept_only_when_asked_and_a_deletion_leaves_nothing(ann):
    store = ann.verifier.store
    assert not store.enrolled("ann").audio_kept
    ann.verifier.enroll("ann", ann.enrolment[:4], overwrite=True, keep_audio=True)
    ann.verifier.add("ann", ann.enrolment[4:])
    with store.open("ann") as stored:
        assert [text for text, _ in stored.audio()] == [text for text, _ in ann.enrolment]
    store.delete("ann")
    assert not voice_files(store)


def test_one_damaged_voiceprint_does_not_stop_the_list(ann):
    (damaged := ann.verifier.store.directory / "0.voiceprint").write_bytes(b"PK")
    done = tdsv("list", *ann.options[2:])
    assert done.returncode == 0 and f"{damaged} is damaged" in done.stderr
    assert done.stdout.startswith("ann\t") and ann.verifier.bundle in done.stdout
