"""What is asked about each gene, and the prompts and configs that follow from it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Template

import polars as pl

from bioblind._dataset import GENE_MASK
from bioblind._dataset.declaration import Config, Purpose, Split, Tables
from bioblind._dataset.prompts import as_fixed_text, read_template
from bioblind._genes.catalogue import FUNCTIONS
from bioblind._io.rendering import one_line
from bioblind.redaction.crowds import coarse_pair
from bioblind.redaction.swapping import swapped_config


@dataclass(frozen=True, kw_only=True)
class GeneQuestion:
    """What is asked about each gene, and which texts are shown."""

    question: str
    texts: Mapping[str, str]
    """Each text's column, with its heading in the prompt. `summary` and `functions` can be looked up."""
    labels: Sequence[str] = ()
    """By default, those that the rows have."""
    match_on: Sequence[str] = ()
    """Columns on which the split `matched` is balanced."""


def gene_tables(asked: GeneQuestion, labels: Sequence[str], crowd: int | None) -> Tables:
    """Declare the configs, the split and the key. With `crowd`, there is a coarse pair."""
    prompt = _prompt(asked.question, labels, asked.texts)

    def config(name: str, purpose: Purpose, description: str, gene: pl.Expr, prefix: str | None) -> Config:
        texts = {text: pl.lit("") if prefix is None else pl.col(f"{prefix} {text}") for text in asked.texts}
        return Config(name, purpose, description, {"gene": gene, **texts}, prompt)

    symbol, mask = pl.col("gene"), pl.lit(GENE_MASK)
    blinded = config("counterfactual", "blinded", "The same, with `GENE-X` wherever the gene is named", mask, "blinded")
    configs = [
        config("main", "main", "The gene's symbol and its texts, without label language", symbol, "redacted"),
        blinded,
        swapped_config(blinded, *asked.texts),
        config("symbol_only", "variant", "Only the symbol, so that a right answer comes from memory", symbol, None),
    ]
    if crowd is not None:
        configs += coarse_pair(
            evidence={FUNCTIONS: pl.col("shared functions")},
            identity={"gene": symbol, "name": pl.col("redacted full name")},
            prompt=_prompt(asked.question, labels, {"name": "Name", FUNCTIONS: "Molecular functions"}),
            size=crowd,
            description="The molecular functions that a whole crowd of genes has in common",
        )
    matched = Split(
        "matched",
        "Equal classes wherever the matched-on columns agree, so they give nothing away",
        needs="items of every class that agree in the matched-on columns",
        matched_on=asked.match_on,
        recommended=True,
    )
    return Tables(
        configs,
        splits=[matched] if asked.match_on else [],
        key=["gene", "catalogue_id", "swapped_gene", *asked.match_on],
        originals={text: text for text in asked.texts},
    )


def _prompt(question: str, labels: Sequence[str], headings: Mapping[str, str]) -> str:
    return Template(read_template(__package__)).safe_substitute(
        question=as_fixed_text(question.strip()),
        labels=as_fixed_text(", ".join(json.dumps(label, ensure_ascii=False) for label in labels)),
        texts="\n".join(f"{as_fixed_text(one_line(heading))}: ${name}" for name, heading in headings.items()),
    )
