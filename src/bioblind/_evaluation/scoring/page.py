"""scores.html: the verdict, its charts, the figures, and each item's replies side by side."""

from typing import Any

import polars as pl

from bioblind._evaluation.scoring.charts import inline_charts
from bioblind._evaluation.scoring.questions import entries_of
from bioblind._evaluation.scoring.scores import Scores
from bioblind._io.rendering import render_page
from bioblind._release.manifest import Manifest
from bioblind._release.reader import Release

_MOST_REPLIES = 4000
_LONGEST_REPLY = 2000


def render_scores(scores: Scores, replies: pl.DataFrame, release: Release) -> str:
    """Render one model's page.

    `replies` are those of `ScoredModel`. Item ids are hashes, so the first are a fair sample.
    """
    task, per_item = release.manifest.task, -(-replies.height // replies["item_id"].n_unique())
    first_items = replies["item_id"].unique().bottom_k(max(1, _MOST_REPLIES // per_item))
    shown = replies.filter(pl.col("item_id").is_in(first_items.implode())).sort("item_id", "run", maintain_order=True)

    pair = _named_and_blinded(release.manifest, scores)
    judged = pl.when("correct").then(pl.lit("right")).otherwise(pl.lit("wrong"))
    facets = shown.select(
        *([_effect_of_the_name(*pair).alias("name")] if pair else []),
        "config",
        pl.when(pl.col("answer").is_null()).then(pl.lit("invalid")).otherwise(judged).alias("outcome"),
        *dict.fromkeys(["label", *task.columns.slices]),
        *(pl.col(f"reply_{name}").str.head(60).alias(name) for name in task.reply.facets),
    )
    facets = facets.cast(pl.String).fill_null("none")
    texts = shown.select(
        "item_id",
        "run",
        "answer",
        "remark",
        entry=pl.col("id").replace_strict(entries_of(shown, release)),
        reply=pl.coalesce("response", "prediction").str.head(_LONGEST_REPLY),
    )
    items: dict[tuple[str, str], list[tuple[dict[str, Any], dict[str, Any]]]] = {}
    for facet, reply in zip(facets.to_dicts(), texts.to_dicts(), strict=True):
        items.setdefault((reply["item_id"], reply["run"]), []).append((facet, reply))
    return render_page(
        __package__,
        "scores.html",
        title=task.title,
        scores=scores.as_json(),
        charts=inline_charts([scores]),
        pair=pair,
        shown=shown.height,
        total=replies.height,
        facets={column.name: column.unique().sort().to_list() for column in facets},
        items=list(items.values()),
    )


def _named_and_blinded(manifest: Manifest, scores: Scores) -> tuple[str, str] | None:
    """Choose the two configs that best show what the name does, among those that were run."""
    blinded = [name for name in scores.configs if manifest.configs[name].purpose == "blinded"]
    pairs = [(manifest.named_twin(name), name) for name in blinded if manifest.named_twin(name) in scores.configs]
    return max(pairs, key=lambda pair: manifest.configs[pair[1]].crowd or 0, default=None)


def _effect_of_the_name(named: str, blinded: str) -> pl.Expr:
    with_name, without = (
        pl.col("correct").filter(pl.col("config") == config).first().over("item_id", "run")
        for config in (named, blinded)
    )
    return pl.coalesce(
        pl.when(with_name & ~without).then(pl.lit("right only with the name")),
        pl.when(without & ~with_name).then(pl.lit("right only without it")),
        pl.when(with_name == without).then(pl.lit("no difference")),
    )
