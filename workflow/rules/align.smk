rule align:
    """Target: the alignments of the cohort, enrolment and test speech."""
    input:
        lambda w: [
            path
            for system, name in archived_sets("cohort", "enroll", "test")
            for path in feature_files(system.features, name) + alignment_files(system.aligner, name)
        ],


rule force_align:
    """Align a shard with its transcripts and prompts, by Kaldi."""
    input:
        cases=lambda w: prepared(w.set, "cases.json"),
        features=lambda w: feature_files(spec(w).features, w.set, w.shard)[0],
        model=lambda w: model_dir(spec(w)) / "final.mdl",
        arrays=lambda w: model_dir(spec(w)) / "base.npz",
        pykaldi=PYKALDI,
    output:
        transition_ids=SHARED / "alignments/{key}/{set}.{shard}.ark",
        scp=SHARED / "alignments/{key}/{set}.{shard}.scp",
        word_lengths=SHARED / "alignments/{key}/{set}.{shard}.words.ark",
        skipped=SHARED / "alignments/{key}/{set}.{shard}.skipped",
    log:
        LOG / "align/{key}.{set}.{shard}.log",
    params:
        call=lambda w: call(
            "force_align",
            set_name=w.set,
            beam=spec(w).align_beam,
            deltas=unstored_deltas(spec(w).features, w.set),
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
