"""Splits in which a confounder says nothing about the label."""

from collections.abc import Sequence

import polars as pl

from bioblind._core.hashing import hashed


def matched(items: pl.DataFrame, on: Sequence[str], labels: Sequence[str], most: int | None = None) -> pl.Series:
    """Whether each item is in the largest subset that has the labels equally often wherever the columns `on` agree.

    Each class takes one item from every `group` before a second from any. Under a limit of `most` items, the cells
    of `on` take turns, so the rare ones are kept whole.
    """
    label, place = pl.col("label"), pl.int_range(pl.len())
    in_every_class = pl.min_horizontal((label == name).sum().over(on) for name in labels)
    # The order has a hash of its own. By `item_id`, a common class would fill the first rows of the split.
    candidates = (
        items.select(*dict.fromkeys([*on, "label", "group", "source_id"]))
        .with_row_index("row")
        .filter(label.is_in(labels), in_every_class > 0)
        .sort(hashed("matched", "source_id"))
    )
    ranked = (
        candidates.sort(place.over(*dict.fromkeys([*on, "label", "group"])), maintain_order=True)
        .with_columns(rank=place.over(*on, "label"))
        .filter(pl.col("rank") < in_every_class)
    )
    # There may be more cells of several columns than the limit has room for, and then names must not decide.
    cell = pl.col(on[0]) if len(on) == 1 else hashed("cell", pl.concat_str(on, separator="\n"))
    chosen = ranked if most is None else ranked.sort("rank", cell).head(most - most % len(labels))
    return pl.int_range(items.height, dtype=pl.UInt32, eager=True).is_in(chosen["row"].implode())


def matched_size(items: pl.DataFrame, on: Sequence[str], labels: Sequence[str]) -> int:
    """How many items `matched` finds without a limit."""
    cells = items.group_by(on).agg(each=pl.min_horizontal((pl.col("label") == name).sum() for name in labels))
    return int(cells["each"].sum()) * len(labels)
