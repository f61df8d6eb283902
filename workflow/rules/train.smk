rule train:
    """Target: the speaker-independent models."""
    input:
        lambda w: [files.base(base_part(s)) for s, _ in sets_in_use("train")],


rule lang:
    """A lang directory for the experiment's words, for use with Kaldi's own programs."""
    input:
        lambda w: [file for name in set_names() for file in prepared(name, "cases.json")],
    output:
        [files.data / "lang" / name for name in ("L.fst", "words.txt", "phones.txt", "topo")],
    log:
        files.log("lang"),
    params:
        stage="acoustic.lang",
        code=code_digest("kaldi"),
        job=lambda w: plan.job(set_names=set_names()),
    threads: 1
    resources:
        mem_mb=500,
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule train_base:
    """Phone HMMs, or a model of one state, trained by Kaldi."""
    input:
        lambda w: prepared("train", "cases.json"),
        lambda w: speech(part(w), "train"),
        binding_environment,
    output:
        model=files.kaldi_model("{part}"),
        arrays=files.base("{part}"),
    wildcard_constraints:
        part=r"(hmm|gmm)[^/]+",
    log:
        files.log("train/{part}"),
    params:
        stage="acoustic.train",
        code=code_digest("kaldi"),
        job=lambda w: plan.job("train", part=part(w), kaldi=True),
    threads: training_threads
    resources:
        mem_mb=memory_mb("train", 250),
        runtime=60,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule tie_mixtures:
    """Tied-mixture phone HMMs over the Gaussians of a one-state model."""
    input:
        lambda w: files.base(gmm_part(part(w)["features"], part(w)["base"]["gaussians"])),
        lambda w: speech(part(w), "train"),
    output:
        arrays=files.base("{part}"),
    wildcard_constraints:
        part=r"tied[^/]+",
    log:
        files.log("train/{part}"),
    params:
        stage="acoustic.tie_mixtures",
        code=code_digest("speaker"),
        job=lambda w: plan.job("train", part=part(w)),
    threads: 1
    resources:
        mem_mb=memory_mb("train", 150),
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        STAGE
