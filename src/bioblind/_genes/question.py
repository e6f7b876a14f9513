"""What is asked about each gene, and the prompts and configs that follow from it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Template

import polars as pl

from bioblind._dataset import FAMILY, GENE_MASK, LOOKALIKE
from bioblind._dataset.declaration import Config, Split, Tables
from bioblind._dataset.prompts import as_fixed_text, read_template
from bioblind._genes.catalogue import FUNCTIONS
from bioblind._io.rendering import one_line
from bioblind.redaction.crowds import coarse_pair
from bioblind.redaction.lookalikes import lookalike_config
from bioblind.redaction.swapping import swapped_config


@dataclass(frozen=True, kw_only=True)
class GeneQuestion:
    """What is asked about each gene, and which texts are shown."""

    question: str
    texts: Mapping[str, str]
    """Each text's column, with its heading in the prompt. `summary` and `functions` can be looked up."""
    context: Mapping[str, str] = field(default_factory=dict)
    """Likewise, the columns that are part of the question, such as a tissue. Every config shows them."""
    labels: Sequence[str] = ()
    """By default, those that the rows have."""
    match_on: Sequence[str] = ()
    """Columns on which the split `matched` is balanced."""


def gene_tables(
    asked: GeneQuestion, labels: Sequence[str], crowd: int | None, *, has_symbol_only: bool, has_lookalikes: bool
) -> Tables:
    """Declare the configs, the split and the key. With `crowd`, there is a coarse pair."""
    shown = {**asked.context, **asked.texts}
    prompt = _prompt(asked.question, labels, shown)
    symbol, blinded_context = {"gene": pl.col("gene")}, _columns("blinded", asked.context)

    redacted = "The gene's symbol and its texts, without label language"
    masked = "The same, with `GENE-X` wherever the gene is named"
    blinded = Config(
        "counterfactual", "blinded", masked, {"gene": pl.lit(GENE_MASK), **_columns("blinded", shown)}, prompt
    )
    configs = [
        Config("main", "main", redacted, symbol | _columns("redacted", shown), prompt),
        blinded,
        swapped_config(blinded, *shown),
    ]
    if has_symbol_only:
        fields = symbol | blinded_context | dict.fromkeys(asked.texts, pl.lit(""))
        configs.append(Config("symbol_only", "variant", "The symbol without the texts", fields, prompt))
        named, lookalike = configs[-1], {"gene": pl.col(LOOKALIKE)}
    if crowd is not None:
        configs += coarse_pair(
            evidence={**blinded_context, FUNCTIONS: pl.col("shared functions")},
            identity={**symbol, "name": pl.col("own_name").fill_null("")},
            prompt=_prompt(asked.question, labels, {"name": "Name", **asked.context, FUNCTIONS: "Molecular functions"}),
            size=crowd,
            description="The molecular functions that a whole crowd of genes has in common",
        )
        named, lookalike = configs[-2], {"gene": pl.col(LOOKALIKE), "name": pl.col("lookalike_name")}
    if has_lookalikes:
        configs.append(lookalike_config(named, lookalike, "a gene whose name means the same, which the table lacks"))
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
        key=["gene", "catalogue_id", "swapped_gene", *[LOOKALIKE, FAMILY] * has_lookalikes, *asked.match_on],
        originals={text: text for text in shown},
    )


def _columns(step: str, texts: Iterable[str]) -> dict[str, pl.Expr]:
    return {text: pl.col(f"{step} {text}") for text in texts}


def _prompt(question: str, labels: Sequence[str], headings: Mapping[str, str]) -> str:
    return Template(read_template(__package__)).safe_substitute(
        question=as_fixed_text(question.strip()),
        labels=as_fixed_text(", ".join(json.dumps(label, ensure_ascii=False) for label in labels)),
        texts="\n".join(f"{as_fixed_text(one_line(heading))}: ${name}" for name, heading in headings.items()),
    )
