import json
import resource
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from running import tdsv


def test_verify_answers_by_exit_status_and_in_json(ann):
    attempts = {0: ("ann", *ann.genuine), 1: ("ann", *ann.impostor), 2: ("nobody", *ann.genuine)}
    answers = {}
    for status, (name, text, path) in attempts.items():
        done = tdsv("verify", *ann.options, name, "--say", text, path, "--json")
        assert done.returncode == status and bool(done.stderr) == (status == 2)
        answers[status] = json.loads(done.stdout)
    assert answers[0]["accepted"] is True and answers[0]["score"] == pytest.approx(
        ann.score, abs=1e-4
    )
    assert answers[1]["accepted"] is False and answers[1]["reason"] == "voice"
    assert "Nobody is enrolled as 'nobody'" in answers[2]["error"]
    assert answers[2]["code"] == "unknown_speaker"


def test_a_prompt_that_cannot_align_is_rejected_quietly_and_can_still_be_explained(ann, tmp_path):
    for text, status in (ann.genuine[0], 0), ("seventy seven " * 50, 1):
        picture = tmp_path / f"{status}.png"
        done = tdsv(
            "verify", *ann.options, "ann", "--say", text, ann.genuine[1], "--explain", picture
        )
        assert (done.returncode, done.stderr) == (status, "")
        assert picture.read_bytes().startswith(b"\x89PNG")
    assert done.stdout.startswith("rejected (words)")


def test_input_past_the_limits_is_refused_within_a_small_budget(ann, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    with soundfile.SoundFile(tmp_path / "long.flac", "w", 8000, 1) as file:
        for _ in range(10):  # hours, which would not fit under the cap
            file.write(np.zeros(8000 * 3600, np.int16))
    attempts = {"600": ("one", tmp_path / "long.flac"), "1000": ("one " * 30_000, ann.genuine[1])}
    for limit, attempt in attempts.items():
        done = tdsv("verify", *ann.options, "ann", "--say", *attempt, preexec_fn=cap)
        assert done.returncode == 2 and limit in done.stderr


@pytest.mark.parametrize(
    ("seconds", "text"), [(600, "forty " * 1000), (120, "1984 " * 200)], ids=["words", "numerals"]
)
def test_a_long_wrong_prompt_is_rejected_within_a_small_budget(ann, tmp_path, seconds, text):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (40, 40))

    samples, rate = soundfile.read(ann.genuine[1])
    soundfile.write(tmp_path / "long.wav", np.resize(samples, seconds * rate), rate)
    done = tdsv("verify", *ann.options, "ann", "--say", text, tmp_path / "long.wav", preexec_fn=cap)
    assert done.returncode == 1 and done.stdout.startswith("rejected")


def test_list_and_delete(ann):
    store = ann.options[2:]
    assert [row["name"] for row in json.loads(tdsv("list", *store, "--json").stdout)] == ["ann"]
    assert [tdsv("delete", *store, "ann").returncode for _ in "12"] == [0, 2]
    assert tdsv("list", *store).stdout == ""


def test_prompt():
    assert len(tdsv("prompt").stdout.split("-")) == 3
    assert len(json.loads(tdsv("prompt", "--enroll", "--json").stdout)["prompts"]) == 6


def test_evaluate_agrees_with_the_recipe(small, tmp_path):
    done = tdsv("evaluate", small.exp / "scores/mllr.tsv", "--json", "--det", tmp_path / "det.pdf")
    assert json.loads(done.stdout)[0]["eer"] == pytest.approx(
        small.metrics().eer["mllr", "speaker"], abs=1e-3
    )
    assert (tmp_path / "det.pdf").read_bytes().startswith(b"%PDF")
    assert "speaker" in tdsv("evaluate", small.exp / "scores/default.tsv", "--llr").stdout


def run_main(prelude, *arguments):
    code = f"import sys, tdsv.cli\n{prelude}\nsys.exit(tdsv.cli.main(sys.argv[1:]))"
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True
    )


def test_without_kaldi_it_says_how_to_get_it(ann):
    for arguments in ["run"], ["verify", *ann.options, "ann", "--say", *ann.genuine]:
        done = run_main("sys.modules['_kalpy'] = None", *arguments)
        assert done.returncode == 2 and "conda-forge" in done.stderr


def test_verify_needs_no_workflow_and_compiles_nothing(ann):
    heavy = "snakemake", "numba", "pandas", "scipy", "matplotlib", "fastapi", "starlette", "uvicorn"
    block = f"sys.modules.update(dict.fromkeys({heavy}))"
    assert run_main(block, "verify", *ann.options, "ann", "--say", *ann.genuine).returncode == 0
