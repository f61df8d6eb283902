rule features:
    """Target: the features of every set."""
    input:
        lambda w: [f for s, name in sets_in_use("train", "cohort", "enroll", "test") for f in all_shards(files.features, s["features"], name)],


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
        job=lambda w: plan.job(part=part(w), set_name=w.set, shard=w.shard, sample_rate=plan.config["sample_rate"], kaldi=True),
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
    output:
        touch(f"{PYKALDI_PREFIX}.ready"),
    log:
        f"{PYKALDI_PREFIX}.log",
    params:
        create=str(RECIPE_ROOT / "workflow/envs/create.sh"),
        specification=str(RECIPE_ROOT / "workflow/envs/pykaldi.yaml"),
        prefix=lambda w, output: output[0].removesuffix(".ready"),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        "bash {params.create:q} {params.specification:q} {params.prefix:q} 2>&1 | tee {log:q}"
