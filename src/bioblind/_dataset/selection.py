"""Choosing rows: dropping some with a reason, and matching others into a balanced split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from bioblind._core.errors import listing
from bioblind._core.hashing import hashed
from bioblind._dataset import FAMILY

DROPPED_SCHEMA = pl.Schema({"source_id": pl.String, "reason": pl.String, "detail": pl.String})


@dataclass(frozen=True)
class Selection:
    """The rows that are kept so far, with a reason for each that was dropped.

    `kept` has a `source_id` column. `counts` also covers dropped rows that were too many to list.
    """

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

    @property
    def losses(self) -> str:
        """The reasons for which rows were dropped, with their counts."""
        return listing((f"{reason} {count:,}" for reason, count in self.counts.items() if count), 20) or "none"

    def drop(self, reason: str, where: pl.Expr, detail: pl.Expr | str | None = None) -> Self:
        """Drop the rows for which `where` is true. `detail` is a column or an expression."""
        leaves = self.kept.with_columns(leaves=where.fill_null(False))["leaves"]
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
        """Replace the kept rows by the same ones with other columns, as after a join."""
        return replace(self, kept=rows)


def matched(items: pl.DataFrame, on: Sequence[str], labels: Sequence[str], most: int | None = None) -> pl.Series:
    """Mark the largest subset of items that has the labels equally often wherever some columns agree.

    Siblings go first. Then each class takes one item from every `group` before a second from any.

    Args:
        items: With `source_id`, `label` and `group`.
        on: The columns to match on.
        labels: The classes to balance. Others are left out.
        most: A limit. Under it the cells of `on` take turns, so the rare ones are kept whole.
    """
    label, place = pl.col("label"), pl.int_range(pl.len())
    in_every_class = pl.min_horizontal((label == name).sum().over(on) for name in labels)
    # The order has a hash of its own. By `item_id`, a common class would fill the first rows of the split.
    candidates = (
        items.select(*dict.fromkeys([*on, "label", "group", "source_id", *[FAMILY] * (FAMILY in items)]))
        .with_row_index("row")
        .filter(label.is_in(labels), in_every_class > 0)
        .sort(hashed("matched", "source_id"))
    )
    ranked = (
        candidates.with_columns(pair=sibling_pairs(candidates))
        .sort(place.over(*dict.fromkeys([*on, "label", "group"])), maintain_order=True)
        .sort("pair", nulls_last=True, maintain_order=True)
        .with_columns(rank=place.over(*on, "label"))
        .filter(pl.col("rank") < in_every_class)
    )
    # There may be more cells of several columns than the limit has room for, and then names must not decide.
    cell = pl.col(on[0]) if len(on) == 1 else hashed("cell", pl.concat_str(on, separator="\n"))
    chosen = ranked if most is None else ranked.sort("rank", cell).head(most - most % len(labels))
    return pl.int_range(items.height, dtype=pl.UInt32, eager=True).is_in(chosen["row"].implode())


def sibling_pairs(items: pl.DataFrame) -> pl.Series:
    """Pair as many items as can be, each with one of its `family` that has another `label`.

    Both get the same hash, and an item without a sibling gets null. Who is paired with whom follows the items' order.
    """
    unpaired = pl.repeat(None, items.height, dtype=pl.String, eager=True)
    if FAMILY not in items:
        return unpaired
    related = items.select(FAMILY, "label").with_row_index("row").drop_nulls(FAMILY)
    related = related.filter(pl.col("label").n_unique().over(FAMILY) > 1).with_columns(
        alike=pl.len().over(FAMILY, "label")
    )
    # With the commonest label first, the first items of a family and its last never share a label.
    related = related.sort("alike", "label", descending=True, maintain_order=True)
    size, place = pl.len().over(FAMILY).cast(pl.Int64), pl.int_range(pl.len()).over(FAMILY)
    pairs = pl.min_horizontal(size // 2, size - pl.col("alike").max().over(FAMILY))
    number = pl.when(place < pairs).then(place).when(place >= size - pairs).then(place - size + pairs)
    paired = related.with_columns(number=number).select(
        "row", pair=hashed("siblings", pl.format("{} {}", FAMILY, "number"))
    )
    return unpaired.scatter(paired["row"], paired["pair"])


def matched_size(items: pl.DataFrame, on: Sequence[str], labels: Sequence[str]) -> int:
    """Count how many items `matched` finds without a limit.

    Args:
        items: With `label`.
        on: The columns to match on.
        labels: The classes to balance.
    """
    cells = items.group_by(on).agg(each=pl.min_horizontal((pl.col("label") == name).sum() for name in labels))
    return int(cells["each"].sum()) * len(labels)
