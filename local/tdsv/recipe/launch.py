"""Snakemake's command, with little garbage collection, which would take a fifth of a short run."""

import atexit
import gc
import sys

if __name__ == "__main__":
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # spares the collections at exit

    from snakemake.cli import main

    sys.argv[0] = "tdsv run"  # for its usage messages
    main()
