#!/usr/bin/env bash
# Usage: create.sh SPECIFICATION PREFIX. Builds a conda environment afresh.
set -euo pipefail

tool=$(type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | sed -n 1p) || true
if [[ -z $tool ]]; then
    echo "tdsv needs micromamba, mamba or conda on PATH. The smallest is micromamba:" >&2
    echo "  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    exit 1
fi

# The tools write beside the specification, and are careless with unusual paths.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$1" "$scratch/environment.yml"
rm -rf "$2"
# With --quiet, micromamba would not say why it failed.
if ! "$tool" env create --yes --prefix "$2" --file "$scratch/environment.yml" &>"$scratch/log"; then
    tail -n 40 "$scratch/log" >&2
    echo "${tool##*/} could not build the environment of $1." >&2
    exit 1
fi
