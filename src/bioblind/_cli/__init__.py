"""The command line. Each command parses its arguments, calls one exported function and shows the result.

It imports little, so that `--help` is quick.
"""

import atexit
import gc
import io
import signal
import sys
from typing import Annotated

import typer

import bioblind
from bioblind._cli import checks, evaluation, releases

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for commands in (releases, evaluation, checks):
    app.add_typer(commands.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"bioblind {bioblind.__version__}")
        raise typer.Exit


@app.callback()
def _bioblind(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Build redacted, gene-blinded, leak-checked evaluation datasets from public biology databases.

    Exit 0: done. Exit 1: a check failed. Exit 2: bad input, a failed download or bad usage.
    """


def _unless_a_write_failed(error: "sys.UnraisableHookArgs") -> None:
    """Keep quiet when a library's half-written file fails again as it is freed. The first failure was reported."""
    if not isinstance(error.exc_value, OSError):
        sys.__unraisablehook__(error)


def main() -> None:
    """Run the command line."""
    # Unwind on SIGTERM as on Ctrl-C, so that unfinished folders are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    gc.set_threshold(100_000)  # at the default of 700, a fifth of a small build goes to collecting garbage
    atexit.register(gc.freeze)  # or Python walks through every object of the libraries before it exits
    sys.unraisablehook = _unless_a_write_failed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a gene name must not crash an ASCII terminal
    app(prog_name="bioblind")
