"""scores.html: the figures, and the replies to browse."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from bioblind._evaluation.scoring.entries import entries_of
from bioblind._io.pages import render_page
from bioblind._release.reader import Release

_MOST_REPLIES = 4000
_LONGEST_REPLY = 2000


def render_scores(scores: Mapping[str, Any], replies: pl.DataFrame, release: Release) -> str:
    """`replies` are those of the strict parse, with `remark`. Item ids are hashes, so the first are a fair sample."""
    shown = replies.bottom_k(_MOST_REPLIES, by=["item_id", "run", "config"]).sort("item_id", "run", "config")
    task = release.manifest.task
    stated = {name: pl.col(f"reply_{name}").str.head(60) for name in task.reply.facets}
    right = pl.when(pl.col("answer") == pl.col("label")).then(pl.lit("right")).otherwise(pl.lit("wrong"))
    outcome = pl.when(pl.col("answer").is_null()).then(pl.lit("invalid")).otherwise(right)
    facets = shown.select("config", outcome.alias("outcome"), "label", *task.columns.slices, **stated).cast(pl.String)
    texts = shown.select(
        "id",
        "answer",
        "remark",
        entry=pl.col("id").replace_strict(entries_of(shown, release)),
        reply=pl.coalesce("response", "prediction").str.head(_LONGEST_REPLY),
    )
    return render_page(
        __package__,
        "scores.html",
        title=task.title,
        scores=scores,
        total=replies.height,
        facets={column.name: column.fill_null("none").unique().sort().to_list() for column in facets},
        replies=list(zip(facets.fill_null("none").to_dicts(), texts.to_dicts(), strict=True)),
    )
