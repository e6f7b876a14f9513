"""Which GO terms each gene has, and which of those make labels."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import Field

from bioblind._sources.gene_ontology import Ontology
from bioblind._sources.go_annotations import EXPERIMENTAL, read_annotations
from bioblind.authoring import BlindingPolicy, Strict

_UNREVIEWED = ("IEA", "ND")


@dataclass(frozen=True)
class Annotations:
    ontology: Ontology
    stated: pl.DataFrame
    """`gene_id` and `term` as the file has them, with whether the evidence is `reviewed` or `experimental`."""
    counts: dict[str, int]
    """What became of the genes' distinct annotations."""

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The same columns, propagated to each live term. A pair has the best of its evidence."""
        lineages = _lineages(self.stated["term"].drop_nulls().unique(), self.ontology)
        return (
            self.stated.lazy()
            .group_by("gene_id", "term")
            .agg(pl.col("reviewed", "experimental").any())
            .join(lineages.lazy(), on="term")
            .group_by("gene_id", term="above")
            .agg(pl.col("reviewed", "experimental").any())
            .collect()
        )

    @cached_property
    def studied(self) -> pl.Series:
        """The genes with an experimental annotation, even to a term that is now obsolete."""
        return self.stated.filter("experimental")["gene_id"].unique()


def annotations_of(genes: pl.DataFrame, path: Path, ontology: Ontology, *, with_negated: bool = False) -> Annotations:
    rows = read_annotations(path, genes)
    stated = rows.filter(~pl.col("negated") | with_negated).select(
        "gene_id",
        "term",
        reviewed=~(pl.col("evidence").is_in(_UNREVIEWED).fill_null(True) | pl.col("negated")),  # no code is no evidence
        experimental=pl.col("evidence").is_in(EXPERIMENTAL).fill_null(False),
    )
    known = stated.filter(pl.col("term").is_in(list(ontology.successors)))
    live = known.filter(~pl.col("term").is_in([old for old, new in ontology.successors.items() if not new]))
    counts = {
        "read": rows.height,
        "negated": rows.height - stated.height,
        "unknown_term": stated.height - known.height,
        "obsolete_term": known.height - live.height,
        "unreviewed": live.filter(~pl.col("reviewed")).height,
        "used": live.filter("reviewed").height,
    }
    return Annotations(ontology, stated, counts)


def _lineages(ids: pl.Series, ontology: Ontology) -> pl.DataFrame:
    """Make a row for each `term` and each live term that it stands for or lies under, as `above`."""
    terms: list[str] = []
    above: list[str] = []
    for old in ids:
        lineage = frozenset[str]().union(*(ontology.lineage[new] for new in ontology.successors.get(old, ())))
        terms += [old] * len(lineage)
        above += lineage
    return pl.DataFrame({"term": terms, "above": above}, {"term": pl.String, "above": pl.Enum(sorted(ontology.terms))})


def label_pairs(annotations: Annotations, min_genes: int, max_genes: int) -> pl.DataFrame:
    """Keep the reviewed pairs whose term is neither too rare nor too general, with the term's number of `genes`."""
    pairs = annotations.pairs.filter("reviewed").with_columns(genes=pl.len().over("term").cast(pl.Int64))
    return pairs.filter(pl.col("genes").is_between(min_genes, max_genes))


class Terms(Strict):
    min_genes: Annotated[int, Field(ge=1)] = 20
    max_genes: Annotated[int, Field(ge=1)] = 1000


class TermPolicy(Strict):
    terms: Terms = Terms()
    blinding: BlindingPolicy = BlindingPolicy()
