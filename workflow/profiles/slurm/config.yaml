# ./run.sh --workflow-profile slurm [--default-resources slurm_partition=NAME slurm_account=NAME]
# The checkout, .conda/ and the corpora must be on a file system that all nodes share.
executor: slurm
jobs: 100
cores: 800  # of all running jobs together
scheduler: greedy
rerun-incomplete: true
nolock: true
latency-wait: 60
logger: tdsv  # progress by rule; the rest goes to .snakemake/log/
