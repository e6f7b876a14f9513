"""What all of a gene's variants share: its names, and the condition shown for it."""

from pathlib import Path

import polars as pl

from bioblind._core.progress import log
from bioblind._core.settings import Strict
from bioblind._sources.hgnc import names_of, read_hgnc

_SUMMARY = r"^[0-9]+ conditions$"  # what variant_summary puts in place of a long list


class ConditionPolicy(Strict):
    placeholders: list[str]
    """What submitters write when they name no condition, in any case."""


def gene_conditions(variants: pl.DataFrame, policy: ConditionPolicy) -> pl.DataFrame:
    """For each `group`, as `original`, the condition that most of its variants list; empty if they list none.

    A variant's own conditions give its label away: "not specified" is mostly benign.
    """
    name = pl.col("original")
    lists = variants.group_by("group", "conditions").len().drop_nulls()
    listed = lists.select(
        "group", "len", original=pl.col("conditions").str.extract_all(r"[^|;\s](?:[^|;]*[^|;\s])?").list.unique()
    )
    commonest = (
        listed.explode("original")
        .group_by("group", "original")
        .agg(pl.col("len").sum())
        .filter(
            ~name.str.to_lowercase().is_in([text.lower() for text in policy.placeholders]), ~name.str.contains(_SUMMARY)
        )
        .sort("len", "original", descending=[True, False])
        .unique("group", keep="first", maintain_order=True)
    )
    genes = variants.select("group").drop_nulls().unique()
    return genes.join(commonest, on="group", how="left").select("group", name.fill_null(""))


def gene_names(variants: pl.DataFrame, hgnc_file: Path | None) -> pl.DataFrame:
    """Where ClinVar lists a variant under one gene but names it on another's transcript, both genes' names count."""
    symbols = variants.select("group", "listed_gene").unique().drop_nulls("group")
    symbols = (
        symbols.select(gene="group", name=pl.concat_list("group", "listed_gene")).explode("name").drop_nulls().unique()
    )
    own = symbols.with_columns(is_symbol=True)
    if hgnc_file is None:
        log.warning("Without the source hgnc, only symbols are masked: aliases and full names stay.")
        return own
    hgnc = read_hgnc(hgnc_file).with_columns(approved="symbol")
    symbols = symbols.rename({"name": "approved"})
    # An older ClinVar may use a symbol that HGNC has since replaced.
    renamed = symbols.join(hgnc, on="approved", how="anti")
    former = hgnc.with_columns(approved="prev_symbol").explode("approved")
    genes = pl.concat([symbols.join(hgnc, on="approved"), renamed.join(former, on="approved")])
    return pl.concat([own, names_of(genes)]).unique()
