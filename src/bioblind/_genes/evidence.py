"""What other sources say about a gene: its NCBI summary and its molecular functions."""

import polars as pl

from bioblind._snapshots.pinning import Snapshot
from bioblind._sources.gene_ontology import ONTOLOGY
from bioblind._sources.gene_summaries import SUMMARIES, read_summaries
from bioblind._sources.go_annotations import ANNOTATIONS, read_annotations
from bioblind.redaction.function_terms import FunctionTerms

SUMMARY, FUNCTIONS = "summary", "functions"
LOOKED_UP = {SUMMARY: [SUMMARIES.role], FUNCTIONS: [ANNOTATIONS.role, ONTOLOGY.role]}
"""The texts that a table need not hold, with the roles that give each."""


def can_look_up(text: str, snapshot: Snapshot) -> bool:
    return text in LOOKED_UP and all(role in snapshot for role in LOOKED_UP[text])


def summaries_of(genes: pl.DataFrame, snapshot: Snapshot) -> pl.Expr:
    """Only curated ones: a generated summary repeats GO, and OMIM's may not be passed on."""
    summaries = read_summaries(snapshot.path(SUMMARIES.role), genes["gene_id"])
    return pl.col("gene_id").replace_strict(
        summaries["gene_id"], summaries["summary"], default="", return_dtype=pl.String
    )


def function_terms_of(genes: pl.DataFrame, snapshot: Snapshot, functions: FunctionTerms) -> dict[int, dict[str, str]]:
    """For each `gene_id`, the name of each of its terms."""
    annotations = read_annotations(snapshot.path(ANNOTATIONS.role), genes.select("gene_id", "uniprot_ids").unique())
    stated = annotations.filter(~pl.col("negated")).group_by("gene_id").agg(pl.col("term").unique())
    return {gene_id: functions.names_of(terms) for gene_id, terms in stated.iter_rows()}
