"""Joining columns of text. Most of a release's bytes pass through here, and Arrow does it with one copy."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Part: TypeAlias = str | pa.Array
"""Text that every row has, or a text for each."""

_STRETCH_ROWS = 2048


def concatenated(parts: Iterable[Part], rows: int) -> pa.Array:
    """A null counts as empty."""
    merged: list[Part] = []
    for is_fixed, group in groupby(parts, lambda part: isinstance(part, str)):
        run = list(group)
        merged += ["".join(run)] if is_fixed else run
    if all(isinstance(part, str) for part in merged):
        return pa.repeat("".join(merged), rows)
    return pc.binary_join_element_wise(*merged, "", null_handling="replace")


def concatenated_bytes(parts: Sequence[Part], rows: int) -> Iterator[memoryview]:
    """All rows end to end, in stretches that stay in the processor's cache until they are used."""
    for start in range(0, rows, _STRETCH_ROWS):
        size = min(_STRETCH_ROWS, rows - start)
        stretch = concatenated((part if isinstance(part, str) else part.slice(start, size) for part in parts), size)
        _validity, offsets, data = stretch.buffers()
        yield memoryview(data)[: np.frombuffer(offsets, np.int32)[size]]
