# Snakemake reads this by itself, through the link `profiles` beside the Snakefile.
cores: all
scheduler: greedy  # plans at once, and the jobs are few
rerun-incomplete: true  # a killed run is finished by the same command
nolock: true  # the recipe holds a lock of its own, which cannot outlive its process
logger: tdsv  # progress by rule; the rest goes to .snakemake/log/
