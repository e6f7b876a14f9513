"""ClinGen's dosage sensitivity curation."""

from pathlib import Path

import polars as pl

from bioblind._io.tables import read_table
from bioblind._io.tables.cells import with_integers
from bioblind._io.tables.layout import Layout
from bioblind._sources import SERVERS, Download, Source

CLINGEN = Source(
    role="clingen",
    title="ClinGen dosage sensitivity",
    homepage="https://clinicalgenome.org/",
    licence="CC0",
    hub_licence="cc0-1.0",
    citation="Rehm HL et al. (2015). ClinGen: the Clinical Genome Resource. New England Journal of Medicine "
    "372:2235-2242. doi:10.1056/NEJMsr1406261",
    fetch=Download(
        current=[f"{SERVERS['CLINGEN']}/ClinGen_gene_curation_list_GRCh38.tsv"], marker="Haploinsufficiency Score"
    ),
)

SUFFICIENT_EVIDENCE = 3

_LAYOUT = Layout("ClinGen's gene curation list", {"gene_id": ["Gene ID"], "score": ["Haploinsufficiency Score"]})


def read_haploinsufficiency(path: Path) -> pl.DataFrame:
    """Read `gene_id` and `score`, for the genes that have been evaluated."""
    rows = read_table(path, _LAYOUT).filter(pl.col("score").str.to_lowercase() != "not yet evaluated")
    rows = with_integers(with_integers(rows, "gene_id", path, "Gene ID"), "score", path, "haploinsufficiency score")
    return rows.select("gene_id", "score")
