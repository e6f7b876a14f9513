"""Rows on their way from a source to a release, with an account of every one that left."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

DROPPED_SCHEMA = pl.Schema({"source_id": pl.String, "reason": pl.String, "detail": pl.String})


@dataclass(frozen=True)
class Selection:
    """`kept` has a `source_id` column. `counts` also covers dropped rows that were too many to list."""

    kept: pl.DataFrame
    read: int
    dropped: pl.DataFrame = field(default_factory=DROPPED_SCHEMA.to_frame)
    counts: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        dropped = sum(self.counts.values())
        if self.kept.height + dropped != self.read:
            raise ValueError(f"{self.kept.height} rows kept and {dropped} dropped, but {self.read} read")

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        return cls(rows, rows.height)

    def drop(self, reason: str, where: pl.Expr, detail: pl.Expr | str | None = None) -> Self:
        """Drop the rows for which `where` is true. `detail` is a column or an expression."""
        leaves = self.kept.select(where.fill_null(False)).to_series()
        gone = self.kept.filter(leaves).select("source_id", reason=pl.lit(reason), detail=detail)
        return replace(
            self,
            kept=self.kept.filter(~leaves) if gone.height else self.kept,
            dropped=pl.concat([self.dropped, gone.cast(DROPPED_SCHEMA)]) if gone.height else self.dropped,
            counts={**self.counts, reason: self.counts.get(reason, 0) + gone.height},
        )

    def with_columns(self, **columns: pl.Expr | pl.Series) -> Self:
        return replace(self, kept=self.kept.with_columns(**columns))

    def with_rows(self, rows: pl.DataFrame) -> Self:
        """The same rows with other columns, as after a join."""
        return replace(self, kept=rows)
