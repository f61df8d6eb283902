"""What each system asks of the data, checked before anything is trained."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from tdsv.config.derived import Outside, ScoreFusion
from tdsv.config.spec import Spec
from tdsv.config.systems import FusedSystem, System, mixtures_of
from tdsv.data.corpus import TARGET
from tdsv.data.prepared import read_recordings
from tdsv.data.summary import Summary
from tdsv.recipe.outside import development_files, outside_files
from tdsv.scoring.normalizations import hears_cohort, needs
from tdsv.scoring.znorm import MIN_UTTERANCES

MIN_TNORM_MODELS = 2
# Calibration leaves two speakers out of the cohort, and needs some left.
MIN_CALIBRATION_SPEAKERS = 4


def _enrolled_in_training(data: Path, protocol: str) -> list[str]:
    """By audio: ids are unique only within a data directory."""
    heard = {recording.digest for recording in read_recordings(data / "train/audio.json").values()}
    enrolled = read_recordings(data / f"{protocol}-enroll/audio.json")
    return [f"{name} of speaker {r.speaker}" for name, r in enrolled.items() if r.digest in heard]


def _unmet(system: System, protocol: str, summary: Summary, data: Path) -> Iterator[str]:
    enroll, test, cohort = (
        summary.sets.get(name, {}) for name in (f"{protocol}-enroll", f"{protocol}-test", "cohort")
    )
    if isinstance(system, FusedSystem) and summary.cohort_speakers < MIN_CALIBRATION_SPEAKERS:
        yield (
            f"a `corpus.cohort` of at least {MIN_CALIBRATION_SPEAKERS} speakers to calibrate on, "
            f"not {summary.cohort_speakers}; 20 or more is better"
        )
    elif isinstance(system, FusedSystem) and cohort["utterances"] == summary.cohort_speakers:
        yield "cohort speakers with more than one utterance each, to calibrate on"
    for stream in mixtures_of(system):
        settings = stream.normalization
        if needs(stream) == "cohort":
            if cohort.get("models", 0) < MIN_TNORM_MODELS:
                yield f"a `corpus.cohort` of at least {MIN_TNORM_MODELS} models for T-Norm"
            if protocol == "full":
                yield "a protocol that sets the cohort aside, which `full` does not"
            if hears_cohort(stream) and cohort.get("utterances", 0) < MIN_UTTERANCES:
                yield f"a `corpus.cohort` of at least {MIN_UTTERANCES} utterances for Z-Norm"
        elif needs(stream) and (heard := summary.enrolled_tests.get(protocol)):
            yield (
                f"test utterances that are in no enrolment, but {len(heard)} are, such as "
                f"{heard[0]}; set `protocol: registered` to leave them out"
            )
        if (
            settings.get("training_speakers")
            and enroll
            and (both := _enrolled_in_training(data, protocol))
        ):
            yield (
                f"training speakers who are not enrolled (they join its cohort), but {both[0]} "
                "is in `train` and in an enrolment; remove that speaker from `train`"
            )
        if not settings.get("include_claimed", True) and enroll.get("models") == 1:
            yield "at least two enrolled models, since it leaves out the claimed one"
        used = [enroll, test, cohort] if needs(stream) == "cohort" else [enroll, test]
        if (stream.aligner or isinstance(system, FusedSystem)) and (
            missing := sum(s.get("untranscribed", 0) for s in used)
        ):
            yield f"a transcript or prompt for every utterance, but {missing} have none in `text`"


def _unmet_by_derived(system: Spec, protocol: str, summary: Summary) -> Iterator[str]:
    labels = summary.sets.get(f"{protocol}-test", {}).get("trials", {})
    if isinstance(system, Outside):
        for path in outside_files(system):
            if not path.is_file():
                yield f"{path}, which is no file"
    elif isinstance(system, ScoreFusion) and system.development:
        for path in development_files(system, protocol):
            if not path.is_file():
                yield f"{path}: first run the experiment {system.development} with these systems"
    elif isinstance(system, ScoreFusion) and system.weights == "learnt" and TARGET not in labels:
        yield "labelled trials to learn its weights on: give `weights` or `development`"


def unmet_requirements(
    systems: Mapping[str, Spec], protocol: str, summary: Summary, data: Path
) -> list[str]:
    if not summary.protocols and "default" not in systems:
        return [
            "Without `corpus.enroll` and `corpus.trials`, only the system `default` can be built."
        ]
    if summary.protocols and protocol not in summary.protocols:
        return [f"This corpus has no protocol '{protocol}', only {', '.join(summary.protocols)}."]
    concerned: dict[str, list[str]] = {}
    for name, system in systems.items():
        if isinstance(system, System):
            unmet = _unmet(system, protocol, summary, data)
        else:
            unmet = _unmet_by_derived(system, protocol, summary)
        for need in dict.fromkeys(unmet):
            concerned.setdefault(need, []).append(name)
    return [f"{', '.join(names)}: needs {need}" for need, names in concerned.items()]
