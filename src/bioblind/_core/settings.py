"""Settings that people write: strict models, read from TOML, with errors that name the key."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

from bioblind._core.errors import InputError, nearest

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\w")]


class Strict(BaseModel):
    """A frozen pydantic model that rejects unknown keys, so that a misspelt setting is never silently ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)


Model = TypeVar("Model", bound=BaseModel)


def as_list(value: object) -> object:
    """Let people write one text where a list of them is expected."""
    return [value] if isinstance(value, str) else value


def parse_json(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}.") from error


def parse(data: object, model: type[Model], origin: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{origin}: {describe(error, model.model_fields)}.") from error


def describe(error: ValidationError, keys: Iterable[str] = (), most: int = 5) -> str:
    faults = []
    for fault in error.errors()[:most]:
        # People count list entries from one.
        place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        if fault["type"] == "extra_forbidden":
            meant = nearest(place, keys) if "." not in place else None
            faults.append(f"{place} is not a known key" + (f" (the nearest is {meant})" if meant else ""))
        elif fault["type"] == "missing":
            faults.append(f"{place} is missing")
        else:
            found = f" (found {fault['input']!r:.80})" if place else ""
            faults.append(f"{place + ': ' if place else ''}{fault['msg']}{found}")
    return "; ".join(faults)


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"expected a regular expression, found {pattern!r}: {error}") from error
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]
