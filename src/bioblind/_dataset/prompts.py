"""Prompt templates: fixed text with `$field` or `$field[0]` in it. A line whose field is empty is left out."""

import re
from importlib.resources import files

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

_PLACEHOLDER = re.compile(r"\$([a-z_]+(?:\[\d\])?)")


def read_template(package: str, name: str = "prompt.txt") -> str:
    return (files(package) / name).read_text(encoding="utf-8").strip()


def render(template: str) -> pl.Expr:
    """The prompt of each row. Values are only concatenated, so nothing in them is interpreted."""
    parts, fixed = [], ""
    for line in re.split(r"(?=\n)", template):
        if not _PLACEHOLDER.search(line):
            fixed += line
            continue
        pieces = _PLACEHOLDER.split(line)
        filled = pl.concat_str(_value(piece) if n % 2 else pl.lit(piece) for n, piece in enumerate(pieces))
        present = pl.any_horizontal(_value(name) != "" for name in pieces[1::2])
        parts += [pl.lit(fixed), pl.when(present).then(filled).otherwise(pl.lit(""))]
        fixed = ""
    return pl.concat_str(*parts, pl.lit(fixed))


def _value(placeholder: str) -> pl.Expr:
    name, _, index = placeholder.rstrip("]").partition("[")
    return pl.col(name).list.get(int(index), null_on_oob=True) if index else pl.col(name)


def fixed_head(template: str) -> str:
    """The text with which every prompt of this template starts."""
    return _PLACEHOLDER.split(template)[0].rpartition("\n")[0]


def prompts(head: str, tails: pl.Series) -> pa.Array:
    """The head before each tail. Arrow does this with one copy, and most of a release's bytes are these."""
    return pc.binary_join_element_wise(head, tails.to_arrow().cast(pa.string()), "")


def fixed_text(template: str) -> list[str]:
    """The stretches of the template that are the same for every item."""
    return [piece for line in template.split("\n") for piece in _PLACEHOLDER.split(line)[::2] if piece.strip()]
