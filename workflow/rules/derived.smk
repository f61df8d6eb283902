rule import_scores:
    """The table of a system from elsewhere: its scores, or cosines between its embeddings."""
    input:
        trials=lambda w: test_file(w, "trials.tsv"),
        models=lambda w: data_file(f"{compared(w).protocol}-enroll", "models"),
        given=lambda w: outside_files(compared_system(w)),
    output:
        scores=f"{EXP}{{within}}/scores/{{system}}.tsv",
        threshold=f"{EXP}{{within}}/scores/{{system}}.json",
        phones=f"{EXP}{{within}}/phones/{{system}}.tsv",
    wildcard_constraints:
        system=derived_names(Outside),
    log:
        f"{LOG}/collect{{within}}/{{system}}.log",
    params:
        call=lambda w: call(
            "import_scores", are_embeddings=isinstance(compared_system(w), OutsideEmbeddings)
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


rule sum_scores:
    """A weighted sum of finished systems' scores."""
    input:
        trials=lambda w: test_file(w, "trials.tsv"),
        members=lambda w: member_tables(compared_system(w), study_of(w)),
        learn_from=to_learn_from,
    output:
        scores=f"{EXP}{{within}}/scores/{{system}}.tsv",
        threshold=f"{EXP}{{within}}/scores/{{system}}.json",
        phones=f"{EXP}{{within}}/phones/{{system}}.tsv",
    wildcard_constraints:
        system=derived_names(ScoreFusion),
    log:
        f"{LOG}/collect{{within}}/{{system}}.log",
    params:
        call=lambda w: call("sum_scores", weights=compared_system(w).weights),
        paths=paths,
    threads: 1
    resources:
        mem_mb=memory_for_trials,
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE
