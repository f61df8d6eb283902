rule enroll:
    """Target: the speaker and cohort models."""
    input:
        lambda w: [
            f
            for s, name in sets_in_use("cohort", "enroll")
            for f in all_shards(files.speakers, speakers_part(s), name)
        ],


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
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=20,
    params:
        stage="enrollment.enroll",
        job=lambda w: plan.job(w.set, part=part(w), set_name=w.set, shard=w.shard),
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
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=20,
    params:
        stage="enrollment.enroll_extra_cohort",
        job=lambda w: plan.job("cohort", "train", part=part(w)),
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
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_mb("{protocol}-enroll", 150),
        runtime=30,
    params:
        stage="enrollment.pool",
        job=lambda w: plan.job(f"{w.protocol}-enroll", part=part(w), protocol=w.protocol),
    shell:
        STAGE
