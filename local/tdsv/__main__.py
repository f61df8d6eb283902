"""Starts the `tdsv` command so that no failure can end with status 1, which means "rejected"."""

import io
import os
import sys

ERROR = 2


def _end_with(status: int) -> None:
    """Make C's `exit` end with `status`, whoever calls it. The latest call here wins."""
    import ctypes

    libc = ctypes.CDLL(None)
    libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(status), None)


def main() -> int:
    try:
        _end_with(ERROR)  # OpenBLAS calls exit(1) when it gets no memory
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")  # names, in an ASCII locale
        from tdsv import cli

        try:
            status = cli.main()
        except SystemExit as stop:  # from argparse
            status = ERROR if stop.code else 0
        _end_with(status)
    except Exception as error:
        os.write(2, f"tdsv: error: cannot start (too little memory?): {error!r}\n".encode())
        return ERROR
    return status


if __name__ == "__main__":
    sys.exit(main())
