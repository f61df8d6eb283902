rule enroll:
    """Target: the speaker and cohort models."""
    input:
        lambda w: [f for each in archived_sets("cohort", "enroll") for f in speaker_files(*each)],
        lambda w: fusion_voices(".npy"),


rule adapt:
    """Adapt the base model to each speaker of a shard of models."""
    input:
        models=lambda w: prepared(w.set, "models"),
        audio=lambda w: prepared(w.set, "audio.json"),
        features=lambda w: feature_files(spec(w).features, w.set),
        alignments=lambda w: alignment_files(spec(w).aligner, w.set),
        base=lambda w: base_file(spec(w)),
    output:
        speakers=SHARED / "speakers/{key}/{set}.{shard}.npy",
    log:
        LOG / "enroll/{key}.{set}.{shard}.log",
    params:
        call=lambda w: call("adapt", method=spec(w).adaptation, shard=w.shard),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_mb(1000),
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule adapt_extra_cohort:
    """Cohort models beyond the list: warped copies of its speakers, and training speakers."""
    input:
        models=lambda w: prepared("cohort", "models"),
        audio=lambda w: prepared("cohort", "audio.json"),
        features=lambda w: feature_files(spec(w).features, "cohort"),
        warped_features=lambda w: warped_feature_files(spec(w)),
        alignments=lambda w: alignment_files(spec(w).aligner, "cohort"),
        training_audio=lambda w: prepared("train", "audio.json"),
        training_features=lambda w: feature_files(spec(w).features, "train"),
        training_alignments=lambda w: alignment_files(spec(w).aligner, "train"),
        base=lambda w: base_file(spec(w)),
    output:
        speakers=SHARED / "speakers/{key}/extra-cohort.npy",
    log:
        LOG / "enroll/{key}.extra-cohort.log",
    params:
        call=lambda w: call(
            "adapt_extra_cohort",
            method=spec(w).adaptation,
            warps=spec(w).normalization.get("warps", []),
            training_speakers=spec(w).normalization.get("training_speakers", 0),
            training_deltas=unstored_deltas(spec(w).features, "train"),
        ),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_mb(1000),
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule pool:
    """Pooled model A or B of the registered speakers."""
    input:
        models=lambda w: prepared(f"{w.protocol}-enroll", "models"),
        audio=lambda w: prepared(f"{w.protocol}-enroll", "audio.json"),
        features=lambda w: feature_files(spec(w).features, f"{w.protocol}-enroll"),
        initial=lambda w: initial_pooled_file(spec(w)),
    output:
        pooled=SHARED / "speakers/{key}/{protocol}.npz",
    log:
        LOG / "enroll/{key}.{protocol}.log",
    params:
        call=lambda w: call(
            "pool", method=spec(w).normalization.kind, utterances=spec(w).adaptation.utterances
        ),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_speech("{protocol}-enroll", 150),
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        STAGE
