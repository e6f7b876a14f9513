"""T1 and T3: the GO terms that a gene has, and those that it has gained since an earlier date."""

import polars as pl

from bioblind.builders.shared.annotations import Annotations, label_pairs
from bioblind.builders.shared.term_policy import Terms

TEMPORAL_COLUMNS = (
    "t3_earlier_terms",
    "t3_earlier_unreviewed",
    "t3_gained",
    "t3_novel",
    "t3_family_restricted",
    "t3_ever_annotated",
)

_PAIR = ["gene_id", "term"]


def with_labels(genes: pl.DataFrame, annotations: Annotations, sizes: Terms) -> pl.DataFrame:
    return _with_lists(genes, {"t1_terms": label_pairs(annotations, sizes.min_genes, sizes.max_genes)})


def with_gains(genes: pl.DataFrame, earlier: Annotations, current: Annotations, sizes: Terms) -> pl.DataFrame:
    """The terms are those that were labels at the earlier date, so nothing in training depends on a later one."""
    training = label_pairs(earlier, sizes.min_genes, sizes.max_genes)
    then, now = (found.pairs.join(training, on="term", how="semi") for found in (earlier, current))
    gained = now.filter("experimental", ~pl.col("gene_id").is_in(earlier.studied.implode()))
    families = genes.select("gene_id", family="gene_group_id").explode("family").drop_nulls()
    held_by_relative = (
        gained.join(families, on="gene_id")
        .join(training.join(families, on="gene_id"), on=["family", "term"], suffix="_of_relative")
        .filter(pl.col("gene_id") != pl.col("gene_id_of_relative"))
    )
    lists = (
        training,
        then.filter(~pl.col("reviewed")),
        gained,
        gained.join(training, on=_PAIR, how="anti"),
        gained.join(held_by_relative, on=_PAIR, how="anti"),
        pl.concat([then, now]).join(gained, on="gene_id", how="semi"),
    )
    return _with_lists(genes, dict(zip(TEMPORAL_COLUMNS, lists, strict=True)))


def _with_lists(genes: pl.DataFrame, pairs_by_column: dict[str, pl.DataFrame]) -> pl.DataFrame:
    for column, pairs in pairs_by_column.items():
        lists = pairs.group_by("gene_id").agg(pl.col("term").unique().cast(pl.String).sort().alias(column))
        genes = genes.join(lists, on="gene_id", how="left", maintain_order="left")
    return genes.with_columns(pl.col(list(pairs_by_column)).fill_null([]))
