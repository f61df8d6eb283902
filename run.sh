#!/usr/bin/env bash
# ./run.sh [snakemake options]     run the recipe; with no options, the demo
# ./run.sh --help                  its targets and keys
# ./run.sh serve [options]         build a verifier for real voices, once, and serve it
# ./run.sh clean                   remove the shared files that no experiment uses
# ./run.sh test [pytest options]   run the tests; with no options, all that install nothing
# ./run.sh bench [--corpora DIR]   run the benchmarks
# Each first builds .conda/ from environment.yml, if that is missing or outdated.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)

if system=$(uname -s) && machine=$(uname -m) && [[ "$system $machine" != "Linux x86_64" ]]; then
    echo "tdsv runs only on Linux on x86-64, and this is $system on $machine." >&2
    echo "Kaldi's binding, kalpy, has no build for Linux on Arm; other systems are untested." >&2
    exit 1
fi

prefix=$root/.conda
if [[ $root == *[^A-Za-z0-9/._+-]* ]]; then
    # Conda's scripts break in such a path, so .conda is only a link.
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tdsv/conda-$(cksum <<<"$root" | cut -d' ' -f1)
fi

wanted=$(cat "$root/environment.yml" "$root/pyproject.toml" - <<<"$root" | cksum)
is_current() { [[ -f $root/.conda/built-from && $(<"$root/.conda/built-from") == "$wanted" ]]; }
if ! is_current; then
    (
        # NFS locks only what is open for writing.
        if type -P flock >/dev/null; then flock 9; fi
        is_current && exit
        echo "Building the environment in .conda/ (about 2 GB, once)." >&2
        bash "$root/workflow/envs/create.sh" "$root/environment.yml" "$prefix"
        "$prefix/bin/python" -m pip install --quiet --no-deps --editable "$root"
        [[ $prefix == "$root/.conda" ]] || ln -sfn "$prefix" "$root/.conda"
        echo "$wanted" >"$prefix/built-from"
    ) 9>>"$root/.conda.lock"
fi
export PATH=$prefix/bin:$PATH

# --config and its KEY=VALUE pairs are for the build, and all else for `tdsv serve`.
serve() {
    local config=() options=() model=exp/verifier/verifier
    while (($#)); do
        case $1 in
        -h | --help) exec tdsv serve --help ;;
        --config) while [[ ${2:-} == [!-]*=* ]]; do config+=("$2") && shift; done ;;
        *) options+=("$1") ;;
        esac
        shift
    done
    if [[ ! -f $model/bundle.json ]] || ((${#config[@]})); then
        tdsv run verifier --configfile "$root/conf/verifier.yaml" --config "${config[@]}" name=verifier
    fi
    exec tdsv serve --model "$model" --store voices "${options[@]}"
}

case ${1:-} in
serve) serve "${@:2}" ;;
test) [[ -z ${TDSV_CORPORA:-} ]] || TDSV_CORPORA=$(cd "$TDSV_CORPORA" && pwd)
    (($# > 1)) || set -- test -n auto -m "not installs"
    export OPENBLAS_NUM_THREADS=1  # the workers share out the cores
    cd "$root" && exec python -m pytest --dist worksteal --maxprocesses 8 "${@:2}" ;;
clean) exec tdsv "$@" ;;
bench) PYTHONPATH=$root exec python -m benchmarks "${@:2}" ;;
*) exec tdsv run "$@" ;;
esac
