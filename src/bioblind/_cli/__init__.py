"""The command line. It imports little, so that `--help` is quick."""

import gc
import io
import os
import signal
import sys

from bioblind._cli.commands import app


def main() -> None:
    """The process is ours here, so this is the one place that tunes it."""
    # Unwind on SIGTERM as on Ctrl-C, so that unfinished folders are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a gene name must not crash an ASCII terminal
    # By default, a thread that returns from a native call waits 5 ms for another that is in a Python loop.
    sys.setswitchinterval(0.0003)
    gc.set_threshold(100_000)  # a build makes millions of lasting objects, and hardly a cycle
    # polars' allocator would hand memory back after half a second, only to ask for it again with the next batch.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:3000")
    app(prog_name="bioblind")
