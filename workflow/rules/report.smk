rule report:
    """Target: metrics, plots and the report."""
    input:
        files.exp / "report.html",
        lambda w: result_tables(""),


rule metrics:
    """Error rates with their intervals, and the differences between systems."""
    input:
        lambda w: score_tables(study_of(w)),
    output:
        metrics=f"{files.exp}{{within}}/metrics.tsv",
        differences=f"{files.exp}{{within}}/differences.tsv",
        systems=f"{files.exp}{{within}}/systems.json",
    log:
        files.log("report{within}/metrics"),
    params:
        stage="results.metrics",
        code=code_digest("evaluation"),
        job=lambda w: plan.job(
            protocol=compared(w).protocol,
            systems=compared(w).systems,
            study=study_of(w),
            seed=plan.config["seed"],
        ),
    threads: 1
    resources:
        mem_mb=trials_memory_mb,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule record:
    """The provenance of the run, and the utterances that it left out."""
    input:
        lambda w: prepared("", "summary.json"),
        stage_target(speech, "cohort", "enroll"),
    output:
        provenance=files.exp / "provenance.json",
        left_out=files.exp / "left_out.tsv",
    log:
        files.log("report/record"),
    params:
        stage="record.record",
        code=code_digest("evaluation"),
        job=lambda w: plan.job(
            *set_names(),
            config=plan.config,
            front_ends=[
                (s["features"], s["aligner"], name) for s, name in sets_in_use("cohort", "enroll")
            ],
        ),
    threads: 1
    resources:
        mem_mb=500,
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule write_report:
    """One self-contained page, with its figures and tables also as files."""
    input:
        files.exp / "metrics.tsv",
        files.exp / "provenance.json",
        studies_in_report,
    output:
        page=files.exp / "report.html",
        det=files.exp / "det.svg",
    log:
        files.log("report/page"),
    params:
        stage="results.report",
        code=code_digest("evaluation"),
        job=lambda w: plan.job(protocol=comparison("").protocol),
    threads: 1
    resources:
        mem_mb=trials_memory_mb,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule trial_cost:
    """Time one trial against the number of registered speakers, for the pooled-model study."""
    input:
        files.comparison("pooled") / "metrics.tsv",
    output:
        files.comparison("pooled") / "cost.tsv",
    log:
        files.log("report/studies/pooled/cost"),
    params:
        stage="cost.trial_cost",
        job=lambda w: plan.job(
            f"{comparison('pooled').protocol}-enroll",
            f"{comparison('pooled').protocol}-test",
            part={"systems": plan.resolve(plan.studies["pooled"]["timed"])},
            protocol=comparison("pooled").protocol,
        ),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule study_tables:
    """A study's tables beside the published ones, and its plots."""
    input:
        files.comparison("{study}") / "metrics.tsv",
        lambda w: [files.comparison(w.study) / "cost.tsv"] * ("timed" in plan.studies[w.study]),
    output:
        table=files.comparison("{study}") / "table.md",
        det=files.comparison("{study}") / "det.svg",
    log:
        files.log("report/studies/{study}/tables"),
    params:
        stage="results.study_tables",
        code=code_digest("evaluation"),
        job=lambda w: plan.job(protocol=comparison(w.study).protocol, study=w.study),
    threads: 1
    resources:
        mem_mb=trials_memory_mb,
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
            [files.comparison(study) / "table.md" for study in STUDY_TARGETS[target]],
            study_results(target),
            final_outputs,
