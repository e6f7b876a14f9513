"""Prompt templates: fixed text with `$field` or `$field[0]` in it. A line whose field is empty is left out.

`$$` stands for a dollar sign.
"""

import re
from importlib.resources import files

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

_PLACEHOLDER = re.compile(r"\$\$|\$([a-z_][a-z_0-9]*(?:\[\d\])?)")


def read_template(package: str, name: str = "prompt.txt") -> str:
    return (files(package) / name).read_text(encoding="utf-8").strip()


def render(template: str) -> pl.Expr:
    """The prompt of each row. Values are only concatenated, so nothing in them is interpreted."""
    parts, fixed = [], ""
    for line in re.split(r"(?=\n)", template):
        pieces = _pieces(line)
        if len(pieces) == 1:
            fixed += pieces[0]
            continue
        filled = pl.concat_str(_value(piece) if n % 2 else pl.lit(piece) for n, piece in enumerate(pieces))
        present = pl.any_horizontal(_value(name) != "" for name in pieces[1::2])
        parts += [pl.lit(fixed), pl.when(present).then(filled).otherwise(pl.lit(""))]
        fixed = ""
    return pl.concat_str(*parts, pl.lit(fixed))


def as_fixed_text(text: str) -> str:
    """For someone's text that is to stand in a template."""
    return text.replace("$", "$$")


def _pieces(template: str) -> list[str]:
    """Fixed text and placeholders in turn, starting and ending with text."""
    first, *rest = _PLACEHOLDER.split(template)
    pieces = [first]
    for name, text in zip(rest[::2], rest[1::2], strict=True):
        if name is None:
            pieces[-1] += f"${text}"
        else:
            pieces += [name, text]
    return pieces


def _value(placeholder: str) -> pl.Expr:
    name, _, index = placeholder.rstrip("]").partition("[")
    return pl.col(name).list.get(int(index), null_on_oob=True) if index else pl.col(name)


def fixed_head(template: str) -> str:
    """Whole lines with which both the template and each of its prompts start."""
    return template.partition("$")[0].rpartition("\n")[0]


def prompts(head: str, tails: pl.Series) -> pa.Array:
    """The head before each tail. Arrow does this with one copy, and most of a release's bytes are these."""
    return pc.binary_join_element_wise(head, tails.to_arrow().cast(pa.string()), "")


def fixed_text(template: str) -> list[str]:
    """The stretches of the template that are the same for every item."""
    return [piece for line in template.split("\n") for piece in _pieces(line)[::2] if piece.strip()]
