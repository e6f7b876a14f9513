"""Taking the options and the gene's identity out of its name and summary."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import polars as pl

from bioblind._core.backlog import Backlog, Pending
from bioblind._core.sharing import shared_map, started_map
from bioblind._dataset.rules import Rules
from bioblind._sources.gene_ontology import Ontology
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.options import OptionRedactor

_MASKED_COLUMNS = ("redacted_name", "redacted_summary", "blinded_name", "blinded_summary", "nameless_summary")


class Blinded(NamedTuple):
    name: str
    summary: str
    nameless_summary: str


def blinded_as_written(genes: pl.DataFrame, blinder: Blinder, backlog: Backlog) -> Pending[dict[str, Blinded]]:
    """A text that holds no option is blinded as it stands, so the partner can start before the options are chosen."""
    blinded = started_map(partial(_blinded, blinder), genes.select("source_id", "name", "summary").rows(), backlog)
    return lambda: dict(zip(genes["source_id"], blinded(), strict=True))


def with_masked_texts(
    items: pl.DataFrame, as_written: Mapping[str, Blinded], ontology: Ontology, blinder: Blinder, rules: Rules
) -> pl.DataFrame:
    offered = items["option_terms"].explode().drop_nulls().unique()
    redactor = OptionRedactor({term: (ontology.terms[term].name, ontology.terms[term].synonyms) for term in offered})
    texts = items.select("source_id", "name", "summary", "option_terms").rows()
    rows = [(gene, name, summary, options, as_written[gene]) for gene, name, summary, options in texts]
    masked = shared_map(partial(_masked_texts, redactor, blinder, rules), rows)
    return items.hstack(pl.DataFrame(masked, dict.fromkeys(_MASKED_COLUMNS, pl.String), orient="row"))


def _blinded(blinder: Blinder, gene: str, name: str, summary: str) -> Blinded:
    nameless = blinder.blind(gene, summary, full_names=True)
    return Blinded(blinder.blind_name(gene, name), blinder.blind(gene, summary), nameless)


def _masked_texts(
    redactor: OptionRedactor,
    blinder: Blinder,
    rules: Rules,
    gene: str,
    name: str,
    summary: str,
    options: list[str],
    as_written: Blinded,
) -> tuple[str, ...]:
    """One gene's `_MASKED_COLUMNS`."""
    redacted = redactor.redact(name, options), redactor.redact(summary, options)
    blinded = as_written if redacted == (name, summary) else _blinded(blinder, gene, *redacted)
    shown = [blinded.name, blinded.summary]
    if rules.hides_members:
        # Without its member, a name may spell an option: "interleukin 6 receptor" becomes "interleukin receptor".
        shown = [redactor.redact(text, options) for text in shown]
    return *redacted, *shown, blinded.nameless_summary
