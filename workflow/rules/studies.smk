rule time_trials:
    """Time one trial against the number of registered speakers, for the pooled-model study."""
    input:
        unpack(timed_inputs),
        cases=lambda w: test_file(w, "cases.json"),
    output:
        rows=EXP / "studies/{study}/cost/{system}.tsv",
    log:
        LOG / "report/studies/{study}/cost.{system}.log",
    params:
        call=lambda w: call("time_trials", name=w.system, system=timed_system(w)),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_mb(1000),
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule trial_cost:
    """Those times in one table."""
    input:
        rows=lambda w: [results_dir(w.study) / f"cost/{name}.tsv" for name in timed(w.study)],
    output:
        cost=EXP / "studies/{study}/cost.tsv",
    log:
        LOG / "report/studies/{study}/cost.log",
    params:
        call=lambda w: call("trial_cost"),
        paths=paths,
    localrule: True
    threads: 1
    resources:
        mem_mb=memory_mb(100),
        runtime=5,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule study_tables:
    """A study's tables beside the published ones, and its plots."""
    input:
        trials=lambda w: test_file(w, "trials.tsv"),
        systems=EXP / "studies/{study}/systems.json",
        scores=lambda w: of_each_system("scores/{}.tsv", w.study),
        thresholds=lambda w: of_each_system("scores/{}.json", w.study),
        metrics=EXP / "studies/{study}/metrics.tsv",
        differences=EXP / "studies/{study}/differences.tsv",
        cost=lambda w: [results_dir(w.study) / "cost.tsv"] if timed(w.study) else [],
    output:
        table=EXP / "studies/{study}/table.md",
        section=EXP / "studies/{study}/section.json",
        det=EXP / "studies/{study}/det.svg",
    log:
        LOG / "report/studies/{study}/tables.log",
    params:
        call=lambda w: call("study_tables", study=w.study),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_trials,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


for target in STUDY_TARGETS:

    rule:
        name:
            target
        input:
            [results_dir(study) / "table.md" for study in STUDY_TARGETS[target]],
            study_results(target),
            final_outputs,
