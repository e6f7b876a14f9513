"""The arguments that commands share, and those that typer does not parse."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from bioblind._core.errors import InputError

RELEASE_HELP = "A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub."

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document on stdout.")]
ReleaseName = Annotated[str, typer.Argument(metavar="RELEASE", help=RELEASE_HELP)]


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
    """A value is JSON if it can be, so that `false` and `8` are not text."""
    arguments: dict[str, object] = {}
    for name, value in pairs(assignments, "--model-arg NAME=VALUE"):
        try:
            arguments[name] = json.loads(value)
        except ValueError:
            arguments[name] = value
    return arguments
