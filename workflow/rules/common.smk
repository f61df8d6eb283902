"""The experiment, and how a rule calls its stage."""

import os
import re
import shutil
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from tdsv.config.acoustic import AcousticModel, Gmm
from tdsv.config.derived import Outside, OutsideEmbeddings, ScoreFusion
from tdsv.config.embedding import Embedding
from tdsv.config.experiment import Config
from tdsv.config.systems import FusedSystem, MixtureSystem, mixtures_of
from tdsv.data.summary import Summary
from tdsv.digests import PACKAGE, code_digest, to_json
from tdsv.errors import InputError
from tdsv.evaluation.summary import summary
from tdsv.recipe.catalogue import Catalogue
from tdsv.recipe.experiment import Experiment, Lineup
from tdsv.recipe.loading import RECIPE_ROOT, merge, shipped, studies, typed
from tdsv.recipe.outside import development_files, outside_files
from tdsv.recipe.shared import SHARED, SharedFolders
from tdsv.scoring.normalizations import hears_cohort, needs


@contextmanager
def plain_errors():
    """Let bad input end the run with its message, and without Snakemake's traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"tdsv: error: {error}")


def given_config():
    """Jobs on a cluster are handed the same --configfile and --config."""
    overrides = workflow.config_settings.config
    given = merge(config, typed({key: overrides[key] for key in overrides if key in config}))
    is_demo = not workflow.config_settings.configfiles
    return merge(shipped("conf/demo.yaml"), given) if is_demo else given


with plain_errors():
    CONFIG = Config.parse(given_config())
    CATALOGUE = Catalogue(CONFIG)

DATA, EXP = Path("data", CONFIG.name), Path("exp", CONFIG.name)
LOG = EXP / "log"
STARTED = time.time()
shared = SharedFolders(EXP)


@cache
@plain_errors()
def experiment():
    """The first call checks the inputs and brings data/<name> up to date."""
    if not workflow.is_main_process:
        return Experiment(CONFIG, CATALOGUE, Summary.read(DATA / "summary.json"))
    is_dry = workflow.dryrun or not workflow.executor_plugin  # the latter for --dag and the like
    found = Experiment.prepare(CONFIG, CATALOGUE, is_dry)
    if not is_dry:
        sets = (name for name, size in found.sets.items() if size["utterances"])
        shared.take_turn(DATA / name / "audio.json" for name in sets)
    return found


@plain_errors()
def lineup(study=""):
    return experiment().lineup(study)


wildcard_constraints:
    key=r"[^/]+",
    set=r"[a-z][\w-]*",
    protocol=r"[a-z-]+",
    shard=r"\d+of\d+",
    study="|".join(studies()),
    within=r"(/(studies|conditions|seeds)/[a-z0-9-]+)?",
    system=r"[^/]+",


# Each rule runs one function of tdsv/stages/, with its named inputs, outputs and settings.
STAGE = (
    "python -P {params.paths[script]:q} {params.call:q} {threads} {log:q}"
    " <<< {params.paths[files]:q}"
)
ENVIRONMENT = "../../environment.yml"
# So that `python` is this one, also where the environment was never activated.
os.environ.update(PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
# Beside the main environment, so that all working directories share it.
PYKALDI_READY = Path(sys.prefix, "envs", "tdsv-pykaldi", "ready")
PYKALDI = [ancient(PYKALDI_READY)] if CONFIG.binding == "pykaldi" else []


def code(stage):
    return code_digest(f"tdsv.stages.{stage}")


def call(stage, /, **settings):
    """As a rule's parameter, this reruns it when its settings or its stage's code change."""
    return to_json({"name": stage, "code": code(stage), "settings": settings})


def paths(wildcards, input, output):
    """A parameter that is derived from the files reruns nothing, so the package may move."""
    files = {name: value for named in (input, output) for name, value in named.items()}
    return {"script": str(PACKAGE / "stages" / "__main__.py"), "files": to_json(files)}


def all_code():
    stages = sorted((PACKAGE / "stages").glob("[a-z]*.py"))
    return code_digest(*(f"tdsv.stages.{path.stem}" for path in stages))


def memory_mb(stage_mb):
    """On a cluster, a job also holds two Snakemake processes of 130 MB."""
    return int(stage_mb) + 300


def memory_for_speech(set_name, mb_per_hour):
    """For a job that holds a whole set in memory."""
    return lambda w: memory_mb(500 + experiment().hours(set_name.format(**w)) * mb_per_hour)


def size_mb(files):
    """With all that folders link to."""
    walks = (step for path in files for step in os.walk(path, followlinks=True))
    within = [Path(folder, name) for folder, _, names in walks for name in names]
    return sum(map(os.path.getsize, [*files, *within])) / 2**20


def memory_for_models(wildcards, input):
    """For a job that may come to read all of its speaker models, and keeps their coefficients."""
    return memory_mb(800 + 2 * size_mb(input))


def memory_for_trials(wildcards, input):
    return memory_mb(700 + 8 * size_mb(input))


def training_threads(wildcards):
    """On one machine, models that are trained side by side use its cores best."""
    if workflow.non_local_exec or workflow.remote_exec:
        return 8  # the same where the job is submitted and where it runs
    models = {each.model for system in lineup().systems.values() for each in mixtures_of(system)}
    return max(1, min(8, workflow.cores // max(1, len(models))))


def drop_stale_backup():
    """Snakemake backs the bundle up before it is replaced, and trips over a killed run's backup."""
    shutil.rmtree(Path(".snakemake/backups") / EXP / "verifier", ignore_errors=True)


def finish():
    """An earlier run's figures would mislead after a run of some stages only."""
    if not workflow.is_main_process:
        return

    def is_new(name):
        return (EXP / name).exists() and (EXP / name).stat().st_mtime >= STARTED

    if is_new("provenance.json"):
        shared.drop_other_links()
    lines = []
    if is_new("metrics.tsv"):
        lines += ["", summary(EXP / "metrics.tsv", EXP / "differences.tsv")]
        lines += [f"Report: {EXP / 'report.html'}"]
    if experiment().summary.synthetic:
        lines += ["", "This speech is synthetic, so these figures say nothing about accuracy."]
        lines += ["For real speech: ./run.sh --configfile conf/an4.yaml"]
    if lines:
        logger.info("\n".join(lines), extra={"is_summary": True})
