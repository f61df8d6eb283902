rule align:
    """Target: the alignments of the cohort, enrolment and test speech."""
    input:
        stage_target(speech, "cohort", "enroll", "test"),


rule force_align:
    """Align a shard with its transcripts and prompts, by Kaldi."""
    input:
        lambda w: prepared(w.set, "cases.json"),
        lambda w: speech(part(w), w.set, w.shard),
        files.kaldi_model("{part}"),
        binding_environment,
    output:
        transition_ids=files.alignments("{part}", "{set}", "{shard}"),
        word_lengths=files.word_lengths("{part}", "{set}", "{shard}"),
    log:
        files.log("align/{part}.{set}.{shard}"),
    params:
        stage="acoustic.align",
        code=code_digest("kaldi"),
        job=lambda w: plan.job(part=part(w), set_name=w.set, shard=w.shard, kaldi=True),
    threads: 1
    resources:
        mem_mb=500,
        runtime=20,
    conda:
        ENVIRONMENT
    shell:
        STAGE
