rule score:
    """Target: the score tables."""
    input:
        lambda w: score_tables(""),


rule calibrate:
    """Fit a fusion's log-likelihood ratios and thresholds on trials among cohort speakers."""
    input:
        calibration_inputs,
        binding_environment,
    output:
        files.calibration("{part}"),
    log:
        files.log("score/{part}.calibration"),
    params:
        stage="calibrate.calibrate",
        code=code_digest("scoring"),
        job=lambda w: plan.job("cohort", part=part(w), kaldi=True),
    threads: 1
    resources:
        mem_mb=models_memory_mb,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule score_shard:
    """Score a shard of test utterances, for all systems that share their likelihoods."""
    input:
        scoring_inputs,
    output:
        files.scored("{part}", "{protocol}", "{shard}"),
    log:
        files.log("score/{part}.{protocol}.{shard}"),
    params:
        stage="trials.score",
        code=code_digest("scoring"),
        job=lambda w: plan.job(
            f"{w.protocol}-enroll",
            "cohort",
            part=part(w),
            protocol=w.protocol,
            shard=w.shard,
        ),
    threads: 1
    resources:
        mem_mb=models_memory_mb,
        runtime=60,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule collect_scores:
    """One system's table, with a row for every trial."""
    input:
        lambda w: trials_of(study_of(w)),
        scored_shards,
    output:
        f"{files.exp}{{within}}/scores/{{system}}.tsv",
    log:
        files.log("collect{within}/{system}"),
    params:
        stage="tables.collect",
        code=code_digest("scoring"),
        job=lambda w: plan.job(
            f"{compared(w).protocol}-test",
            part=compared(w).scoring[w.system],
            protocol=compared(w).protocol,
            name=w.system,
            system=compared(w).systems[w.system],
            study=study_of(w),
        ),
    threads: 1
    resources:
        mem_mb=trials_memory_mb,
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE
