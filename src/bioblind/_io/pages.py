"""HTML pages that need nothing from outside, and in which every value is text."""

import base64
import hashlib
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def render_page(package: str, template: str, filters: Mapping[str, Callable[..., Any]] = {}, **values: object) -> str:
    return _environment(package, tuple(filters.items())).get_template(template).render(values)


@cache
def _environment(package: str, filters: tuple[tuple[str, Callable[..., Any]], ...]) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": "{:.1%}".format, "count": "{:,}".format, "script_hash": _hash, **dict(filters)}
    return environment


def _hash(script: str) -> str:
    """The page's policy lets this one script run, and no other."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"
