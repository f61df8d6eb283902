rule train:
    """Target: the speaker-independent models."""
    input:
        lambda w: [base_file(system) for system, _ in archived_sets("train")],


rule lang:
    """The experiment's words and phones, for use with Kaldi's own programs."""
    input:
        cases=lambda w: [f for name in experiment().sets if (f := prepared(name, "cases.json"))],
        phones=lambda w: prepared("lang", "phones.txt"),
    output:
        fst=DATA / "lang/L.fst",
        words=DATA / "lang/words.txt",
        topology=DATA / "lang/topo",
    log:
        LOG / "lang.log",
    params:
        call=lambda w: call("lang"),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_mb(500),
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule train_base:
    """Phone HMMs, or a model of one state, trained by Kaldi."""
    input:
        audio=lambda w: prepared("train", "audio.json"),
        cases=lambda w: prepared("train", "cases.json"),
        phone_set=lambda w: prepared("lang", "phones.txt"),
        features=lambda w: feature_files(spec(w).model.features, "train"),
        alignments=lambda w: alignment_files(spec(w).aligner, "train"),
        pykaldi=PYKALDI,
    output:
        model=SHARED / "models/{key}/final.mdl",
        tree=SHARED / "models/{key}/tree",
        phones=SHARED / "models/{key}/phones.txt",
        arrays=SHARED / "models/{key}/base.npz",
    wildcard_constraints:
        key=r"(hmm|gmm)[^/]+",
    log:
        LOG / "train/{key}.log",
    params:
        call=lambda w: call(
            "train_base",
            base=spec(w).model.base,
            deltas=unstored_deltas(spec(w).model.features, "train"),
        ),
        paths=paths,
    threads: training_threads
    resources:
        mem_mb=memory_for_speech("train", 250),
        runtime=60,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule tie_mixtures:
    """Tied-mixture phone HMMs over the Gaussians of a one-state model."""
    input:
        audio=lambda w: prepared("train", "audio.json"),
        cases=lambda w: prepared("train", "cases.json"),
        features=lambda w: feature_files(spec(w).model.features, "train"),
        alignments=lambda w: alignment_files(spec(w).aligner, "train"),
        codebook=lambda w: model_dir(codebook_of(spec(w).model)) / "base.npz",
        aligner=lambda w: model_dir(spec(w).aligner) / "base.npz",
    output:
        arrays=SHARED / "models/{key}/base.npz",
    wildcard_constraints:
        key=r"tied[^/]+",
    log:
        LOG / "train/{key}.log",
    params:
        call=lambda w: call(
            "tie_mixtures",
            base=spec(w).model.base,
            deltas=unstored_deltas(spec(w).model.features, "train"),
        ),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_speech("train", 150),
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        STAGE
