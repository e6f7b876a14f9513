"""NCBI Gene: the records that a snapshot keeps, and the bulk files that hold the same facts."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import AfterValidator, BaseModel, ValidationError

from bioblind._core.errors import InputError
from bioblind._core.settings import describe
from bioblind._io.tables import read_batches
from bioblind._io.tables.cells import compacted, tidied, with_integers
from bioblind._io.tables.layout import Layout
from bioblind._io.text import read_lines
from bioblind._sources import SERVERS, Download, Source

GENE_RECORDS = Source(
    role="gene_records",
    title="NCBI Gene records",
    homepage="https://www.ncbi.nlm.nih.gov/gene/",
    licence="Public domain; GO annotations CC BY 4.0",
    hub_licence="cc-by-4.0",
    citation="Brown GR et al. (2015). Gene: a gene-centered information resource at NCBI. Nucleic Acids "
    "Research 43:D36-D42. doi:10.1093/nar/gku1055",
)


def bulk_source(role: str, file: str, *, marker: str, redistributable: bool = True) -> Source:
    return replace(
        GENE_RECORDS,
        role=role,
        title=f"NCBI {file}",
        licence="Public domain" if redistributable else "Public domain, except for others' text",
        redistributable=redistributable,
        fetch=Download(current=[f"{SERVERS['NCBI']}/gene/DATA/{file}.gz"], marker=marker, is_large=True),
    )


GENE_INFO = replace(GENE_RECORDS, role="gene_info", title="NCBI gene_info")
GENE_LISTS = [
    replace(
        GENE_INFO,
        fetch=Download(current=[f"{SERVERS['NCBI']}/gene/DATA/GENE_INFO/{file}.gene_info.gz"], marker="GeneID"),
    )
    for file in (
        "Invertebrates/Caenorhabditis_elegans",
        "Invertebrates/Drosophila_melanogaster",
        "Mammalia/Mus_musculus",
        "Fungi/Saccharomyces_cerevisiae",
    )
]
"""The gene_info of each of the four main model organisms."""
GENE2GO = replace(GENE_RECORDS, role="gene2go", title="NCBI gene2go")
GENE2PUBMED = bulk_source("gene2pubmed", "gene2pubmed", marker="PubMed_ID")
EARLIER_GENE2PUBMED = replace(GENE2PUBMED, role="earlier_gene2pubmed", title="NCBI gene2pubmed, earlier", fetch=None)

NEGATED = pl.col("qualifier").str.contains(r"(?i)(?:^|\|)\s*NOT(?:[\s|_]|$)").fill_null(False)

_TERM = pl.Struct({"id": pl.String, "name": pl.String})
_RECORD_SCHEMA = pl.Schema(
    {
        "gene_id": pl.Int64(),
        "current_id": pl.Int64(),
        "tax_id": pl.Int64(),
        "symbol": pl.String(),
        "locus_tag": pl.String(),
        "synonyms": pl.List(pl.String),
        "full_name": pl.String(),
        "protein_names": pl.List(pl.String),
        "other_names": pl.List(pl.String),
        "go_function": pl.List(_TERM),
    }
)

_GENE_INFO = Layout(
    "NCBI's gene_info",
    {
        "tax_id": ["tax_id"],
        "gene_id": ["GeneID"],
        "symbol": ["Symbol"],
        "locus_tag": ["LocusTag"],
        "synonyms": ["Synonyms"],
        "full_name": ["description"],
        "protein_names": ["Other_designations"],
    },
    {"kind": ["type_of_gene"]},
    is_bulk=True,
)
_GENE2GO = Layout(
    "NCBI's gene2go",
    {
        "gene_id": ["GeneID"],
        "term": ["GO_ID"],
        "evidence": ["Evidence"],
        "qualifier": ["Qualifier"],
        "name": ["GO_term"],
        "aspect": ["Category"],
    },
    is_bulk=True,
)


Text = Annotated[str, AfterValidator(lambda text: " ".join(unicodedata.normalize("NFC", text).split()))]


class FunctionTerm(BaseModel):
    id: Text | None = None
    name: Text


class GeneRecord(BaseModel):
    """One line of the role `gene_records`."""

    gene_id: int
    current_id: int | None = None
    """The successor of a discontinued id. The other fields are then the successor's."""
    tax_id: int | None = None
    symbol: Text | None = None
    locus_tag: Text | None = None
    synonyms: list[Text] | None = None
    full_name: Text | None = None
    protein_names: list[Text] | None = None
    other_names: list[Text] | None = None
    """Names to mask that are no part of a description, such as CG3979-PA."""
    go_function: list[FunctionTerm] | None = None


def read_gene_records(paths: Sequence[Path]) -> pl.DataFrame:
    records = []
    for path in paths:
        for number, line in enumerate(read_lines(path), start=1):
            try:
                if line.strip():
                    records.append(GeneRecord.model_validate_json(line).model_dump())
            except ValidationError as error:
                raise InputError(
                    f"{path}, line {number}: expected a gene record as JSON on one line: {describe(error)}."
                ) from error
    return _one_record_each(pl.DataFrame(records, schema=_RECORD_SCHEMA), paths)


def read_bulk_records(gene_info: Sequence[Path], gene2go: Sequence[Path], gene_ids: pl.Series) -> pl.DataFrame:
    """Make the same frame as `read_gene_records`, for the given genes."""
    functions = (
        read_gene2go(gene2go, gene_ids)
        .filter(pl.col("aspect").str.to_lowercase() == "function", ~pl.col("negated"))
        .select("gene_id", "term", "name")
        .unique()
        .sort("name", "term")
        .group_by("gene_id")
        .agg(go_function=pl.struct(id="term", name="name"))
    )
    records = (
        rows_of_genes(gene_info, _GENE_INFO, gene_ids)
        .with_columns(pl.col("synonyms", "protein_names").str.split("|"))
        .join(functions, on="gene_id", how="left")
        .with_columns(current_id=pl.lit(None, pl.Int64), other_names=pl.lit(None, pl.List(pl.String)))
        .select(_RECORD_SCHEMA.names())
    )
    return _one_record_each(records, gene_info)


def each_full_name(joined: pl.Expr) -> pl.Expr:
    """List the names that NCBI joins with a semicolon. One that a space follows is part of a name."""
    return joined.str.extract_all(r"(?:[^;]|; )+")


def read_gene_names(paths: Sequence[Path], spellings: pl.Series) -> pl.DataFrame:
    """Read gene_info's rows for the genes that have one of these, in upper case, as their id, symbol or a synonym."""
    known_as = pl.concat_list("gene_id", "symbol", "locus_tag", pl.col("synonyms").fill_null("").str.split("|"))
    is_wanted = known_as.list.eval(pl.element().str.to_uppercase().is_in(spellings.implode())).list.any()
    batches = []
    for path in paths:
        for batch in read_batches(path, _GENE_INFO):
            rows = with_integers(tidied(batch).filter(is_wanted), "gene_id", path, "GeneID")
            batches.append(compacted(rows.with_columns(pl.col(pl.String).replace("-", None))))
    return pl.concat(batches).with_columns(pl.col("synonyms", "protein_names").str.split("|").fill_null([]))


def read_gene_list(paths: Sequence[Path], taxa: Collection[int]) -> pl.DataFrame:
    """Read every gene of these taxa, as `gene`, `taxon`, `kind`, `symbol`, `name` and `is_unnamed`."""
    is_unnamed = pl.col("locus_tag").str.ends_with(pl.col("symbol")).fill_null(False)  # CG3979, YBR001C
    batches = []
    for path in paths:
        for batch in read_batches(path, _GENE_INFO):
            rows = tidied(with_integers(batch, "tax_id", path, "taxon").filter(pl.col("tax_id").is_in(list(taxa))))
            rows = with_integers(rows, "gene_id", path, "GeneID").select(
                "kind",
                "symbol",
                gene=pl.col("gene_id").cast(pl.String),
                taxon="tax_id",
                name=pl.col("full_name").replace("-", ""),
                is_unnamed=is_unnamed,
            )
            batches.append(compacted(rows))
    return pl.concat(batches).drop_nulls(["gene", "symbol"]).fill_null("").sort(pl.all()).unique("gene", keep="first")


def read_gene2go(paths: Sequence[Path], gene_ids: pl.Series) -> pl.DataFrame:
    """Read `gene_id`, `term`, `evidence`, `name`, `aspect` and `negated`, for the given genes."""
    rows = rows_of_genes(paths, _GENE2GO, gene_ids)
    return rows.with_columns(negated=NEGATED)


def read_gene2pubmed(path: Path, tax_id: int) -> pl.DataFrame:
    """Read the distinct pairs of `gene_id` and `article` in one species."""
    layout = Layout(
        "NCBI's gene2pubmed", {"tax_id": ["tax_id"], "gene_id": ["GeneID"], "article": ["PubMed_ID"]}, is_bulk=True
    )
    batches = []
    for batch in read_batches(path, layout):
        rows = with_integers(batch, "tax_id", path, "taxon").filter(tax_id=tax_id)
        rows = with_integers(with_integers(rows, "gene_id", path, "GeneID"), "article", path, "PubMed id")
        batches.append(rows.select("gene_id", "article"))
    return pl.concat(batches).group_by("gene_id").agg(pl.col("article").unique()).explode("article")


def rows_of_genes(paths: Sequence[Path], layout: Layout, gene_ids: pl.Series) -> pl.DataFrame:
    """Read these genes' rows. Bulk files cover every species, so they are filtered batch by batch."""
    wanted = pl.col("gene_id").is_in(gene_ids.drop_nulls().implode())
    batches = []
    for path in paths:
        for batch in read_batches(path, layout):
            rows = tidied(with_integers(batch, "gene_id", path, "GeneID").filter(wanted))
            rows = compacted(rows.with_columns(pl.col(pl.String).replace("-", None)))
            batches.append(with_integers(rows, "tax_id", path, "taxon") if "tax_id" in rows else rows)
    return pl.concat(batches)


def _one_record_each(records: pl.DataFrame, paths: Sequence[Path]) -> pl.DataFrame:
    records = records.with_columns(pl.selectors.list().fill_null([])).unique()
    repeated = records.filter(pl.col("gene_id").is_duplicated())["gene_id"].sort()
    if repeated.len():
        raise InputError(f"{', '.join(map(str, paths))}: gene {repeated[0]} has several records that differ. Keep one.")
    return records
