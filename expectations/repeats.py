"""Telling that an expectation faces values that it has faced before, as it does in columns that configs share."""

import json
from collections.abc import Hashable, Mapping
from typing import Any

import polars as pl

# The verdicts of these depend on their settings and on the named columns, in whatever order the rows stand.
_COLUMN_SETTINGS = {
    "expect_column_values_to_not_be_null": ["column"],
    "expect_column_pair_values_to_be_equal": ["column_A", "column_B"],
}
_OTHER_SETTINGS = {"ignore_row_if"}


def case_of(expectation: Mapping[str, Any], rows: pl.DataFrame) -> Hashable | None:
    """All that decides the verdict, or None if that is not known."""
    settings = expectation["kwargs"]
    naming = _COLUMN_SETTINGS.get(expectation["type"])
    if naming is None or settings.keys() - _OTHER_SETTINGS != set(naming):
        return None
    names = [settings[setting] for setting in naming]
    if not all(name in rows.columns for name in names):
        return None
    values = pl.DataFrame({str(place): rows[name] for place, name in enumerate(names)})
    content = (values.height, str(values.dtypes), values.null_count().row(0), values.hash_rows().sum())
    return expectation["type"], json.dumps(settings, sort_keys=True), content
