"""What each target consists of, and the experiment's own files in exp/<name>."""

STUDY_TARGETS = {"studies": list(studies())}
for name, declared in studies().items():
    STUDY_TARGETS[name] = [name]
    STUDY_TARGETS.setdefault(declared.paper, []).append(name)


def study_of(wildcards):
    """The study, condition or seed that a result belongs to, or "" for the experiment's own."""
    return wildcards.get("study") or wildcards.get("within", "").rpartition("/")[2]


def compared(wildcards):
    return lineup(study_of(wildcards))


def compared_system(wildcards):
    return compared(wildcards).needed[wildcards.system]


def one_of(names):
    """A pattern for these names; without any, one that nothing matches."""
    return "|".join(map(re.escape, names)) or "(?!)"


def derived_names(kind):
    return one_of(name for name, system in CATALOGUE.derived.items() if isinstance(system, kind))


def member_tables(system, study):
    return [results_dir(study) / f"scores/{name}.tsv" for name in system.fusion]


def to_learn_from(wildcards):
    """A sum's trial table and scores. Like a threshold, its weights do not follow a channel."""
    system, study = compared_system(wildcards), study_of(wildcards)
    study = "" if study in CONFIG.conditions else study
    if system.development:
        return development_files(system, lineup(study).protocol)
    trials = data_file(f"{lineup(study).protocol}-test", "trials.tsv")
    return [trials, *member_tables(system, study)] if system.weights == "learnt" else []


def is_fused(wildcards):
    return isinstance(compared_system(wildcards), FusedSystem)


def timed(study):
    return CATALOGUE.systems(studies()[study].timed)


def timed_system(wildcards):
    return timed(wildcards.study)[wildcards.system]


def timed_inputs(wildcards):
    protocol = compared(wildcards).protocol
    return mixture_inputs([timed_system(wildcards)], protocol, shards(f"{protocol}-test")[0])


def results_dir(study):
    kind = "studies" if study in studies() else "seeds" if study.isdecimal() else "conditions"
    return EXP / kind / study if study else EXP


def further_seeds():
    return list(map(str, CONFIG.seeds[1:]))


def conditions_of(study):
    """Studies are of the audio as recorded."""
    return [] if study else [c for c in dict.fromkeys(CONFIG.conditions) if lineup(c).reported]


def of_each_system(pattern, study):
    return [results_dir(study) / pattern.format(name) for name in lineup(study).reported]


def test_file(wildcards, name):
    return data_file(f"{compared(wildcards).protocol}-test", name)


def in_conditions(pattern, study):
    return [path for name in conditions_of(study) for path in of_each_system(pattern, name)]


def tables_by_seed():
    return [f for seed in ("", *further_seeds()) for f in of_each_system("scores/{}.tsv", seed)]


def score_tables(study):
    recorded = of_each_system("scores/{}.tsv", study) if study else tables_by_seed()
    return recorded + in_conditions("scores/{}.tsv", study)


def result_tables(study):
    """Targets name these too: Snakemake does not miss a file if what is made from it exists."""
    return [*score_tables(study), results_dir(study) / "metrics.tsv"]


def study_results(target):
    return lambda wildcards: [f for study in STUDY_TARGETS[target] for f in result_tables(study)]


def studies_in_report(wildcards):
    """Those that this run asks for, and those that have run before: none is shown outdated."""
    asked = {s for name in workflow.dag_settings.targets for s in STUDY_TARGETS.get(name, [])}
    sections = {study: results_dir(study) / "section.json" for study in studies()}
    return [section for study, section in sections.items() if study in asked or section.exists()]


def archived_sets(*roles):
    """Each system of mixtures, with each set in these roles that it reads from Kaldi archives."""
    for system in lineup().systems.values():
        for stream in mixtures_of(system):
            names = {"train": "train"} | ({"cohort": "cohort"} if needs(stream) == "cohort" else {})
            if stream is system:
                names |= {role: f"{lineup().protocol}-{role}" for role in ("enroll", "test")}
            wanted = (names[role] for role in roles if role in names)
            yield from ((stream, name) for name in wanted if name in experiment().sets)


def fusion_voices(suffix):
    """For the fusions, which read enrolment and test speech from the audio."""
    enroll = f"{lineup().protocol}-enroll"
    fusions = [each for each in lineup().systems.values() if isinstance(each, FusedSystem)]
    enrolled = fusions if enroll in experiment().sets else []
    return [path for system in enrolled for path in voice_files(system, enroll, suffix)]


def skipped_lists(wildcards):
    """Where the stages note the cohort and enrolment utterances that they could not use."""
    found = fusion_voices(".skipped")
    for system, name in archived_sets("cohort", "enroll"):
        folders = speech_dirs(system, name)
        folders += [features_dir(system.aligner.features, name)] if system.aligner else []
        found += [f for folder in folders if folder for f in in_shards(folder, name, ".skipped")]
    return list(dict.fromkeys(found))


@plain_errors()
def default_system():
    if not isinstance(system := lineup().systems.get("default"), FusedSystem):
        raise InputError("A verifier is made from a fusion named `default`: add it to `systems`.")
    return system


def final_outputs(wildcards):
    outputs = [DATA / "lang" / "L.fst", EXP / "provenance.json"]
    if isinstance(lineup().systems.get("default"), FusedSystem):
        outputs += [EXP / "verifier"]
    if experiment().has_trials:
        outputs += [EXP / "report.html", *result_tables("")]
    return outputs
