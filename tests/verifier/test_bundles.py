"""People outlast their bundle, and a bundle outlasts its folder."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from running import tdsv
from tdsv import Verifier, errors
from tdsv.streams.folders import identity, load_fusion
from tdsv.verifier.bundle import Bundle, bundle_files, export, write_bundle

# Dies with half of the bundle written.
KILLED_MID_EXPORT = """
import os, pathlib, signal, sys
from tdsv.verifier import bundle
files = bundle.Bundle.open(pathlib.Path(sys.argv[1])).files
def half():
    yield from list(files.items())[: len(files) // 2]
    os.kill(os.getpid(), signal.SIGKILL)
bundle.export(type("Files", (), {"items": staticmethod(half)}), pathlib.Path(sys.argv[2]))
"""


@pytest.fixture(scope="module")
def other(bundle, tmp_path_factory):
    """With other models: it enrols with another prior."""
    opened, folder = Bundle.open(bundle), tmp_path_factory.mktemp("other") / "verifier"
    stream, *rest = opened.fusion.streams
    settings = stream.settings.but(adaptation=stream.settings.adaptation.but(prior=300))
    changed = type(stream)(settings, stream.base, stream.adaptation.self_loops, stream.cohort)
    fusion = type(opened.fusion)(**vars(opened.fusion) | {"streams": [changed, *rest]})
    export(bundle_files(fusion, opened.calibration, 1, identity(fusion)), folder)
    return folder


def test_people_outlast_a_rerun_a_killed_export_and_the_deletion_of_exp(ann, other, copy):
    model = copy.exp / "verifier"
    use = "--model", model, "--store", copy.path / "voices"
    says = (part for pair in ann.enrolment for part in ("--say", *pair))
    assert tdsv("enroll", *use, "ann", *says).returncode == 0

    def verify():
        done = tdsv("verify", *use, "ann", "--say", *ann.genuine, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    first, store = verify(), copy.path / "voices"
    killed = subprocess.run([sys.executable, "-c", KILLED_MID_EXPORT, other, model])
    assert killed.returncode == -signal.SIGKILL
    assert Verifier(model, store).bundle == first["bundle"] and verify() == first

    (copy.path / ".snakemake/backups" / model.relative_to(copy.path)).mkdir(parents=True)  # as left
    copy.run("verifier", false_accept_percent=5)
    assert verify()["threshold"] < first["threshold"]  # the same models, so the new setting holds
    export(Bundle.open(other).files, model)
    assert verify() == first
    shutil.rmtree(copy.path / "exp")
    assert verify() == first
    with pytest.raises(errors.BadBundle, match="no bundle at"):
        Verifier(model, store).enroll("bob", ann.enrolment)


def test_upgrade_moves_those_whose_audio_was_kept_and_an_unneeded_bundle_goes(ann, other):
    old, store = ann.verifier, ann.verifier.store
    old.enroll("kept", ann.enrolment, keep_audio=True)
    new = Verifier(other, store.directory)
    new.enroll("new", ann.enrolment)
    assert [s.bundle for s in store.speakers()] == [old.bundle, old.bundle, new.bundle]

    done = json.loads(tdsv("upgrade", "--model", other, *ann.options[2:], "--json").stdout)
    assert (done["moved"], list(done["enroll_again"])) == (["kept"], ["ann"])
    left, moved, fresh = (new.verify(name, *ann.genuine) for name in ("ann", "kept", "new"))
    assert left.score == pytest.approx(ann.score, abs=1e-4) and left.bundle == old.bundle
    assert moved and moved.speaker_score == fresh.speaker_score != left.speaker_score
    assert old.verify("kept", *ann.genuine) == moved  # a process that was not restarted
    assert set(store.bundles()) == {old.bundle, new.bundle}
    store.delete("ann")
    assert set(store.bundles()) == {new.bundle}


def test_an_open_verifier_is_unaffected_by_what_happens_to_its_folder(ann, bundle, tmp_path):
    model = shutil.copytree(bundle, tmp_path / "model")
    verifier = Verifier(model, tmp_path / "voices")
    for path in filter(lambda path: path.is_file(), model.rglob("*")):
        path.write_bytes(b"")
    verifier.enroll("ann", ann.enrolment)
    for each in verifier, Verifier(None, tmp_path / "voices"):
        assert each.verify("ann", *ann.genuine).score == pytest.approx(ann.score, abs=1e-4)


def test_a_backup_does_not_disturb_the_opening_of_a_bundle_and_a_new_export_does(
    bundle, other, tmp_path, monkeypatch
):
    model, files = shutil.copytree(bundle, tmp_path / "model"), Bundle.open(other).files
    expected = Bundle.open(model).id

    def open_during(event):
        def load(*arguments):
            event()
            return load_fusion(*arguments)

        monkeypatch.setattr("tdsv.verifier.bundle.load_fusion", load)
        return Bundle.open(model)

    backup = partial(shutil.copytree, model, tmp_path / "backup", copy_function=os.link)
    assert open_during(backup).id == expected
    with pytest.raises(errors.BadBundle, match="changed while it was opened"):
        open_during(partial(write_bundle, files, model))


def test_a_changed_or_newer_bundle_is_refused(bundle, tmp_path):
    model = shutil.copytree(bundle, tmp_path / "model")
    manifest, cohort = (
        json.loads((model / "bundle.json").read_text()),
        model / "streams0/cohort.npy",
    )

    def refused(message):
        with pytest.raises(errors.BadBundle, match=message):
            Verifier(model, tmp_path / "store")

    shutil.copy(cohort, cohort.with_name("cohort (1).npy"))
    refused("no part of this bundle")
    cohort.write_bytes(cohort.read_bytes()[:-4] + b"1234")
    refused("cohort.npy is missing or damaged")
    (model / "bundle.json").write_text(json.dumps(manifest | {"false_accept_percent": 91}))
    refused("bundle.json is missing or damaged")
    (model / "bundle.json").write_text(json.dumps(manifest | {"format": 99}))
    refused("upgrade tdsv")
    (model / "bundle.json").unlink()
    refused("not a verifier bundle")


def test_the_cohort_is_private_and_nameless(small):
    model = small.exp / "verifier"
    paths = model, *model.rglob("[!.]*")
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths)
    cohort = np.load(model / "streams0/cohort.npy")
    assert set(cohort["speaker"]) == set(map(str, range(len(set(cohort["speaker"])))))
    assert list(map(int, cohort["name"])) == list(range(len(cohort))) and len(cohort) >= 6
    assert set(np.load(model / "streams1/backend.npz")["speakers"]) == {""}
