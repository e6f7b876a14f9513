"""Running a command: its shared arguments, progress on stderr, the result on stdout, and the exit code."""

import dataclasses
import errno
import json
import logging
import re
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn, TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TextColumn
from rich.text import Text

from bioblind._core.errors import BioblindError, CheckError, InputError
from bioblind._core.progress import log

Result = TypeVar("Result")

RELEASE_HELP = "A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub."

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document on stdout.")]
ReleaseName = Annotated[str, typer.Argument(metavar="RELEASE", help=RELEASE_HELP)]


def run(
    command: Callable[[], Result],
    show: Callable[[Result], None],
    as_json: bool,
    document: Callable[[Result], object] = lambda result: result,
) -> None:
    try:
        with _progress():
            result = command()
    except BioblindError as error:
        _fail(str(error), 1 if isinstance(error, CheckError) else 2, as_json)
    except OSError as error:
        _fail(_explained(error), 2, as_json)
    except MemoryError:
        _fail("The memory ran out. Give a smaller input, or more memory.", 2, as_json)
    except KeyboardInterrupt:
        _fail("Interrupted.", 128 + signal.SIGINT, as_json)
    if as_json:
        print(json.dumps(document(result), indent=2, default=_plain))
    else:
        show(result)
    if not getattr(result, "passed", True):
        raise typer.Exit(1)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def literal(value: object, style: str = "") -> Text:
    """Wrap text so that it is shown as it is: no markup, and no control character reaches the terminal."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", str(value)), style)


def _fail(message: str, code: int, as_json: bool) -> NoReturn:
    console(stderr=True).print(Text("Error: ", "bold red") + literal(message))
    if as_json:
        print(json.dumps({"error": message}))
    raise typer.Exit(code)


def _explained(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "No space left on device. Earlier output is unchanged. Free some space, and run the command again."
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return str(value)


class _ProgressHandler(logging.Handler):
    def __init__(self, bars: Progress) -> None:
        super().__init__()
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if meter := getattr(record, "meter", None):
            task, done, total = meter
            if task not in self._tasks:
                self._tasks[task] = self._bars.add_task(literal(task).plain)
            self._bars.update(self._tasks[task], completed=done, total=total, visible=done != total)
        elif record.levelno >= logging.WARNING:
            self._bars.console.print(Text("Warning: ", "yellow") + literal(record.getMessage()))
        else:
            self._bars.console.print(literal(record.getMessage(), "dim"))


@contextmanager
def _progress() -> Iterator[None]:
    stderr = console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn())
    with Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as bars:
        handler, before = _ProgressHandler(bars), (log.level, log.propagate)
        log.addHandler(handler)
        log.setLevel(logging.DEBUG)
        log.propagate = False  # a library may have put a handler on the root logger
        try:
            yield
        finally:
            log.removeHandler(handler)
            log.setLevel(before[0])
            log.propagate = before[1]


def role_files(assignments: Sequence[str]) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for role, file in pairs(assignments, "--source ROLE=FILE"):
        files.setdefault(role, []).append(Path(file).expanduser())  # shells leave ~ alone after =
    return files


def pairs(assignments: Sequence[str], usage: str) -> Iterator[tuple[str, str]]:
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if not name or not value:
            raise InputError(f"Expected {usage}, found {assignment!r}.")
        yield name, value


def grouped(assignments: Sequence[str], usage: str) -> dict[str, list[str]]:
    """Collect the values of an option that may be repeated for one name."""
    values: dict[str, list[str]] = {}
    for name, value in pairs(assignments, usage):
        values.setdefault(name, []).append(value)
    return values


def dataset_options(words: Sequence[str]) -> dict[str, str]:
    """Read `--min-stars 3` or `--min-stars=3`. The dataset's own model checks names and values."""
    options = {}
    remaining = iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        if not flag.startswith("--"):
            raise InputError(f"Unexpected argument {word!r}. See bioblind build --help.")
        options[flag[2:].replace("-", "_")] = value if equals else next(remaining, "")
    return options


def model_arguments(assignments: Sequence[str]) -> dict[str, object]:
    """Parse NAME=VALUE pairs. A value is JSON if it can be, so that `false` and `8` are not text."""
    arguments: dict[str, object] = {}
    for name, value in pairs(assignments, "--model-arg NAME=VALUE"):
        try:
            arguments[name] = json.loads(value)
        except ValueError:
            arguments[name] = value
    return arguments
