rule score:
    """Target: the score tables."""
    input:
        lambda w: score_tables(""),


rule score_shard:
    """Score a shard of test utterances, by a fusion or by systems that share their likelihoods."""
    input:
        unpack(lambda w: scoring_inputs(spec(w), w.protocol, w.shard)),
        audio=lambda w: prepared(f"{w.protocol}-test", "audio.json"),
        cases=lambda w: prepared(f"{w.protocol}-test", "cases.json"),
        claims=lambda w: prepared(f"{w.protocol}-test", "claims.json"),
    output:
        scores=SHARED / "scoring/{key}/{protocol}.{shard}.npz",
    log:
        LOG / "score/{key}.{protocol}.{shard}.log",
    params:
        call=lambda w: scoring_call(spec(w), w.shard),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_models,
        runtime=60,
    conda:
        ENVIRONMENT
    shell:
        STAGE


rule collect_scores:
    """One system's table, with a row for every trial."""
    input:
        trials=lambda w: test_file(w, "trials.tsv"),
        claims=lambda w: test_file(w, "claims.json"),
        phone_set=lambda w: prepared("lang", "phones.txt"),
        shards=lambda w: scored_shards(compared(w), w.system),
        calibration=lambda w: [calibration_file(compared_system(w))] if is_fused(w) else [],
    output:
        scores=f"{EXP}{{within}}/scores/{{system}}.tsv",
        threshold=f"{EXP}{{within}}/scores/{{system}}.json",
        phones=f"{EXP}{{within}}/phones/{{system}}.tsv",
    wildcard_constraints:
        system=rf"(?!({one_of(CATALOGUE.derived)})\.(tsv|json)$)[^/]+",
    log:
        f"{LOG}/collect{{within}}/{{system}}.log",
    params:
        call=lambda w: call(
            "collect_scores",
            name=w.system,
            false_accept_percent=CONFIG.false_accept_percent if is_fused(w) else None,
        ),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_trials,
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE
