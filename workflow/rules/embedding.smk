rule convert_resemblyzer:
    """The pretrained speaker embedding, from its makers' package."""
    output:
        network=SHARED / "models/{key}/network.onnx",
    log:
        LOG / "train/{key}.log",
    params:
        call=lambda w: call("convert_resemblyzer"),
        paths=paths,
    localrule: True
    threads: 1
    resources:
        mem_mb=memory_mb(300),
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule train_embedding:
    """How channels move an embedding, and a cohort of embeddings."""
    input:
        unpack(lambda w: strangers_lists()),
        network=lambda w: network_file(spec(w)),
        pykaldi=PYKALDI,
    output:
        backend=SHARED / "models/{key}/backend.npz",
        examples=SHARED / "models/{key}/examples.npz",
    log:
        LOG / "train/{key}.log",
    params:
        call=lambda w: call(
            "train_embedding",
            settings=spec(w),
            augmentation=CONFIG.augmentation,
            sample_rate=CONFIG.sample_rate,
        ),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_mb(700),
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        STAGE
