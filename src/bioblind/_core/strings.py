"""Joining columns of text. Most of a release's bytes pass through here, and Arrow does it with one copy."""

from collections.abc import Iterable
from itertools import groupby
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Part: TypeAlias = str | pa.Array
"""Text that every row has, or a text for each."""


def concatenated(parts: Iterable[Part], rows: int) -> pa.Array:
    """A null counts as empty."""
    merged: list[Part] = []
    for is_fixed, group in groupby(parts, lambda part: isinstance(part, str)):
        run = list(group)
        merged += ["".join(run)] if is_fixed else run
    if all(isinstance(part, str) for part in merged):
        return pa.repeat("".join(merged), rows)
    return pc.binary_join_element_wise(*merged, "", null_handling="replace")
