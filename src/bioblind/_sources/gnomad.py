"""gnomAD's constraint metrics."""

from pathlib import Path

import polars as pl

from bioblind._io.tables import read_table
from bioblind._io.tables.cells import with_numbers
from bioblind._io.tables.layout import Layout
from bioblind._sources import SERVERS, Download, Source

GNOMAD = Source(
    role="gnomad",
    title="gnomAD constraint metrics",
    homepage="https://gnomad.broadinstitute.org/",
    licence="CC0",
    hub_licence="cc0-1.0",
    citation="Chen S et al. (2024). A genomic mutational constraint map using variation in 76,156 human genomes. "
    "Nature 625:92-100. doi:10.1038/s41586-023-06045-0",
    fetch=Download(
        current=[f"{SERVERS['GNOMAD']}/release/4.1/constraint/gnomad.v4.1.constraint_metrics.tsv"], marker="mane_select"
    ),
)

_LAYOUT = Layout(
    "gnomAD's constraint metrics, version 4",
    {"ensembl_gene_id": ["gene_id"], "mane": ["mane_select"], "loeuf": ["lof.oe_ci.upper"]},
    is_bulk=True,
)


def read_loeuf(path: Path) -> pl.DataFrame:
    """Read `ensembl_gene_id` and `loeuf`, of the MANE Select transcripts. RefSeq's rows repeat Ensembl's."""
    rows = with_numbers(read_table(path, _LAYOUT), "loeuf", path, "LOEUF")
    return rows.filter(
        pl.col("mane").str.to_lowercase() == "true",
        pl.col("ensembl_gene_id").str.starts_with("ENSG"),
        pl.col("loeuf").is_not_null(),
    ).select("ensembl_gene_id", "loeuf")
