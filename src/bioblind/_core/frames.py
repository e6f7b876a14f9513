"""Python functions over a frame's columns."""

from collections.abc import Callable

import polars as pl


def for_each_distinct(function: Callable[..., str], *columns: str | pl.Expr) -> pl.Expr:
    """The function of the columns' values in each row. It is called once for each distinct combination."""

    def apply(combinations: pl.Series) -> pl.Series:
        rows = combinations.struct.unnest()
        distinct = rows.unique().drop_nulls()
        results = pl.Series([function(*values) for values in distinct.iter_rows()], dtype=pl.String)
        return rows.join(distinct.with_columns(result=results), on=rows.columns, how="left", maintain_order="left")[
            "result"
        ]

    expressions = (pl.col(column) if isinstance(column, str) else column for column in columns)
    numbered = [expression.alias(str(number)) for number, expression in enumerate(expressions)]
    return pl.struct(numbered).map_batches(apply, return_dtype=pl.String)
