"""What `prepare` writes, and that it writes no more than a change calls for."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from running import prepare
from tdsv.data import survey
from tdsv.data.lexicon import CMU_PHONES, Lexicon
from tdsv.data.prepared import read_cases, read_claims, read_recordings
from tdsv.data.tsv import read_tsv
from tdsv.recipe import prepare as stage


def test_the_test_set_describes_each_trial(experiment):
    Path("eval/utt2session").write_text("ann-3 monday\n")
    summary = experiment.prepare()
    folder = experiment.out / "main-test"
    own, prompted, other = read_cases(folder / "cases.json")
    assert (own.key, prompted.utterance, other.key) == ("ann-3", "ann-3", "bob-3")
    assert own.transcript is other.transcript
    assert prompted.transcript == Lexicon.open(
        experiment.out / "lang/lexicon.txt", CMU_PHONES
    ).pronounce("1 2 4")
    assert read_claims(folder / "claims.json") == {
        "ann-3": ["A", "B"],
        prompted.key: ["A"],
        "bob-3": ["A", "B"],
    }
    rows = read_tsv(folder / "trials.tsv").to_numpy().tolist()
    assert rows[1] == [
        "A",
        "bob-3",
        "nontarget",
        "bob-3",
        "ONE TWO THREE",
        "ann",
        "bob",
        "false",
        "",
        0,
        "",
    ]
    assert rows[4][3:] == [
        prompted.key,
        "ONE TWO FOUR",
        "ann",
        "ann",
        "true",
        "monday",
        1,
        "replaced",
    ]
    assert read_recordings(folder / "audio.json")["bob-3"].duration_s == 0.25
    assert summary == stage.Summary.read(experiment.out / "summary.json")
    assert "2 nontarget trials, 2 target trials, 1 wrong-text trials" in str(summary)


def test_a_test_on_another_models_enrolment_is_listed(experiment):
    experiment.append("trials", "A bob-1 nontarget")
    assert experiment.prepare().enrolled_tests == {"main": ["bob-1"], "registered": []}


def test_an_unchanged_experiment_imports_nothing_heavy(experiment):
    experiment.prepare()
    program = (
        "import json, sys; from tdsv.recipe.prepare import prepare;"
        "from tdsv.config.experiment import Config;"
        "prepare(Config.parse(json.loads(sys.argv[1])), 'data/x'); print('numpy' in sys.modules);"
        "import tdsv.data.audio, tdsv.data.lexicon, tdsv.data.prepared;"
        "print({'pandas', 'scipy', 'av', 'parselmouth', 'pocketsphinx'} & set(sys.modules))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program, json.dumps(experiment.config)]
    )
    assert printed.split() == [b"False", b"set()"]


def test_a_changed_recording_is_the_only_one_decoded(experiment, monkeypatch):
    decoded, load = [], survey.load
    path = Path("eval/wav/bob-3.wav")

    def change():
        monkeypatch.setattr(survey, "load", lambda a, rate: decoded.append(a) or load(a, rate))
        before = path.stat()
        experiment.record(str(path), take=1)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    expected = {"main-test/audio.json", "registered-test/audio.json", "summary.json"}
    assert experiment.rewritten_by(change) == expected
    assert [Path(audio.source).name for audio in decoded] == [path.name]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("eval/text", "cat-1 twenty", "cat-1 fifty"), {"cohort/cases.json"}),
        (("enroll", "bob-1 bob-2", "bob-2 bob-1"), {"main-enroll/models"}),
        (("trials", "B ann-3 nontarget\n", ""), {"main-test/trials.tsv", "main-test/claims.json"}),
    ],
)
def test_an_edit_rewrites_only_what_depends_on_it(experiment, edit, expected):
    changed = experiment.rewritten_by(lambda: experiment.edit(*edit))
    assert {
        name for name in changed if not name.endswith(("text", ".txt", "summary.json"))
    } == expected


def test_a_deleted_prepared_file_comes_back(experiment):
    assert experiment.rewritten_by((experiment.out / "cohort/models").unlink) == {"cohort/models"}


def test_a_run_that_stops_halfway_is_finished_by_the_next(experiment, monkeypatch):
    experiment.prepare()
    experiment.edit("trials", "one two four", "one two five")
    write = stage.write_if_changed

    def fill_disk(path, text):
        if path.name == "claims.json":
            raise OSError("No space left on device")
        write(path, text)

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(stage, "write_if_changed", fill_disk)
        experiment.prepare()
    experiment.edit("trials", "one two five", "one two four")
    experiment.prepare()
    assert read_tsv(experiment.out / "main-test/trials.tsv").prompt.iloc[-1] == "ONE TWO FOUR"


def test_sets_that_the_config_drops_are_removed(experiment):
    experiment.prepare()
    del experiment.config["corpus"]["enroll"], experiment.config["corpus"]["trials"]
    summary = experiment.prepare()
    assert (summary.protocols, summary.cohort_speakers) == ([], 1)
    assert not (experiment.out / "main-test").exists()


def test_prepared_data_is_valid_input_for_another_experiment(experiment):
    first = experiment.prepare()
    lists = {key: f"data/x/{key}.txt" for key in ("enroll", "cohort", "trials")}
    experiment.config["corpus"] |= {"train": "data/x/train", "eval": "data/x/eval", **lists}
    assert prepare(experiment.config, Path("data/y")) == first


def test_inputs_in_the_output_directory_are_not_overwritten(experiment):
    experiment.out.mkdir(parents=True)
    shutil.move("train", experiment.out)
    experiment.config["corpus"]["train"] = "data/x/train"
    before = Path("data/x/train/wav.scp").read_text()
    assert "another `name`" in experiment.problems()[0]
    assert Path("data/x/train/wav.scp").read_text() == before


def test_training_directories_may_share_ids(experiment):
    experiment.datadir("more", ["tom"])
    experiment.config["corpus"]["train"] = ["train", "more"]
    assert experiment.prepare().sets["train"]["speakers"] == 3
    recordings = read_recordings(experiment.out / "train/audio.json")
    assert recordings["train2-tom-1"].audio.source.endswith("more/wav/tom-1.wav")
    assert len(recordings) == 9
