"""The Human Protein Atlas: where proteins are in the cell, and RNA in tissues, GTEx's included."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from bioblind._io.tables import read_table
from bioblind._io.tables.cells import require, with_numbers
from bioblind._io.tables.layout import Layout
from bioblind._sources import SERVERS, Download, Source


def _download(name: str, marker: str) -> Download:
    return Download(current=[f"{SERVERS['HPA']}/{folder}{name}.tsv.zip" for folder in ("tsv/", "")], marker=marker)


LOCATIONS = Source(
    role="hpa_locations",
    title="Human Protein Atlas, subcellular locations",
    homepage="https://www.proteinatlas.org/",
    licence="CC BY-SA, unless the files are of version 25.1 or later",
    hub_licence="cc-by-sa-4.0",
    citation="Thul PJ et al. (2017). A subcellular map of the human proteome. Science 356:eaal3321. "
    "doi:10.1126/science.aal3321",
    fetch=_download("subcellular_location", "Main location"),
)
TISSUES = replace(
    LOCATIONS,
    role="hpa_tissues",
    title="Human Protein Atlas, consensus tissue RNA",
    citation="Uhlén M et al. (2015). Tissue-based map of the human proteome. Science 347:1260419. "
    "doi:10.1126/science.1260419",
    fetch=_download("rna_tissue_consensus", "nTPM"),
)
GTEX_TISSUES = replace(
    LOCATIONS,
    role="gtex_tissues",
    title="GTEx tissue RNA, from the Human Protein Atlas",
    citation="GTEx Consortium (2020). The GTEx Consortium atlas of genetic regulatory effects across human tissues. "
    "Science 369:1318-1330. doi:10.1126/science.aaz1776",
    fetch=_download("rna_tissue_gtex", "nTPM"),
)


def licensed_as_of(released: str) -> Source:
    """Declare the Atlas under the licence of that version.

    Its files state none, and an unknown one counts as share-alike.
    """
    stated = re.fullmatch(r"(?:v|version )?(\d\d?)(?:\.(\d))?", released.strip().lower())
    if stated is None:
        return LOCATIONS
    version = int(stated[1]), int(stated[2] or 0)
    if version >= (25, 1):
        return replace(LOCATIONS, licence="CC BY 4.0", hub_licence="cc-by-4.0")
    if version >= (24, 0):
        return replace(LOCATIONS, licence="CC BY-SA 4.0", hub_licence="cc-by-sa-4.0")
    return replace(LOCATIONS, licence="CC BY-SA 3.0", hub_licence="cc-by-sa-3.0")


def read_locations(path: Path) -> pl.DataFrame:
    """Read `ensembl_gene_id` and `locations`, in lower case, for the genes that have a main location."""
    layout = Layout("HPA's subcellular locations", {"ensembl_gene_id": ["Gene"], "locations": ["Main location"]})
    names = pl.col("locations").str.to_lowercase().str.split(";").list.eval(pl.element().str.strip_chars())
    return read_table(path, layout).drop_nulls("locations").select("ensembl_gene_id", names)


def read_expression(path: Path) -> pl.DataFrame:
    """Read `ensembl_gene_id`, `tissue` and `level`, in nTPM."""
    layout = Layout(
        "HPA's RNA by tissue", {"ensembl_gene_id": ["Gene"], "tissue": ["Tissue"], "level": ["nTPM"]}, is_bulk=True
    )
    rows = with_numbers(read_table(path, layout), "level", path, "nTPM").drop_nulls("level")
    require(rows, pl.col("level") >= 0, "level", path, "an nTPM of at least 0")
    return rows.select("ensembl_gene_id", pl.col("tissue").str.to_lowercase(), "level")
