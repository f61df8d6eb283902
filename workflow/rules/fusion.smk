rule train_phone_network:
    """A network that hears the aligner's states through simulated channels."""
    input:
        audio=lambda w: prepared("train", "audio.json"),
        cases=lambda w: prepared("train", "cases.json"),
        cohort_audio=lambda w: prepared("cohort", "audio.json"),
        model=lambda w: model_dir(spec(w)) / "final.mdl",
        arrays=lambda w: model_dir(spec(w)) / "base.npz",
        pykaldi=PYKALDI,
    output:
        network=SHARED / "models/{key}/network.npz",
    log:
        LOG / "train/{key}.log",
    params:
        call=lambda w: call(
            "train_phone_network",
            settings=spec(w),
            augmentation=CONFIG.augmentation,
            sample_rate=CONFIG.sample_rate,
        ),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_mb(1000),
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule gather_stream:
    """A stream's settings and trained files in one folder, as its `load` reads them."""
    input:
        unpack(lambda w: trained_files(spec(w))),
    output:
        folder=directory(SHARED / "streams/{key}/stream"),
    log:
        LOG / "fusion/{key}.log",
    params:
        call=lambda w: call("link_files", settings=spec(w)),
        paths=paths,
    localrule: True
    threads: 1
    resources:
        mem_mb=memory_mb(100),
        runtime=5,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule gather_fusion:
    """An aligner and its streams in one folder: a bundle, but for its calibration."""
    input:
        aligner=lambda w: model_dir(spec(w).aligner) / "final.mdl",
        arrays=lambda w: model_dir(spec(w).aligner) / "base.npz",
        phones=lambda w: model_dir(spec(w).aligner) / "phones.txt",
        phone_network=lambda w: phone_network_file(spec(w)),
        lexicon=lambda w: prepared("lang", "lexicon.txt"),
        streams=lambda w: [stream_dir(stream) for stream in spec(w).fusion],
    output:
        folder=directory(SHARED / "fusions/{key}/fusion"),
    log:
        LOG / "fusion/{key}.log",
    params:
        call=lambda w: call(
            "link_files",
            settings={
                "aligner": spec(w).aligner,
                "phone_network": spec(w).phone_network,
                "streams": len(spec(w).fusion),
                "sample_rate": CONFIG.sample_rate,
            },
        ),
        paths=paths,
    localrule: True
    threads: 1
    resources:
        mem_mb=memory_mb(100),
        runtime=5,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule calibration_trials:
    """Trials among a shard of the cohort and training speakers, through simulated channels."""
    input:
        unpack(lambda w: strangers_lists()),
        fusions=lambda w: held_out_fusion_dirs(spec(w)),
        pykaldi=PYKALDI,
    output:
        trials=SHARED / "scoring/{key}/{shard}.trials.npz",
    log:
        LOG / "fusion/{key}.{shard}.log",
    params:
        call=lambda w: call(
            "calibration_trials",
            folds=[fold.speakers for fold in experiment().folds(spec(w))],
            with_training_speakers=experiment().has_many_training_speakers,
            augmentation=CONFIG.augmentation,
            shard=w.shard,
        ),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_models,
        runtime=30,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule calibrate:
    """Fit a fusion's weights, log-likelihood ratios and thresholds on those trials."""
    input:
        trials=lambda w: calibration_trial_files(spec(w)),
    output:
        calibration=SHARED / "scoring/{key}/calibration.json",
    log:
        LOG / "fusion/{key}.log",
    params:
        call=lambda w: call("calibrate"),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_trials,
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule enroll_fusion:
    """Each stream's record of a shard of models, made from the audio as by `tdsv enroll`."""
    input:
        models=lambda w: prepared(w.set, "models"),
        audio=lambda w: prepared(w.set, "audio.json"),
        cases=lambda w: prepared(w.set, "cases.json"),
        fusion=lambda w: fusion_dir(spec(w)),
        pykaldi=PYKALDI,
    output:
        voices=SHARED / "voices/{key}/{set}.{shard}.npy",
        skipped=SHARED / "voices/{key}/{set}.{shard}.skipped",
    log:
        LOG / "enroll/{key}.{set}.{shard}.log",
    params:
        call=lambda w: call(
            "enroll_fusion", utterances=spec(w).utterances, set_name=w.set, shard=w.shard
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


rule verifier:
    """Target: a bundle for `tdsv enroll` and `tdsv verify`, from the system `default`."""
    input:
        fusion=lambda w: fusion_dir(default_system()),
        calibration=lambda w: calibration_file(default_system()),
    output:
        bundle=update(directory(EXP / "verifier")),  # the old one stays until the new one is whole
    log:
        LOG / "verifier.log",
    params:
        call=lambda w: call("verifier", false_accept_percent=CONFIG.false_accept_percent),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_models,
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE
