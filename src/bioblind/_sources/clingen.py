"""ClinGen's dosage sensitivity curation, and its Evidence Repository of classified variants."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from bioblind._io.tables import read_table
from bioblind._io.tables.cells import require, with_dates, with_integers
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
CURATIONS = replace(
    CLINGEN,
    role="curations",
    title="ClinGen Evidence Repository",
    homepage="https://erepo.clinicalgenome.org/",
    fetch=Download(current=[f"{SERVERS['EREPO']}/summary/classifications/download"], marker="Applied Evidence Codes"),
)

SUFFICIENT_EVIDENCE = 3

_LAYOUT = Layout("ClinGen's gene curation list", {"gene_id": ["Gene ID"], "score": ["Haploinsufficiency Score"]})
_CURATIONS_LAYOUT = Layout(
    "the export of ClinGen's Evidence Repository",
    {
        "record": ["Uuid"],
        "variant": ["Variation", "#Variation"],
        "allele": ["Allele Registry Id"],
        "expressions": ["HGVS Expressions"],
        "gene": ["HGNC Gene Symbol"],
        "inheritance": ["Mode of Inheritance"],
        "assertion": ["Assertion"],
        "codes": ["Applied Evidence Codes (Met)"],
        "summary": ["Summary of interpretation"],
        "panel": ["Expert Panel"],
        "retracted": ["Retracted"],
    },
    {"published": ["Published Date"]},
    if_absent={"published": "no record counts as newer than a model"},
)


def read_haploinsufficiency(path: Path) -> pl.DataFrame:
    """Read `gene_id` and `score`, for the genes that have been evaluated."""
    rows = read_table(path, _LAYOUT).filter(pl.col("score").str.to_lowercase() != "not yet evaluated")
    rows = with_integers(with_integers(rows, "gene_id", path, "Gene ID"), "score", path, "haploinsufficiency score")
    return rows.select("gene_id", "score")


def read_curations(path: Path) -> pl.DataFrame:
    """Read the Evidence Repository's records. `codes` is a list, `retracted` a flag and `published` a date."""
    rows = read_table(path, _CURATIONS_LAYOUT)
    rows = rows.with_columns(pl.col("allele", "gene", "codes", "published").replace(["-", "N/A"], None))
    record, retracted = pl.col("record"), pl.col("retracted").str.to_lowercase()
    require(rows, record.is_not_null() & record.is_first_distinct(), "record", path, "a Uuid that no earlier row has")
    require(rows, pl.col("variant").is_not_null(), "variant", path, "a variant's name")
    require(rows, pl.col("panel").is_not_null(), "panel", path, "an expert panel")
    require(rows, retracted.is_in(["true", "false"]), "retracted", path, "true or false under Retracted")
    rows = with_dates(rows, "published", path)
    return rows.select(*_CURATIONS_LAYOUT.columns).with_columns(
        codes=pl.col("codes").str.extract_all(r"[^,\s](?:[^,]*[^,\s])?").fill_null([]),
        retracted=retracted == "true",
    )
