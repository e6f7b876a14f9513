"""Putting text into Markdown so that it stays text."""

import re

from markupsafe import Markup

from bioblind._io.escaping import one_line

_SPECIAL = re.compile(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])")


def escaped(value: object) -> str:
    """Applied to every value that a template prints. `Markup` is our own Markdown and passes as it is."""
    if isinstance(value, Markup):
        return value
    if isinstance(value, int):
        return f"{value:,}"
    return _SPECIAL.sub(r"\\\g<0>", one_line(str(value)))


def code(value: object) -> Markup:
    text = one_line(str(value)).replace("|", "\\|")
    ticks = _fence(text, 1)
    return Markup(f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`")


def code_block(text: str, language: str = "text") -> Markup:
    fence = _fence(text, 3)
    return Markup(f"{fence}{language}\n{text}\n{fence}")


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
