"""HGNC's approved symbols and names of human genes: the complete set, custom downloads, BioMart and JSON."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import polars as pl

from bioblind._core.errors import InputError
from bioblind._io.foreign import read_records
from bioblind._io.json_tables import is_json, json_document
from bioblind._io.tables import read_table
from bioblind._io.tables.cells import require, require_no_dates, with_integers
from bioblind._io.tables.layout import Layout
from bioblind._sources import SERVERS, Download, Source

# The quarterly files come first, so that a snapshot records an address that lasts.
_ARCHIVE = [
    f"{SERVERS['HGNC']}/archive/archive/{folder}/tsv/hgnc_complete_set_{{date}}.{ending}"
    for folder in ("quarterly", "monthly")
    for ending in ("txt", "tsv")
]

HGNC = Source(
    role="hgnc",
    title="HGNC complete set",
    homepage="https://www.genenames.org/",
    licence="CC0",
    hub_licence="cc0-1.0",
    citation="Seal RL et al. (2023). Genenames.org: the HGNC resources in 2023. Nucleic Acids Research "
    "51:D1003-D1009. doi:10.1093/nar/gkac888",
    fetch=Download(current=[f"{SERVERS['HGNC']}/tsv/tsv/hgnc_complete_set.txt"], archive=_ARCHIVE, marker="hgnc_id"),
)

HUMAN = 9606
OTHER_NAMES = ("alias_name", "prev_name")

_SUPPLIED_ENTREZ = ["NCBI Gene ID(supplied by NCBI)", "Entrez Gene ID(supplied by NCBI)"]
_SUPPLIED_ENSEMBL = ["Ensembl ID(supplied by Ensembl)"]
_LAYOUT = Layout(
    "HGNC's table of genes",
    {
        "symbol": ["symbol", "Approved symbol"],
        "name": ["name", "Approved name"],
        "alias_symbol": ["alias_symbol", "Alias symbols", "Synonyms"],
        "prev_symbol": ["prev_symbol", "Previous symbols", "Previous symbol"],
    },
    {
        "alias_name": ["alias_name", "Alias names", "Name synonyms"],
        "prev_name": ["prev_name", "Previous name", "Previous names"],
        "gene_group_id": ["gene_group_id", "gene_family_id", "Group ID", "Family ID", "HGNC family ID"],
        "uniprot_ids": ["uniprot_ids", "UniProt ID(supplied by UniProt)", "UniProt ID", "UniProt accession"],
        "locus_group": ["locus_group", "locus_type"],
        "entrez_id": ["entrez_id", "NCBI Gene ID", "Entrez Gene ID", *_SUPPLIED_ENTREZ],
        "ensembl_gene_id": ["ensembl_gene_id", *_SUPPLIED_ENSEMBL],
        "supplied_entrez_id": _SUPPLIED_ENTREZ,
        "supplied_ensembl_id": _SUPPLIED_ENSEMBL,
        "status": ["status"],
    },
    advice="Use hgnc_complete_set.txt, or tick those columns in HGNC's custom download or BioMart.",
)
_IF_ABSENT = {
    **dict.fromkeys(OTHER_NAMES, "those names of a gene are neither masked nor looked for"),
    "gene_group_id": "no gene has a family, and relatives count as independent in groups and folds",
    "uniprot_ids": "nothing in a GAF file or in UniProt's table can be matched to a gene",
    "locus_group": "no gene is known to code for a protein",
    "entrez_id": "no gene is found by its Entrez id, or gets NCBI's summary, annotations or articles",
    "ensembl_gene_id": "no gene is found by its Ensembl id, or enters a dataset that needs one",
}

# The complete set joins values with |. A custom download joins them with commas, and then quotes each name.
_SEPARATORS = {
    **dict.fromkeys(("alias_symbol", "prev_symbol", "gene_group_id", "uniprot_ids"), r", "),
    **dict.fromkeys(OTHER_NAMES, r'"?, "'),
}
_SINGLE = ("symbol", "name", "locus_group", "entrez_id", "ensembl_gene_id")


def read_hgnc(path: Path, used: Collection[str] = tuple(_IF_ABSENT)) -> pl.DataFrame:
    """Read one row for each approved gene, under the complete set's column names.

    Those with several values are lists.

    Each of the optional columns in `used` gives a warning if it is absent.
    """
    layout = replace(_LAYOUT, if_absent={name: _IF_ABSENT[name] for name in used})
    rows = _from_json(path, layout) if is_json(path) else read_table(path, layout)
    is_withdrawn = pl.any_horizontal(
        pl.col("status", "symbol", "name").str.contains("(?i)(?:^entry |^symbol |~)withdrawn")
    )
    rows = rows.filter(~is_withdrawn.fill_null(False)).with_columns(
        pl.col("locus_group").replace("gene with protein product", "protein-coding gene"),
        pl.col("gene_group_id").str.replace_all(r"[.,]0\b", ""),  # saved as a fraction
        entrez_id=pl.coalesce("entrez_id", "supplied_entrez_id"),
        ensembl_gene_id=pl.coalesce("ensembl_gene_id", "supplied_ensembl_id"),
    )
    if rows.is_empty():
        raise InputError(f"{path}: expected {layout.what}, found no approved gene. Download it again.")
    rows = with_integers(rows, "entrez_id", path, "Entrez id")
    require(rows, pl.col("symbol").is_not_null(), "symbol", path, "a gene symbol")
    for column in ("symbol", "prev_symbol", "alias_symbol"):  # one that has become a date could not be masked
        require_no_dates(rows, column, path)
    return _one_row_each(rows.select(*_SINGLE, *map(_entries, _SEPARATORS)))


def names_of(genes: pl.DataFrame) -> pl.DataFrame:
    """List every current, former and alternative symbol and name, for HGNC rows with a `gene` column."""
    kinds = {True: ("symbol", "alias_symbol", "prev_symbol"), False: ("name", "alias_name", "prev_name")}
    return pl.concat(
        genes.select("gene", name=pl.concat_list(columns), is_symbol=is_symbol).explode("name").drop_nulls()
        for is_symbol, columns in kinds.items()
    )


def _from_json(path: Path, layout: Layout) -> pl.DataFrame:
    match json_document(path):
        case {"response": {"docs": list(genes)}} | list(genes):
            return read_records(genes, layout, path)
    raise InputError(f"{path}: expected HGNC's JSON, with the genes under response.docs. Use hgnc_complete_set.json.")


def _entries(column: str) -> pl.Expr:
    joined = pl.col(column).str.replace_all(_SEPARATORS[column], "|")
    return joined.str.split("|").list.eval(pl.element().str.strip_chars(' "')).fill_null([])


def _one_row_each(genes: pl.DataFrame) -> pl.DataFrame:
    """Merge each gene's rows. BioMart gives one for each combination of its values."""
    if not genes["symbol"].is_duplicated().any():
        return genes
    values = pl.col(list(_SEPARATORS)).explode().drop_nulls().unique(maintain_order=True)
    return genes.group_by(_SINGLE, maintain_order=True).agg(values)


def as_gene_list(genes: pl.DataFrame) -> pl.DataFrame:
    """Give HGNC's rows the columns of `read_gene_list`. A gene goes by its Entrez id, or else its symbol."""
    return genes.select(
        "symbol",
        pl.col("name").fill_null(""),
        gene=pl.coalesce(pl.col("entrez_id").cast(pl.String), "symbol"),
        taxon=pl.lit(HUMAN, pl.Int64),
        kind=pl.col("locus_group").fill_null(""),
        is_unnamed=pl.col("symbol").str.contains(r"^C\w{1,2}orf\d+$"),
    ).unique("gene", keep="none", maintain_order=True)
