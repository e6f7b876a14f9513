"""The command line. It imports little, so that `--help` is quick."""

import io
import signal
import sys

from bioblind._cli import tuning
from bioblind._cli.commands import app


def main() -> None:
    """The process is ours here, so this is the one place that changes its settings."""
    # Unwind on SIGTERM as on Ctrl-C, so that unfinished folders are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a gene name must not crash an ASCII terminal
    tuning.tune_interpreter()
    tuning.reuse_freed_memory()
    command = next(iter(sys.argv[1:]), None)
    if command in ("build", "score"):
        tuning.hide_pandas()
    if command == "build":
        tuning.stop_collecting_cycles()
    app(prog_name="bioblind")
