rule features:
    """Target: the features of every set."""
    input:
        lambda w: [
            path
            for system, name in archived_sets("train", "cohort", "enroll", "test")
            for path in feature_files(system.features, name)
        ],


rule compute_features:
    """MFCC by Kaldi, or LPC cepstra, for a shard of utterances."""
    input:
        audio=lambda w: prepared(w.set, "audio.json"),
        pykaldi=PYKALDI,
    output:
        features=SHARED / "features/{key}/{set}.{shard}.ark",
        scp=SHARED / "features/{key}/{set}.{shard}.scp",
        skipped=SHARED / "features/{key}/{set}.{shard}.skipped",
    log:
        LOG / "features/{key}.{set}.{shard}.log",
    params:
        call=lambda w: call(
            "compute_features",
            front_end=spec(w).but(deltas=spec(w).deltas - unstored_deltas(spec(w), w.set)),
            augmentation=augmentation(spec(w), w.set),
            sample_rate=CONFIG.sample_rate,
            set_name=w.set,
            shard=w.shard,
        ),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_mb(500),
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule pykaldi_environment:
    """pykaldi needs Python 3.7, and so an environment of its own."""
    input:
        create=ancient(RECIPE_ROOT / "workflow/envs/create.sh"),
        specification=RECIPE_ROOT / "workflow/envs/pykaldi.yaml",
    output:
        ready=touch(PYKALDI_READY),
    log:
        PYKALDI_READY.parent.with_suffix(".log"),
    params:
        prefix=subpath(output.ready, parent=True),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        "bash {input.create:q} {input.specification:q} {params.prefix:q} 2>&1 | tee {log:q}"
