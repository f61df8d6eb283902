rule verifier:
    """Target: a bundle for `tdsv enroll` and `tdsv verify`, from the system `default`."""
    input:
        lambda w: prepared("lang", "lexicon.txt"),
        lambda w: scorer_inputs(default_system()),
        lambda w: files.calibration(calibration_part(default_system())),
    output:
        directory(files.exp / "verifier"),
    log:
        files.log("verifier"),
    params:
        stage="export.bundle",
        code=code_digest("verifier"),
        job=lambda w: plan.job(
            "cohort", part=default_system(), sample_rate=plan.config["sample_rate"]
        ),
    threads: 1
    resources:
        mem_mb=500,
        runtime=10,
    conda:
        ENVIRONMENT
    shell:
        STAGE
