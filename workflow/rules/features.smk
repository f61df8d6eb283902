rule features:
    """Target: the features of every set."""
    input:
        stage_target(feature_shards, "train", "cohort", "enroll", "test"),


rule compute_features:
    """MFCC by Kaldi, or LPC cepstra, for a shard of utterances."""
    input:
        lambda w: prepared(w.set, "audio.json"),
        binding_environment,
    output:
        ark=files.features("{part}", "{set}", "{shard}"),
        scp=files.features("{part}", "{set}", "{shard}").with_suffix(".scp"),
    log:
        files.log("features/{part}.{set}.{shard}"),
    params:
        stage="acoustic.features",
        code=code_digest("kaldi"),
        job=lambda w: plan.job(
            part=part(w),
            set_name=w.set,
            shard=w.shard,
            sample_rate=plan.config["sample_rate"],
            kaldi=True,
        ),
    threads: 1
    resources:
        mem_mb=500,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule pykaldi_environment:
    """pykaldi needs Python 3.7, and so an environment of its own."""
    input:
        specification=RECIPE_ROOT / "workflow/envs/pykaldi.yaml",
    output:
        touch(f"{PYKALDI_PREFIX}.ready"),
    log:
        f"{PYKALDI_PREFIX}.log",
    params:
        create=str(RECIPE_ROOT / "workflow/envs/create.sh"),
        prefix=lambda w, output: output[0].removesuffix(".ready"),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        "bash {params.create:q} {input.specification:q} {params.prefix:q} 2>&1 | tee {log:q}"
