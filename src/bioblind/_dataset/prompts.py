"""Prompt templates: fixed text with `$field` or `$field[0]` in it. A line whose field is empty is left out.

`$$` stands for a dollar sign.
"""

import re
from collections.abc import Mapping
from importlib.resources import files

import pyarrow as pa
import pyarrow.compute as pc

from bioblind._core.frames import Part, concatenated

_PLACEHOLDER = re.compile(r"\$\$|\$([a-z_][a-z_0-9]*(?:\[\d\])?)")


def read_template(package: str, name: str = "prompt.txt") -> str:
    """Read a prompt's template from a file in a package.

    Args:
        package: The package's name.
        name: The file's name.
    """
    return (files(package) / name).read_text(encoding="utf-8").strip()


def render(template: str, rows: pa.RecordBatch) -> pa.Array:
    """Render the prompt of each row. Values are only concatenated, so nothing in them is interpreted."""
    values = {placeholder: _value(placeholder, rows) for placeholder in _pieces(template)[1::2]}
    parts = (part for line in re.split(r"(?=\n)", template) for part in _parts(line, values))
    return concatenated(parts, rows.num_rows)


def _parts(line: str, values: Mapping[str, pa.Array]) -> list[Part]:
    pieces = _pieces(line)
    if len(pieces) == 1:
        return [pieces[0]]
    is_shown = pc.max_element_wise(*(pc.binary_length(values[name]) for name in pieces[1::2])).cast(pa.bool_())
    if not is_shown.true_count:
        return []

    def where_shown(text: str) -> Part:
        return pa.array(["", text]).take(is_shown.cast(pa.int8())) if text and is_shown.false_count else text

    return [values[piece] if n % 2 else where_shown(piece) for n, piece in enumerate(pieces)]


def as_fixed_text(text: str) -> str:
    """Escape someone's text so that it can stand in a template."""
    return text.replace("$", "$$")


def _pieces(template: str) -> list[str]:
    """Split a template into fixed text and placeholders in turn, starting and ending with text."""
    first, *rest = _PLACEHOLDER.split(template)
    pieces = [first]
    for name, text in zip(rest[::2], rest[1::2], strict=True):
        if name is None:
            pieces[-1] += f"${text}"
        else:
            pieces += [name, text]
    return pieces


def _value(placeholder: str, rows: pa.RecordBatch) -> pa.Array:
    name, _, index = placeholder.rstrip("]").partition("[")
    value = _element(rows[name], int(index)) if index else rows[name]
    return value.cast(pa.string()).fill_null("")


def _element(lists: pa.Array, index: int) -> pa.Array:
    """Take one element of each list, as text. It is empty where `pc.list_element` would find a list too short."""
    at_most_one = pc.list_slice(lists, index, index + 1, return_fixed_size_list=False)
    return pc.binary_join(at_most_one.cast(pa.list_(pa.string())), "")


def placeholder_fields(template: str) -> list[str]:
    return list(dict.fromkeys(placeholder.partition("[")[0] for placeholder in _pieces(template)[1::2]))


def fixed_text(template: str) -> list[str]:
    """List the stretches of the template that are the same for every item."""
    return [piece for line in template.split("\n") for piece in _pieces(line)[::2] if piece.strip()]
