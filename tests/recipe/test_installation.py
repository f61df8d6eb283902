"""The package outside its checkout, and the commands that the README shows."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from running import ROOT, Workdir

BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def readme_block(word):
    return next(block for block in BLOCKS if word in block)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment with the wheel, which borrows its dependencies from this one."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder)
    python = folder / "bin/python"
    run(python, "-m", "pip", "install", "--no-deps", "--ignore-installed", *folder.glob("*.whl"))
    assert str(folder) in run(python, "-c", "import tdsv.recipe.config as c; print(c.RECIPE_ROOT)")
    return folder


def test_the_wheel_runs_the_demo_anywhere_and_the_readme_enrols_and_verifies(installed, tmp_path):
    printed = run(installed / "bin/tdsv", "run", cwd=tmp_path)
    assert "mllr-tnorm-state" in printed and "synthetic" in printed and "conf/an4.yaml" in printed

    # The README's recordings and prompts become those of a synthetic speaker.
    demo = Workdir(tmp_path, {"name": "demo"})
    best = demo.scores("default").query("label == 'target'").nlargest(1, "score").iloc[0]
    said = iter([*demo.enrolments()[best.model][:2], demo.recordings()[best.utterance]])
    script = re.sub(
        r"--say \S+ \S+", lambda _: shlex.join(["--say", *next(said)]), readme_block("tdsv enroll")
    )
    (tmp_path / ".conda").symlink_to(installed)
    (tmp_path / "exp/an4").symlink_to("demo")
    assert "accepted" in run("bash", "-e", "-c", script, cwd=tmp_path)
    assert (tmp_path / "why.png").exists()


@pytest.mark.skipif(
    not (ROOT / ".conda/built-from").exists(), reason="./run.sh has not built .conda/"
)
def test_the_readmes_recipe_commands_plan_their_runs(corpora, tmp_path):
    (tmp_path / "corpora").symlink_to(corpora)
    lines = [line for block in BLOCKS for line in block.splitlines() if line.startswith("./run.sh")]
    assert len(lines) >= 3
    for _, *options in (shlex.split(line, comments=True) for line in lines):
        if options == ["test"]:
            assert "collected" in run(ROOT / "run.sh", "test", "--collect-only", "tests/models")
        else:
            plan = run(ROOT / "run.sh", *options, "--dry-run", "--directory", tmp_path, cwd=ROOT)
            assert "write_report" in plan


def test_run_sh_says_how_to_get_conda(tmp_path):
    for name in "run.sh", "environment.yml", "pyproject.toml":
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "workflow", tmp_path / "workflow")
    (tmp_path / "bin").mkdir()
    for tool in "bash", "cat", "cksum", "cut", "dirname", "sed", "uname":
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    environment = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path)}
    done = subprocess.run([tmp_path / "run.sh"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "needs micromamba, mamba or conda" in done.stderr
