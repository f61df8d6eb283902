rule enroll:
    """Target: the speaker and cohort models."""
    input:
        stage_target(speaker_shards, "cohort", "enroll"),


rule adapt:
    """Adapt the base model to each speaker of a shard of models."""
    input:
        lambda w: prepared(w.set, "models"),
        lambda w: speech(part(w), w.set),
        lambda w: files.base(base_part(part(w))),
    output:
        files.speakers("{part}", "{set}", "{shard}"),
    log:
        files.log("enroll/{part}.{set}.{shard}"),
    params:
        stage="enrollment.enroll",
        code=code_digest("speaker"),
        job=lambda w: plan.job(w.set, part=part(w), set_name=w.set, shard=w.shard),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule adapt_extra_cohort:
    """Cohort models beyond the list: warped copies of its speakers, and training speakers."""
    input:
        extra_cohort_inputs,
    output:
        files.extra_cohort("{part}"),
    log:
        files.log("enroll/{part}.extra-cohort"),
    params:
        stage="enrollment.enroll_extra_cohort",
        code=code_digest("speaker"),
        job=lambda w: plan.job("cohort", "train", part=part(w)),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule pool:
    """Pooled model A or B of the registered speakers."""
    input:
        lambda w: prepared(f"{w.protocol}-enroll", "models"),
        lambda w: speech(part(w)["initial"], f"{w.protocol}-enroll"),
        lambda w: files.base(part(w)["initial"]),
    output:
        files.pooled("{part}", "{protocol}"),
    log:
        files.log("enroll/{part}.{protocol}"),
    params:
        stage="enrollment.pool",
        code=code_digest("speaker"),
        job=lambda w: plan.job(f"{w.protocol}-enroll", part=part(w), protocol=w.protocol),
    threads: 1
    resources:
        mem_mb=memory_mb("{protocol}-enroll", 150),
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        STAGE
