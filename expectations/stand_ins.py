"""Cheaper columns that give a suite the same verdicts. The library is slow with text and with lists."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

_IGNORING_VALUES = {
    "expect_column_values_to_not_be_null",
    "expect_table_columns_to_match_ordered_list",
    "expect_table_columns_to_match_set",
    "expect_table_to_lack_columns",
}
_COMPARING_VALUES = {"expect_column_pair_values_to_be_equal", "expect_column_values_to_be_unique"}
_NOT_READING_VALUES = _IGNORING_VALUES | _COMPARING_VALUES


def as_needed(rows: pl.DataFrame, suite: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """A list stands as its length, text that is only compared as its hash, and a column that no one reads as True."""
    comparing = [expectation for expectation in suite if _is_one_of(_COMPARING_VALUES, expectation)]
    reading = [expectation for expectation in suite if not _is_one_of(_NOT_READING_VALUES, expectation)]
    compared, read = _named_in(comparing, rows), _named_in(reading, rows)

    stand_ins = {name: pl.lit(True) for name in rows.columns if name not in compared | read}
    # All or none, so that no hash is compared with a text.
    if compared.isdisjoint(read) and all(rows.schema[name] == pl.String for name in compared):
        stand_ins |= {name: pl.col(name).hash() for name in compared}
    with_nulls = (pl.when(pl.col(name).is_not_null()).then(values).alias(name) for name, values in stand_ins.items())
    return rows.with_columns(with_nulls).with_columns(pl.selectors.list().list.len())


def _is_one_of(types: set[str], expectation: Mapping[str, Any]) -> bool:
    """A condition on the rows may read any column."""
    return expectation["type"] in types and "row_condition" not in expectation["kwargs"]


def _named_in(expectations: Sequence[Mapping[str, Any]], rows: pl.DataFrame) -> set[str]:
    """A name that is only part of a setting counts too, which can cost time but no verdict."""
    settings = str([expectation["kwargs"] for expectation in expectations])
    return {name for name in rows.columns if name in settings}
