"""Work on whole columns: Python functions over distinct values, and joining texts with one copy."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, starmap
from typing import TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

Part: TypeAlias = str | pa.Array
"""Text that every row has, or a text for each."""

_STRETCH_ROWS = 2048


def for_each_distinct(function: Callable[..., str], *columns: str | pl.Expr) -> pl.Expr:
    """Apply a function to the columns' values in each row, calling it once for each distinct combination.

    Args:
        function: Takes a value of each column, and gives text. A row with a null gives null.
        columns: Names or expressions.
    """

    def apply(combinations: pl.Series) -> pl.Series:
        rows = combinations.struct.unnest()
        distinct = rows.unique().drop_nulls()
        results = distinct.with_columns(result=pl.Series(starmap(function, distinct.iter_rows()), dtype=pl.String))
        return rows.join(results, on=rows.columns, how="left", maintain_order="left")["result"]

    expressions = (pl.col(column) if isinstance(column, str) else column for column in columns)
    numbered = [expression.alias(str(number)) for number, expression in enumerate(expressions)]
    return pl.struct(numbered).map_batches(apply, return_dtype=pl.String)


def lists_of(name: str, lists: Sequence[Sequence[object] | None], inner: type[pl.DataType] = pl.String) -> pl.Series:
    """Make a column of lists. It goes through Arrow, for polars would make a series of each list.

    Args:
        name: The column's name.
        lists: One for each row.
        inner: The type of their elements.
    """
    dtype = pl.Series(dtype=pl.List(inner)).to_arrow().type
    return pl.Series(name, pa.array(lists, dtype))


def concatenated(parts: Iterable[Part], rows: int) -> pa.Array:
    """Join the parts of each row. A null counts as empty."""
    merged: list[Part] = []
    for is_fixed, group in groupby(parts, lambda part: isinstance(part, str)):
        run = list(group)
        merged += ["".join(run)] if is_fixed else run
    if all(isinstance(part, str) for part in merged):
        return pa.repeat("".join(merged), rows)
    return pc.binary_join_element_wise(*merged, "", null_handling="replace")


def concatenated_bytes(parts: Sequence[Part], rows: int) -> Iterator[memoryview]:
    """Yield all rows end to end, in stretches that stay in the processor's cache until they are used."""
    for start in range(0, rows, _STRETCH_ROWS):
        size = min(_STRETCH_ROWS, rows - start)
        stretch = concatenated((part if isinstance(part, str) else part.slice(start, size) for part in parts), size)
        _validity, offsets, data = stretch.buffers()
        yield memoryview(data)[: np.frombuffer(offsets, np.int32)[size]]
