"""Python functions over a frame's columns."""

from collections.abc import Callable, Sequence
from itertools import starmap

import polars as pl
import pyarrow as pa

from bioblind._core.sharing import shared_map


def for_each_distinct(function: Callable[..., str], *columns: str | pl.Expr, shared: bool = False) -> pl.Expr:
    """The function of the columns' values in each row. It is called once for each distinct combination.

    A `shared` function can be pickled, so that the partner process may do half of the calls.
    """

    def apply(combinations: pl.Series) -> pl.Series:
        rows = combinations.struct.unnest()
        distinct = rows.unique().drop_nulls()
        texts = shared_map(function, distinct.rows()) if shared else list(starmap(function, distinct.iter_rows()))
        results = pl.Series(texts, dtype=pl.String)
        return rows.join(distinct.with_columns(result=results), on=rows.columns, how="left", maintain_order="left")[
            "result"
        ]

    expressions = (pl.col(column) if isinstance(column, str) else column for column in columns)
    numbered = [expression.alias(str(number)) for number, expression in enumerate(expressions)]
    return pl.struct(numbered).map_batches(apply, return_dtype=pl.String)


def lists_of(name: str, lists: Sequence[Sequence[object] | None], inner: type[pl.DataType] = pl.String) -> pl.Series:
    """Through Arrow, for polars would make a series of each list."""
    dtype = pl.Series(dtype=pl.List(inner)).to_arrow().type
    return pl.Series(name, pa.array(lists, dtype))
