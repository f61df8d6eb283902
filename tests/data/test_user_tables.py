"""The forms that users' tables come in give the same prepared data; wrong ones a clear error."""

import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from tdsv.data.corpus import Trial
from tdsv.data.inputs import MAX_PROBLEMS_PER_FILE, Inputs
from tdsv.data.lists import format_trial_list, read_trial_list
from tdsv.data.prepared import read_cases, read_models, read_recordings
from tdsv.data.tsv import read_tsv

TABLES = ("eval/wav.scp", "eval/text", "eval/utt2spk", "eval/spk2gender", "train/text", "enroll")
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
ids = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t").rstrip(),
        lambda text: text.replace(" ", "\u00a0").replace("\n", " \u00a0\n\n"),
        lambda text: f"```text\n{text}```\n",
    ],
)
def test_line_ends_and_spaces_change_nothing(experiment, retype):
    def change():
        for path in map(Path, (*TABLES, "cohort", "trials")):
            path.write_text(retype(path.read_text()), newline="")

    assert experiment.rewritten_by(change) == set()


def test_row_order_changes_nothing(experiment):
    def change():
        for path in map(Path, TABLES):
            path.write_text("\n".join(reversed(path.read_text().splitlines())))

    assert experiment.rewritten_by(change) == set()


@pytest.mark.parametrize(
    "trials",
    [
        "1 A ann-3\n0 A bob-3\n",
        "A ann-3 TARGET\nA bob-3 Non-Target\n",
        "model utterance label\nA ann-3 target\nA bob-3 nontarget\n",
        "enroll_id,test_id,target\nA,ann-3,1\nA, bob-3, 0\n,,\n",
        '"label";"model";"utt"\n"true";"A";"ann-3"\n"false";"A";"bob-3"\n',
        "utt,note,model,prompt,label\nann-3,checked,A,,1\nbob-3,,A,1 2 3,0\n",
        "model utt label prompt\nA ann-3 target one two three\nA bob-3 nontarget\n",
        "sep=;\nmodel;utt;label\nA;ann-3;target\nA;bob-3;nontarget\n",
        "sep=,\nA,ann-3,target\nA,bob-3,nontarget\n",
        "Speaker test, May 2026,,\n,,\nutt,model,label\nann-3,A,1\nbob-3,A,0\n",
        "Speaker test with nontarget rows\nRun 2\nmodel utt target\nA ann-3 1\nA bob-3 0\n",
        "Trials of May\n\nA ann-3 1.0\nA bob-3 0e+00\n",
        "# first try\nA\tann-3\ttgt\t\nA\tbob-3\timp\t\n",
        'A,ann-3,target,"One, 2, three"\nA,bob-3,nontarget,\n',
    ],
)
def test_forms_of_a_trial_list_are_the_same_trials(experiment, trials):
    Path("trials").write_text("A ann-3 target\nA bob-3 nontarget\n")
    assert experiment.rewritten_by(lambda: Path("trials").write_text(trials)) <= {"trials.txt"}


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nEnrolment of May\nmodel;utt;utt\nA;ann-2;ann-1\nB;bob-1;bob-2\n",
        "utt1,utt2,model,remarks\nann-2,ann-1,A,good one\nbob-1,bob-2,B,\n",
        "model utterances\nA ann-2 ann-1\nB bob-1 bob-2\n",
    ],
)
def test_an_enrolment_list_may_have_a_title_and_a_header(experiment, text):
    assert experiment.rewritten_by(lambda: Path("enroll").write_text(text)) == set()


def test_trials_need_no_labels(experiment):
    Path("trials").write_text("A ann-3\nA bob-3 - 57\n")
    assert experiment.prepare().sets["main-test"]["trials"] == {"unlabelled": 2}
    trials = read_tsv(experiment.out / "main-test/trials.tsv")
    assert trials.label.tolist() == ["", ""]
    assert trials.prompt.tolist() == ["ONE TWO THREE", "FIFTY SEVEN"]


@pytest.mark.parametrize(
    "names",
    [("007", "NA", "1e3", "null"), ("1", "0", "1_2", "13_1"), ('"a', "a,b", "josé", "a.b.c")],
)
def test_ids_come_back_as_typed(experiment, names):
    for old, new in zip(("A", "B", "ann-3", "bob-3"), names, strict=True):
        for path in map(Path, (*TABLES, "trials")):
            path.write_text(path.read_text().replace(f"{old} ", f"{new} "))
    experiment.prepare()
    trials = read_tsv(experiment.out / "main-test/trials.tsv")
    assert [*trials.model.unique(), *trials.utterance.unique()] == list(names)
    assert read_models(experiment.out / "main-enroll/models")[names[0]] == ("ann-2", "ann-1")


@pytest.mark.parametrize("decomposed", ["eval/wav.scp", "eval/utt2spk", "enroll", "trials"])
def test_an_id_is_the_same_with_composed_and_decomposed_accents(experiment, decomposed):
    for name in "eval/wav.scp", "eval/text", "eval/utt2spk", "eval/spk2gender", "enroll", "trials":
        text = Path(name).read_text().replace("ann", "josé").replace("wav/josé", "wav/ann")
        text = text.replace("A ", "Ä ").replace(" ", "," if name == "trials" else " ")
        Path(name).write_text(unicodedata.normalize("NFD" if name == decomposed else "NFC", text))
    experiment.prepare()
    first = read_tsv(experiment.out / "main-test/trials.tsv").iloc[0]
    assert first.utterance in Path("eval/wav.scp").read_text() and first.same_gender == "true"
    assert first.model == Path("enroll").read_text().split()[0]


def test_case_and_punctuation_leave_the_cases_alone(experiment):
    def change():
        experiment.edit("eval/text", "twenty six eighty one", "Twenty-six, EIGHTY one.")

    assert {Path(name).name for name in experiment.rewritten_by(change)} == {"text"}


def test_relative_paths_start_at_the_working_directory_the_data_or_its_parent(experiment):
    Path("deep").mkdir()
    shutil.move("eval", "deep/eval")
    experiment.config["corpus"]["eval"] = "deep/eval"
    experiment.edit("deep/eval/wav.scp", "wav/ann", "deep/eval/wav/ann")
    experiment.edit("deep/eval/wav.scp", "wav/bob", "eval/wav/bob")
    experiment.prepare()
    found = read_recordings(experiment.out / "main-test/audio.json") | read_recordings(
        experiment.out / "cohort" / "audio.json"
    )
    assert {Path(r.audio.source).parent for r in found.values()} == {Path.cwd() / "deep/eval/wav"}


def test_segments_give_the_same_audio_as_separate_files(experiment):
    before = experiment.prepare().digest
    files = sorted(Path("eval/wav").iterdir())
    soundfile.write(
        "all.flac", np.concatenate([soundfile.read(f, dtype="int16")[0] for f in files]), 8000
    )
    Path("eval/wav.scp").write_text("all all.flac\n")
    rows = [f"{f.stem} all {i / 4} {(i + 1) / 4}\n" for i, f in enumerate(files)]
    Path("eval/segments").write_text("".join(rows))
    assert experiment.prepare().digest == before
    experiment.edit("eval/segments", "0.25 0.5", "0.5 0.25")
    [problem] = experiment.problems()
    assert problem.startswith("eval/segments:2: 0.5 to 0.25 s")


def test_commands_run_only_when_allowed(experiment):
    experiment.edit("eval/wav.scp", "wav/ann-1.wav", "touch ran; cat eval/wav/ann-1.wav |")
    [problem] = experiment.problems()
    assert problem.startswith("eval/wav.scp:1:") and "allow_wav_commands: true" in problem
    assert not Path("ran").exists()
    experiment.config["allow_wav_commands"] = True
    changed = experiment.rewritten_by(lambda: experiment.record("eval/wav/ann-1.wav", take=1))
    assert "main-enroll/audio.json" in changed


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("eval/text", "ann-1 one", "eval/text:10: ann-1 is also on line 1"),
        ("eval/text", "dan-1 one", "eval/text:10: dan-1 is not in wav.scp"),
        ("eval/wav.scp", "dan-1 x.wav", "eval/utt2spk: dan-1 (eval/wav.scp:10) has no speaker"),
        ("eval/spk2gender", "dan ?", "eval/spk2gender:4: expected"),
        ("enroll", "A ann-1", "enroll:3: A is also on line 1"),
        ("enroll", "D", "enroll:3: D has no utterances"),
        ("enroll", "D ann-9", "enroll:3: model D names utterances that `eval` lacks: ann-9"),
        ("enroll", "D ann-1 bob-1", "enroll:3: model D mixes the speakers ann, bob"),
        ("cohort", "D bob-1", "trials:2: bob is a cohort speaker"),
        ("trials", "A cat-3 nontarget", "trials:6: cat is a cohort speaker"),
        ("trials", "Z ann-3 target", "trials:6: the model Z is not in enroll"),
        ("trials", "A ann-9 target", "trials:6: the utterance ann-9 is not in `eval`"),
        ("trials", "A bob-1 target", "trials:6: labelled target, but by utt2spk"),
        ("trials", "A ann-3 nontarget 57", "trials:6: labelled nontarget, but by utt2spk"),
        ("trials", "A ann-1 target", "trials:6: A was enrolled on the audio of ann-1"),
        ("trials", "A bob-1 wrong-text 1", "trials:6: labelled wrong-text, but by utt2spk"),
        ("trials", "A ann-3 target", "trials:6: the same trial as on line 1"),
        ("trials", "A bob-1", "trials:6: no label"),
        ("trials", "A", "trials:6: too few fields"),
        ("trials", "A bob-1 maybe", 'trials:6: "maybe" is not a label'),
        ("trials", "B bob-3 wrong-text", "trials:6: a wrong-text trial needs the prompted words"),
        ("trials", "B bob-3 wrong-text 1 2 3", "trials:6: labelled wrong-text, but its prompt"),
        ("trials", "B bob-3 wrong-text ?", "trials:6: the prompt has no words"),
        ("trials", "B bob-3 wrong-text" + " one" * 1001, "trials:6: the text is too long"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_row_is_one_problem_with_file_line_and_cause(experiment, path, line, expected):
    experiment.append(path, line)
    [problem] = experiment.problems()
    assert problem.startswith(expected)


def test_all_problems_come_together_and_nothing_is_written(experiment):
    Path("train/wav/tom-1.wav").unlink()
    Path("eval/wav/ann-1.wav").write_bytes(b"")
    Path("eval/wav/cat-1.wav").write_text("not audio at all")
    experiment.edit("eval/text", "bob-2 fifty", "bob-2 fiffty")
    experiment.append("trials", "B bob-3 wrong-text zorblat")
    experiment.config["lexicon"] = ["absent.txt"]
    message = "\n".join(experiment.problems())
    for part in ("train/wav.scp:1", "eval/wav.scp:1", "eval/wav.scp:7", "absent.txt: no such"):
        assert part in message
    assert "FIFFTY (eval/text:5), ZORBLAT (trials:6)" in message
    assert not list(experiment.out.glob("[!.]*"))


def test_a_list_that_is_wrong_throughout_is_cut_short(experiment):
    Path("trials").write_text("".join(f"A nobody-{i} target\n" for i in range(500)))
    problems = experiment.problems()
    assert problems[MAX_PROBLEMS_PER_FILE:] == ("trials: and 400 more problems",)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "latin-1"])
def test_other_encodings_are_refused_by_name(experiment, encoding):
    Path("trials").write_text("A ann-3 target café\n", encoding=encoding)
    [problem] = experiment.problems()
    assert problem.startswith("trials") and "save the file as UTF-8" in problem


def test_unknown_words_leave_a_training_utterance_out_until_they_are_added(experiment):
    experiment.edit("train/text", "tom-2 fifty", "tom-2 zorblat")
    reason = "not in the lexicon: ZORBLAT"
    assert experiment.prepare().left_out == [
        {"set": "train", "utterance": "tom-2", "reason": reason}
    ]
    assert "tom-2" not in read_recordings(experiment.out / "train/audio.json")
    Path("extra").write_text("zorblat Z AO1 R\n")
    experiment.config["lexicon"] = ["extra"]
    assert experiment.prepare().left_out == []


def test_only_training_needs_transcripts(experiment):
    Path("eval/text").unlink()
    sets = experiment.prepare().sets
    assert (sets["main-enroll"]["untranscribed"], sets["main-test"]["untranscribed"]) == (4, 2)
    cases = read_cases(experiment.out / "main-test/cases.json")
    assert [case.transcript is None for case in cases] == [True, False, True]
    Path("train/text").unlink()
    assert "no training utterance has a usable transcript" in experiment.problems()[0]


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ("train/wav/tom-1.wav", "same audio as the training utterance tom-1"),
        ("eval/wav/cat-1.wav", "same audio as the cohort utterance cat-1"),
        ("eval/wav/ann-1.wav", "A was enrolled on the audio of ann-3"),
    ],
)
def test_a_test_utterance_may_not_be_a_copy(experiment, original, expected):
    samples, rate = soundfile.read(original, dtype="int16")
    soundfile.write("eval/wav/ann-3.wav", samples, rate, format="FLAC")
    assert expected in experiment.problems()[0]


def test_silent_files_are_not_copies_of_each_other(experiment):
    for path in ("train/wav/tom-1.wav", "eval/wav/ann-1.wav", "eval/wav/ann-3.wav"):
        soundfile.write(path, np.zeros(800), 8000)
    assert experiment.prepare().enrolled_tests["main"] == []


@quick
@given(
    st.dictionaries(ids, ids),
    st.sampled_from([" ", "\t", " \u00a0"]),
    st.sampled_from(["\n", "\r\n", " \n\n"]),
)
def test_any_table_reads_back(tmp_path_factory, rows, space, line_end):
    path = tmp_path_factory.getbasetemp() / "table"
    path.write_text(line_end.join(map(space.join, rows.items())), "utf-8-sig", newline="")
    inputs = Inputs()
    assert {key: value for key, (_, value) in inputs.table(path).items()} == rows
    assert not inputs.problems


@quick
@given(
    st.lists(
        st.tuples(
            ids, ids, st.sampled_from(["target", "nontarget"]), st.sampled_from(["", "one, two"])
        ),
        min_size=1,
    )
)
def test_any_trial_list_reads_back(tmp_path_factory, rows):
    trials = [Trial(*row, line) for line, row in enumerate(rows, 1)]
    path = tmp_path_factory.getbasetemp() / "trials"
    path.write_text(format_trial_list(trials))
    models, utterances = {t.model for t in trials}, {t.utterance for t in trials}
    assert list(read_trial_list(path, models, utterances, Inputs())) == trials
