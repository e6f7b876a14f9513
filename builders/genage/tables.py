"""How GenAge's items are shown, split and keyed."""

import polars as pl

from bioblind._dataset.conventions import GENE_MASK
from bioblind._dataset.prompts import read_template
from bioblind._dataset.rules import Rules
from bioblind._dataset.tables import Config, Split, Tables
from bioblind.redaction.crowds import coarse_pair
from bioblind.redaction.swapping import swapped_config

_PROMPT = read_template(__package__)


def _fields(gene: pl.Expr, description: pl.Expr) -> dict[str, pl.Expr]:
    return {"gene": gene, "organism": pl.col("organism"), "description": description}


_MAIN = Config(
    "main",
    "main",
    "The gene's symbol, its organism, and its names and molecular functions with lifespan language redacted",
    _fields(pl.col("gene"), pl.col("description")),
    _PROMPT,
)
_COUNTERFACTUAL = Config(
    "counterfactual",
    "blinded",
    "The same, with `GENE-X` for every symbol, synonym, locus tag and protein form",
    _fields(pl.lit(GENE_MASK), pl.col("blinded_description")),
    _PROMPT,
)
_STRICT = Config(
    "counterfactual_strict",
    "blinded",
    "Only the organism and the function terms. An ablation: it removes evidence too, and prompts may coincide",
    _fields(pl.lit(GENE_MASK), pl.col("blinded_functions")),
    _PROMPT,
)
_SWAPPED = swapped_config(
    _COUNTERFACTUAL, "description", donor="another item's symbol, from the same organism if it can be"
)
_MATCHED = Split(
    "matched",
    "Equal numbers of pro- and anti-longevity genes within each organism, so the organism gives nothing away",
    needs="an organism with genes of both classes",
    matched_on=["organism"],
    recommended=True,
)


def genage_tables(rules: Rules, crowd: int) -> Tables:
    configs = [_MAIN, _COUNTERFACTUAL, _STRICT, _SWAPPED]
    if rules.has_crowds:
        configs += coarse_pair(
            evidence={"organism": pl.col("shared_organism"), "description": pl.col("shared_description")},
            identity={"gene": pl.col("gene"), "name": pl.col("name")},
            prompt=_PROMPT.replace("\nOrganism:", "\nName: $name\nOrganism:"),
            size=crowd,
            description="The organism and the molecular functions, as far as a whole crowd of genes has them in common",
        )
    return Tables(
        configs,
        splits=[_MATCHED],
        key=["gene", "organism", "swapped_gene", "swapped_item_id"],
        originals={"description": "original"},
    )
