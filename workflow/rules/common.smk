"""The experiment's plan, and the files that each kind of job reads."""

import os
import sys
import time
from functools import wraps
from pathlib import Path

from tdsv.errors import InputError
from tdsv.evaluation.summary import summary
from tdsv.recipe.code import code_digest
from tdsv.recipe.config import RECIPE_ROOT, shipped, typed
from tdsv.recipe.parts import (
    base_part,
    calibration_part,
    extra_cohort_part,
    gmm_part,
    key,
    pooled_part,
    speakers_part,
    streams,
    twins,
    warped,
)
from tdsv.recipe.plan import PYKALDI_PREFIX, Plan
from tdsv.recipe.systems import merge
from tdsv.scoring.normalizations import needs

STARTED = time.time()
ENVIRONMENT = "../../environment.yml"
STAGE = "python -m tdsv.recipe {params.stage} {params.job:q} {threads} {log:q}"
# So that `python` is this one, also where the environment was never activated.
os.environ.update(PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))


def plainly(function):
    """Let bad input end the run with its message, and without Snakemake's traceback."""

    @wraps(function)
    def guarded(*arguments):
        try:
            return function(*arguments)
        except (InputError, OSError) as error:
            print(f"tdsv: error: {error}", file=sys.stderr, flush=True)
            os._exit(1)

    return guarded


@plainly
def make_plan():
    # Jobs on a cluster are handed the same --configfile and --config.
    given = merge(config, typed(workflow.config_settings.config))
    if not workflow.config_settings.configfiles:
        given = merge(shipped("conf/demo.yaml"), given)
    return Plan(given, main_process=workflow.is_main_process)


plan = make_plan()
files = plan.files
comparison = plainly(plan.comparison)
part = plainly(lambda wildcards: plan.part(wildcards.part))


STUDY_TARGETS = {"studies": list(plan.studies)}
for study, declared in plan.studies.items():
    STUDY_TARGETS[study] = [study]
    STUDY_TARGETS.setdefault(declared["paper"], []).append(study)


wildcard_constraints:
    part=r"[^/]+",
    set=r"train|cohort|[a-z]+-(enroll|test)",
    protocol=r"[a-z]+",
    shard=r"\d+of\d+",
    study="|".join(plan.studies),
    within=r"(/studies/[a-z-]+)?",
    system=r"[^/]+",


@plainly
def prepared(set_name, *names):
    """Files of data/<name>, which the first call checks and brings up to date."""
    return [plan.prepared() / set_name / name for name in names]


@plainly
def set_names():
    return list(plan.summary.sets)


@plainly
def all_shards(path, of, set_name):
    return [path(of, set_name, shard) for shard in plan.shards(set_name)]


def feature_shards(system, set_name):
    return all_shards(files.features, system["features"], set_name)


def speaker_shards(system, set_name):
    return all_shards(files.speakers, speakers_part(system), set_name)


def speech(system, set_name, shard=None):
    """A set's features and alignments, as a system or model reads them."""
    wanted = [(files.features, system["features"])]
    if system.get("aligner"):
        wanted += [(files.alignments, system["aligner"])]
        wanted += [(files.features, system["aligner"]["features"])]
    if shard:
        return [path(of, set_name, shard) for path, of in wanted]
    return [file for path, of in wanted for file in all_shards(path, of, set_name)]


def binding_environment(wildcards):
    return [ancient(f"{PYKALDI_PREFIX}.ready")] if plan.config["binding"] == "pykaldi" else []


def extra_cohort_inputs(wildcards):
    system = part(wildcards)
    inputs = [*prepared("cohort", "models"), files.base(base_part(system))]
    inputs += speech(system, "cohort")
    for warp in system["warps"]:
        inputs += all_shards(files.features, warped(system["features"], warp), "cohort")
    return inputs + (speech(system, "train") if system["training_speakers"] else [])


def scorer_inputs(system):
    """The models that score for a system, but for the claimed speakers'."""
    inputs = []
    for stream in streams(system):
        inputs += [files.base(base_part(stream))]
        if "fusion" in system:
            inputs += [files.base(stream["aligner"]), files.kaldi_model(stream["aligner"])]
            inputs += prepared("lang", "lexicon.txt")
        if needs(stream) == "cohort":
            inputs += speaker_shards(stream, "cohort")
        if extra := extra_cohort_part(stream):
            inputs += [files.extra_cohort(extra)]
    return inputs


def calibration_inputs(wildcards):
    inputs = prepared("cohort", "models")
    for twin in twins(part(wildcards)):
        inputs += scorer_inputs(twin)
        inputs += [file for stream in streams(twin) for file in speech(stream, "cohort")]
    return list(dict.fromkeys(inputs))


def scoring_inputs(wildcards):
    enroll, test = f"{wildcards.protocol}-enroll", f"{wildcards.protocol}-test"
    inputs = prepared(test, "claims.json")
    for system in part(wildcards)["systems"].values():
        inputs += scorer_inputs(system)
        if "fusion" in system:
            inputs += [files.calibration(system)]
            inputs += prepared(enroll, "models")
        for stream in streams(system):
            inputs += speech(stream, test, wildcards.shard)
            inputs += speaker_shards(stream, enroll)
            if needs(stream) == "pooled":
                inputs += [files.pooled(pooled_part(stream), wildcards.protocol)]
    return list(dict.fromkeys(inputs))


def study_of(wildcards):
    return wildcards.within.rpartition("/")[2]


def compared(wildcards):
    """The comparison that a path is in: the experiment's own, or a study's."""
    return comparison(study_of(wildcards))


def trials_of(study):
    return prepared(f"{comparison(study).protocol}-test", "trials.tsv")


def scored_shards(wildcards):
    job, protocol = compared(wildcards).scoring[wildcards.system], compared(wildcards).protocol
    return [files.scored(job, protocol, shard) for shard in plan.shards(f"{protocol}-test")]


def studies_in_report(wildcards):
    """Those that this run asks for, and those that have run before: none is shown outdated."""
    asked = {s for name in workflow.dag_settings.targets for s in STUDY_TARGETS.get(name, [])}
    tables = {study: files.comparison(study) / "table.md" for study in plan.studies}
    return [table for study, table in tables.items() if study in asked or table.exists()]


def score_tables(study):
    directory = files.comparison(study) / "scores"
    return [directory / f"{name}.tsv" for name in comparison(study).systems]


def result_tables(study):
    """Targets name these too: Snakemake does not miss a file if what is made from it exists."""
    return [*score_tables(study), files.comparison(study) / "metrics.tsv"]


def study_results(target):
    return lambda wildcards: [f for study in STUDY_TARGETS[target] for f in result_tables(study)]


def stage_target(files_of, *roles):
    """The input of a stage's target, from a function of a stream and a set's name."""
    return lambda wildcards: [f for used in sets_in_use(*roles) for f in files_of(*used)]


def sets_in_use(*roles):
    """Each stream of the experiment's systems, with each set that it reads in one of the roles."""
    protocol = comparison("").protocol
    for system in comparison("").systems.values():
        for stream in streams(system):
            for role in roles:
                name = f"{protocol}-{role}" if role in ("enroll", "test") else role
                wanted = role != "cohort" or needs(stream) == "cohort"
                if wanted and name in plan.summary.sets:
                    yield stream, name


@plainly
def default_system():
    if "fusion" not in plan.comparison().systems.get("default", {}):
        raise InputError("A verifier is made from a fusion named `default`: add it to `systems`.")
    return plan.comparison().systems["default"]


def final_outputs(wildcards):
    wanted = {
        "verifier": "fusion" in comparison("").systems.get("default", {}),
        "report.html": plan.summary.protocols,
        "provenance.json": True,
    }
    outputs = [files.exp / name for name in wanted if wanted[name]]
    tables = result_tables("") if plan.summary.protocols else []
    return [files.data / "lang" / "L.fst", *outputs, *tables]


def training_threads(wildcards):
    """Models that are trained side by side use the cores better than one at a time does."""
    models = {key(base_part(stream)) for stream, _ in sets_in_use("train")}
    return max(1, min(8, workflow.cores // len(models)))


def memory_mb(set_name, mb_per_hour):
    """For a job that holds a whole set in memory."""
    return lambda wildcards: 500 + int(plan.hours(set_name.format(**wildcards)) * mb_per_hour)


def models_memory_mb(wildcards, input):
    """For a job that may come to read all of its speaker models."""
    return 800 + int(input.size_mb)


def trials_memory_mb(wildcards, input):
    return 700 + int(8 * input.size_mb)


def print_errors():
    """Snakemake buries a job's message under its own, and on a cluster shows none."""
    if not workflow.is_main_process:
        return
    recent = [log for log in (files.exp / "log").rglob("*.log") if log.stat().st_mtime >= STARTED]
    for log in sorted(recent):
        _, found, message = log.read_text(errors="replace").rpartition("tdsv: error:")
        if found:
            print(f"\n{found}{message}", file=sys.stderr)


def print_summary():
    if not workflow.is_main_process:
        return
    metrics = files.exp / "metrics.tsv"
    # An earlier run's figures would mislead after a run of some stages only.
    if metrics.exists() and metrics.stat().st_mtime >= STARTED:
        print(f"\n{summary(files.exp)}\nReport: {files.exp / 'report.html'}")
    if plan.summary.synthetic:
        print(
            "\nThis speech is synthetic, so these figures say nothing about accuracy."
            "\nFor real speech: ./run.sh --configfile conf/an4.yaml"
        )
