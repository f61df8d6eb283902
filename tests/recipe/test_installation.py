"""The package outside its checkout, and the commands that the README shows."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from audio_files import check_every_format
from running import ROOT, TDSV, Workdir, built_once

BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def readme_block(word):
    return next(block for block in BLOCKS if word in block)


def documented(page, word):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    block = next(block for block in blocks if word in block)
    return [shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines()]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in "local", "conf", "workflow":
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "environment.yml", "Snakefile", "README.md", "LICENSE":
        shutil.copy(ROOT / name, folder)
    author = "-c", "user.name=tdsv", "-c", "user.email=tdsv@localhost"
    for command in ["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Snapshot"]:
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def installed(repository, tmp_path_factory):
    """What the manual's commands install from a git URL, with nothing borrowed from here."""
    if not (conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)):
        pytest.skip("needs micromamba, mamba or conda")
    create, install, _ = documented("verifier.md", "micromamba create")
    requirement = install[-1].replace("/path/to/tdsv", str(repository))

    def build(folder):
        run(conda, "create", "--yes", "--override-channels", "-p", folder / "env", *create[4:])
        run(folder / "env/bin/python", "-m", "pip", "install", "--no-compile", requirement)
        return folder / "env"

    return built_once(tmp_path_factory, "installed", build)


@pytest.mark.installs
def test_a_git_install_reads_every_format(installed, tmp_path):
    check_every_format(installed / "bin/python", tmp_path)


@pytest.mark.installs
def test_a_wheel_with_the_newest_allowed_dependencies_reads_every_format(repository, tmp_path):
    pip = sys.executable, "-m", "pip"
    run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(*pip, "--python", python, "install", "--no-compile", *tmp_path.glob("*.whl"))
    check_every_format(python, tmp_path)
    assert list(tmp_path.glob("env/lib/*/site-packages/tdsv/share/profiles/slurm/config.yaml"))
    done = subprocess.run([python, "-m", "tdsv", "run"], capture_output=True, text=True)
    assert done.returncode == 2 and "Kaldi's packages are missing" in done.stderr


@pytest.mark.installs
def test_the_manual_names_all_gpl_packages_and_the_verifier_loads_none(installed):
    packages = [json.loads(path.read_text()) for path in installed.glob("conda-meta/*.json")]
    only_gpl = re.compile(r"(?!.* (OR|WITH) ).*(?<!L)GPL", re.IGNORECASE)
    gpl = {p["name"]: p["files"] for p in packages if only_gpl.match(p.get("license", ""))}
    [removal] = documented("licences.md", "micromamba remove")
    assert gpl.keys() <= set(removal)
    assert not list(installed.glob("lib/python*/site-packages/av.libs"))  # holds x264 and x265

    code = "import tdsv, av; tdsv.Verifier; print(open('/proc/self/maps').read())"
    loaded = set(run(installed / "bin/python", "-c", code).split())
    assert any("libavcodec" in path for path in loaded)
    assert not loaded & {str(installed / path) for files in gpl.values() for path in files}


@pytest.mark.installs
def test_an_install_runs_the_demo_anywhere_and_the_readme_enrols_and_verifies(installed, tmp_path):
    printed = run(installed / "bin/tdsv", "run", cwd=tmp_path)
    assert "mllr-tnorm-state" in printed and "synthetic" in printed and "conf/an4.yaml" in printed

    # The README's recordings and prompts become those of a synthetic speaker.
    demo = Workdir(tmp_path, {"name": "demo"})
    best = demo.scores("default").query("label == 'target'").nlargest(1, "score").iloc[0]
    said = iter([*demo.enrolments()[best.model][:4], demo.recordings()[best.utterance]])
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


def test_an_environment_that_cannot_be_built_shows_the_solvers_reason(tmp_path):
    solver = tmp_path / "micromamba"  # as silent with --quiet as the real one
    solver.write_text('#!/bin/bash\n[[ $* == *--quiet* ]] || echo "kalpy does not exist"\nexit 1\n')
    solver.chmod(0o755)
    command = "bash", ROOT / "workflow/envs/create.sh", ROOT / "environment.yml", tmp_path / "env"
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "kalpy does not exist" in done.stderr


def test_run_sh_locks_a_file_that_is_open_for_writing_as_nfs_demands(tmp_path):
    for name in "run.sh", "environment.yml", "pyproject.toml":
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "flock").write_text('#!/bin/bash\necho >&"$1" && exit 42\n')
    (tmp_path / "flock").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    assert subprocess.run([tmp_path / "run.sh"], env=environment).returncode == 42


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


@pytest.mark.parametrize(("system", "machine"), [("Linux", "aarch64"), ("Darwin", "x86_64")])
def test_run_sh_refuses_other_platforms_before_it_builds(tmp_path, system, machine):
    shutil.copy(ROOT / "run.sh", tmp_path)
    (tmp_path / "uname").write_text(f"#!/bin/sh\n[ $1 = -s ] && echo {system} || echo {machine}\n")
    (tmp_path / "uname").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    done = subprocess.run([tmp_path / "run.sh"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"only on Linux on x86-64, and this is {system} on {machine}" in done.stderr


@pytest.mark.parametrize("megabytes", [30, 80, 120, 200, 300])
def test_too_little_memory_is_an_error_and_no_rejection(tmp_path, megabytes):
    verify = "verify", "--model", "m", "--store", "s", "ann", "--say", "1", "a.wav"
    limited = "bash", "-c", f'ulimit -v {megabytes}000 && exec "$@"', "-"
    assert subprocess.run([*limited, TDSV, *verify], cwd=tmp_path).returncode == 2
