"""Recent items against older ones. A model may know a gene, but cannot have seen a label that came after it."""

import polars as pl

from bioblind._evaluation.scoring.figures import Recency
from bioblind._evaluation.scoring.gaps import CROWD, interval
from bioblind._evaluation.scoring.outcomes import USABLE

RECENT = "recent"


def recency(replies: pl.DataFrame, recent_ids: pl.Series, kind: str | None) -> Recency | None:
    """Older minus recent, within each label and kind, on usable replies. None unless some such cell has both."""
    cell, is_recent, correct = ["label", *filter(None, [kind])], pl.col("is_recent"), pl.col("correct")
    rows = (
        replies.filter(USABLE)
        .select("item_id", "group", CROWD, *cell, correct.cast(pl.Float64))
        .with_columns(is_recent=pl.col("item_id").is_in(recent_ids.implode()))
        .filter(is_recent.n_unique().over(cell) == 2)
    )
    if rows.is_empty():
        return None
    # Each side of a cell weighs as much as the cell's share of the recent replies.
    rows = rows.with_columns(weight=is_recent.sum().over(cell) / is_recent.sum() / pl.len().over(*cell, is_recent))
    recent, older = (
        rows.filter(side).select((correct * pl.col("weight")).sum()).item() for side in (is_recent, ~is_recent)
    )

    levelled = correct + (older - recent) * is_recent
    residual = levelled - levelled.mean().over(cell)
    influence = residual * pl.col("weight") * pl.when(is_recent).then(-1).otherwise(1)
    return Recency(
        recent_items=rows.filter(is_recent)["item_id"].n_unique(),
        older_items=rows.filter(~is_recent)["item_id"].n_unique(),
        recent=recent,
        older=older,
        gap=older - recent,
        **interval(rows, influence, older - recent, lowest=-1),
    )
