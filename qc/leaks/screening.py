"""The first gate: items that the leak scan flags leave every config, and too many of them stop the build."""

from collections.abc import Sequence

import polars as pl

from bioblind._core.errors import CheckError, listing
from bioblind._dataset.declaration import Draft
from bioblind._dataset.selection import Selection
from bioblind._dataset.tables import Config
from bioblind.qc.leaks.scan import GENE, IDENTITY, LABEL_TERMS, Scanner

MAX_FLAGGED_SHARE = 0.02

REASONS = {
    f"scan_{IDENTITY}": "The leak scan found the gene named in a blinded config",
    f"scan_{LABEL_TERMS}": "The leak scan found label language",
}


def screen(draft: Draft, gene: str | None, scanner: Scanner) -> Selection:
    """The arranged items that the scan finds nothing in."""
    selection = draft.selection
    candidates = selection.kept.height
    flagged: list[str] = []
    while True:
        # Removing an item can change the others, as when its symbol was swapped into one. So scan again.
        items = draft.arrange(selection.kept)
        findings = _findings(items, draft.tables.configs, gene, scanner)
        for kind in (IDENTITY, LABEL_TERMS):
            details = findings.filter(kind=kind)
            selection = selection.drop(
                f"scan_{kind}",
                pl.col("item_id").is_in(details["item_id"].implode()),
                pl.col("item_id").replace_strict(details["item_id"], details["detail"], default=None),
            )
        if findings.is_empty():
            return selection.with_rows(items)
        flagged += [f"{source_id} ({detail})" for source_id, detail in findings["source_id", "detail"].rows()]
        if len(flagged) > MAX_FLAGGED_SHARE * candidates:
            raise CheckError(
                f"The leak scan flagged {len(flagged):,} of {candidates:,} items, more than the "
                f"{MAX_FLAGGED_SHARE:.0%} that may be dropped. By source id: {listing(flagged)}. "
                "Extend the policy so that these are redacted."
            )


def _findings(
    items: pl.DataFrame, configs: Sequence[Config], gene_column: str | None, scanner: Scanner
) -> pl.DataFrame:
    """The first finding of each flagged item."""
    gene = pl.col(gene_column or "item_id").alias(GENE)
    found = []
    for config in configs:
        if config.purpose != "leaky_control":
            rows = items.select("item_id", gene, **config.fields)
            blinded = config.purpose == "blinded"
            leaks = scanner.scan(rows, list(config.fields), blinded=blinded, full_names=config.hides_full_name)
            place = pl.format("'{}' in {} of {}", pl.col("matches").list.first(), "field", pl.lit(config.name))
            found.append(leaks.select("item_id", "kind", detail=place))
    first = pl.concat(found).unique("item_id", keep="first", maintain_order=True)
    return first.join(items.select("item_id", "source_id"), on="item_id").sort("item_id")
