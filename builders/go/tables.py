"""How the GO questions are shown, split and keyed."""

import polars as pl

from bioblind._dataset.conventions import GENE_MASK
from bioblind._dataset.prompts import read_template
from bioblind._dataset.tables import Config, Split, Tables
from bioblind.builders.shared.human_genes import UNDERSTUDIED
from bioblind.redaction.swapping import swapped_config

_PROMPT = read_template(__package__)
_HIDDEN, _MASK = pl.lit(""), pl.lit(GENE_MASK)


def _fields(gene: pl.Expr, name: pl.Expr, summary: pl.Expr) -> dict[str, pl.Expr]:
    return {"gene": gene, "name": name, "summary": summary, "options": pl.col("options")}


_COUNTERFACTUAL = Config(
    "counterfactual",
    "blinded",
    "The same, with `GENE-X` for every current, former and alternative symbol",
    _fields(_MASK, pl.col("blinded_name"), pl.col("blinded_summary")),
    _PROMPT,
)

GO_TABLES = Tables(
    configs=[
        Config(
            "main",
            "main",
            "The gene's symbol, name and curated summary, with all four options redacted from them",
            _fields(pl.col("symbol"), pl.col("redacted_name"), pl.col("redacted_summary")),
            _PROMPT,
        ),
        _COUNTERFACTUAL,
        Config(
            "counterfactual_strict",
            "blinded",
            "Only the summary, with full names masked too. An ablation: without a summary, only the options are left",
            _fields(_MASK, _HIDDEN, pl.col("nameless_summary")),
            _PROMPT,
            hides_full_name=True,
        ),
        swapped_config(_COUNTERFACTUAL, "name", "summary"),
        Config(
            "symbol_only",
            "variant",
            "Only the symbol, so that a right answer comes from memory",
            _fields(pl.col("symbol"), _HIDDEN, _HIDDEN),
            _PROMPT,
        ),
    ],
    splits=[
        Split("described", "Genes with a curated summary", "a curated summary", recommended=True),
        UNDERSTUDIED,
        Split(
            "recent",
            "Genes that had no experimental annotation at the earlier date, asked about one that they have gained",
            "the source earlier_annotations, and a gene that has gained an experimental term since",
        ),
    ],
    key=[
        "gene",
        "term",
        "aspect",
        "option_terms",
        "option_sizes",
        "articles",
        "exposure",
        "provenance",
        "by_similarity",
        "swapped_gene",
    ],
    originals={"name": "name", "summary": "summary"},
)
