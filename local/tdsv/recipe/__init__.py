"""The stages that the Snakemake rules call: they read files, call the rest, write files."""
