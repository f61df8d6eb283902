from snakemake.utils import min_version

min_version("9.0")


include: "workflow/rules/common.smk"
include: "workflow/rules/paths.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/align.smk"
include: "workflow/rules/enroll.smk"
include: "workflow/rules/embedding.smk"
include: "workflow/rules/fusion.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/derived.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/studies.smk"


rule all:
    default_target: True
    input:
        final_outputs,


onstart:
    drop_stale_backup()


onsuccess:
    finish()
