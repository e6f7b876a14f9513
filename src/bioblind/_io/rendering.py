"""Keeping people's text as text: in a line, a spreadsheet, LaTeX, Markdown, and HTML pages that stand alone."""

import base64
import hashlib
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    **{mark: "\\" + mark for mark in "&%$#_{}"},
}

_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])")


def one_line(text: str) -> str:
    """Remove line breaks, control characters and those that reverse the direction of writing."""
    return " ".join(_CONTROL.sub(" ", text).split())


def for_spreadsheet(text: str) -> str:
    line = one_line(text)
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line


def for_latex(text: str) -> str:
    return one_line(text).translate(str.maketrans(_LATEX))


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
    """Hash a script for the page's policy, which lets that one run and no other."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


def for_markdown(value: object) -> str:
    """Escape a value for Markdown. `Markup` is our own Markdown and passes as it is."""
    if isinstance(value, Markup):
        return value
    if isinstance(value, int):
        return f"{value:,}"
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(str(value)))


def markdown_code(value: object) -> Markup:
    text = one_line(str(value)).replace("|", "\\|")
    ticks = _fence(text, 1)
    return Markup(f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`")


def markdown_block(text: str, language: str = "text") -> Markup:
    fence = _fence(text, 3)
    return Markup(f"{fence}{language}\n{text}\n{fence}")


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
