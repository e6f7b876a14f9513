"""The command line. It imports little, so that `--help` is quick."""

import atexit
import ctypes
import gc
import io
import os
import platform
import signal
import sys

from bioblind._cli.commands import app

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def main() -> None:
    """The process is ours here, so this is the one place that tunes it."""
    # Unwind on SIGTERM as on Ctrl-C, so that unfinished folders are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a gene name must not crash an ASCII terminal
    # By default, a thread that returns from a native call waits 5 ms for another that is in a Python loop.
    sys.setswitchinterval(0.0003)
    gc.set_threshold(100_000)  # a build makes millions of lasting objects, and hardly a cycle
    atexit.register(gc.freeze)  # or Python would search them all once more as it ends
    _reuse_freed_memory()
    app(prog_name="bioblind")


def _reuse_freed_memory() -> None:
    """By default each library and each thread keeps a pool of its own, and what one frees is no use to the others."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,dirty_decay_ms:50,muzzy_decay_ms:0")  # polars'
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_ARENA_MAX, 1)
        libc.mallopt(_M_MMAP_THRESHOLD, 16 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 32 * 2**20)
