rule report:
    """Target: metrics, plots and the report."""
    input:
        EXP / "report.html",
        lambda w: result_tables(""),


rule metrics:
    """Error rates with their intervals, and the differences between systems."""
    input:
        trials=lambda w: test_file(w, "trials.tsv"),
        scores=lambda w: of_each_system("scores/{}.tsv", study_of(w)),
        thresholds=lambda w: of_each_system("scores/{}.json", study_of(w)),
        simulated_trials=lambda w: [
            data_file(f"{name}-test", "trials.tsv") for name in conditions_of(study_of(w))
        ],
        simulated_scores=lambda w: in_conditions("scores/{}.tsv", study_of(w)),
    output:
        metrics=f"{EXP}{{within}}/metrics.tsv",
        differences=f"{EXP}{{within}}/differences.tsv",
        systems=f"{EXP}{{within}}/systems.json",
    log:
        f"{LOG}/report{{within}}/metrics.log",
    params:
        call=lambda w: call(
            "metrics",
            settings=compared(w).reported,
            simulated=conditions_of(study_of(w)),
            seed=CONFIG.seed,
        ),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_trials,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule compare_seeds:
    """Each system's error rate by training seed, and which differences outlast that chance."""
    input:
        trials=lambda w: test_file(w, "trials.tsv"),
        scores=lambda w: tables_by_seed(),
    output:
        table=EXP / "seeds.tsv",
    log:
        LOG / "report/seeds.log",
    params:
        call=lambda w: call("compare_seeds", seeds=CONFIG.seeds, seed=CONFIG.seed),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_trials,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule record:
    """The provenance of the run, and the utterances that it left out."""
    input:
        summary=lambda w: data_file("summary.json"),
        skipped=skipped_lists,
    output:
        provenance=EXP / "provenance.json",
        left_out=EXP / "left_out.tsv",
    log:
        LOG / "report/record.log",
    params:
        call=lambda w: call("record", config=CONFIG, version=version("tdsv"), code=all_code()),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_mb(500),
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule write_report:
    """One self-contained page, with its figures and tables also as files."""
    input:
        trials=lambda w: test_file(w, "trials.tsv"),
        summary=lambda w: data_file("summary.json"),
        systems=EXP / "systems.json",
        scores=lambda w: of_each_system("scores/{}.tsv", ""),
        thresholds=lambda w: of_each_system("scores/{}.json", ""),
        phones=lambda w: of_each_system("phones/{}.tsv", ""),
        metrics=EXP / "metrics.tsv",
        differences=EXP / "differences.tsv",
        provenance=EXP / "provenance.json",
        left_out=EXP / "left_out.tsv",
        studies=studies_in_report,
        seeds=[EXP / "seeds.tsv"] if further_seeds() else [],
    output:
        page=EXP / "report.html",
        det=EXP / "det.svg",
        figures=directory(EXP / "report"),
    log:
        LOG / "report/page.log",
    params:
        call=lambda w: call("write_report"),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_trials,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE
