"""HGNC's complete set: the approved symbols and names of human genes."""

from pathlib import Path

import polars as pl

from bioblind._io.tables import read_table
from bioblind._io.tables.cells import LINE, require, require_no_dates, with_integers
from bioblind._io.tables.layout import Layout
from bioblind._sources import SERVERS, Download, Source

_ARCHIVE = SERVERS["HGNC"] + "/archive/archive/monthly/tsv/hgnc_complete_set_{date}"

HGNC = Source(
    role="hgnc",
    title="HGNC complete set",
    homepage="https://www.genenames.org/",
    licence="CC0",
    hub_licence="cc0-1.0",
    citation="Seal RL et al. (2023). Genenames.org: the HGNC resources in 2023. Nucleic Acids Research "
    "51:D1003-D1009. doi:10.1093/nar/gkac888",
    fetch=Download(
        current=[f"{SERVERS['HGNC']}/tsv/tsv/hgnc_complete_set.txt"],
        archive=[f"{_ARCHIVE}.txt", f"{_ARCHIVE}.tsv"],
        marker="hgnc_id",
    ),
)

_LISTS = ("alias_symbol", "alias_name", "prev_symbol", "prev_name", "gene_group_id", "uniprot_ids")
_LAYOUT = Layout(
    "HGNC's complete set",
    {name: [name] for name in ("symbol", "name", "alias_symbol", "prev_symbol")},
    {name: [name] for name in (*_LISTS, "locus_group", "entrez_id", "ensembl_gene_id")},
)


def read_hgnc(path: Path) -> pl.DataFrame:
    """One row for each gene, under HGNC's own column names. The columns that HGNC joins with `|` are lists."""
    rows = with_integers(read_table(path, _LAYOUT), "entrez_id", path, "Entrez id")
    require(rows, pl.col("symbol").is_not_null(), "symbol", path, "a gene symbol")
    require_no_dates(rows, "symbol", path)
    entries = pl.col(_LISTS).str.split("|").list.eval(pl.element().str.strip_chars(' "')).fill_null([])
    families = pl.col("gene_group_id").str.replace(r"[.,]0$", "")  # a spreadsheet's number, if there is only one
    return rows.with_columns(families).with_columns(entries).drop(LINE)


def names_of(genes: pl.DataFrame) -> pl.DataFrame:
    """Every current, former and alternative symbol and name, for HGNC rows with a `gene` column."""
    kinds = {True: ("symbol", "alias_symbol", "prev_symbol"), False: ("name", "alias_name", "prev_name")}
    return pl.concat(
        genes.select("gene", name=pl.concat_list(columns), is_symbol=is_symbol).explode("name").drop_nulls()
        for is_symbol, columns in kinds.items()
    )
