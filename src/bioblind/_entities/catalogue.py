"""Looking up the things that a table names: their other names, and genes' summaries and functions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.frames import lists_of
from bioblind._io.lists import forms_of
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources.gene_ontology import ONTOLOGY
from bioblind._sources.gene_summaries import SUMMARIES, read_summaries
from bioblind._sources.go_annotations import ANNOTATIONS, read_annotations
from bioblind._sources.hgnc import HGNC, HUMAN, as_gene_list, read_hgnc
from bioblind._sources.ncbi_gene import GENE_INFO, each_full_name, read_gene_list, read_gene_names
from bioblind._sources.synonyms import SYNONYMS, read_synonyms
from bioblind.redaction.crowds import FunctionTerms

_SCHEMA = pl.Schema(
    {
        "gene_id": pl.Int64(),
        "taxon": pl.Int64(),
        "symbol": pl.String(),
        "name": pl.String(),
        "ids": pl.List(pl.String),
        "previous": pl.List(pl.String),
        "aliases": pl.List(pl.String),
        "full_names": pl.List(pl.String),
        "uniprot_ids": pl.List(pl.String),
    }
)
_NONE = pl.lit([], pl.List(pl.String))

SUMMARY, FUNCTIONS = "summary", "functions"
LOOKED_UP = {SUMMARY: [SUMMARIES.role], FUNCTIONS: [ANNOTATIONS.role, ONTOLOGY.role]}
"""The texts that a table need not hold, with the roles that give each."""


def has_catalogue(snapshot: Snapshot) -> bool:
    return HGNC.role in snapshot or GENE_INFO.role in snapshot


def is_short_name(name: pl.Expr, entity: str) -> pl.Expr:
    """Tell a symbol, which may also be an ordinary word, from a full name, which is masked in any case."""
    is_one_word = ~name.str.contains(" ")
    return is_one_word if entity == "gene" else is_one_word & ~name.str.contains(r"\p{Ll}{5}|^\p{Lu}\p{Ll}{4}")


def look_up_names(given: pl.Series, snapshot: Snapshot, entity: str, synonym_columns: Sequence[str]) -> pl.DataFrame:
    """Do as `look_up_genes` does for any kind of thing, and add the names in the source `synonyms`.

    Without a catalogue, spellings with one entry there are one thing. So are those that differ in case, unless genes.
    """
    known = look_up_genes(given, snapshot)
    if entity != "gene" and not has_catalogue(snapshot):
        known = known.with_columns(catalogue_id=_folded("given"), symbols=_NONE)
    if SYNONYMS in snapshot:
        known = _with_synonyms(known, read_synonyms(snapshot.path(SYNONYMS), entity, synonym_columns), entity)
        if not known["has_synonyms"].any():
            raise InputError(
                f"{snapshot.path(SYNONYMS)} has none of the table's names, such as {listing(known['given'], 3)}, so "
                "no synonym would be masked. Check that it is the right file, and its columns."
            )
    if has_catalogue(snapshot):
        return known
    if SYNONYMS in snapshot:
        known = known.with_columns(catalogue_id=pl.coalesce("entry", "catalogue_id"))
    return known.with_columns(symbol=pl.col("given").min().over("catalogue_id"))


def _with_synonyms(known: pl.DataFrame, synonyms: pl.DataFrame, entity: str) -> pl.DataFrame:
    """Add the synonyms of each entry that a spelling may mean, and the `entry` if there is just one.

    An entry of that very name goes before those that only list it. A spelling that none has gets the synonyms of its
    core, as a salt does those of its drug.
    """
    spelt = pl.col if entity == "gene" else _folded
    fitting = known.select("given").unique().join(synonyms, left_on=spelt("given"), right_on=spelt("synonym"))
    is_own = spelt("given") == spelt("name")
    meant = fitting.filter(is_own | ~is_own.any().over("given")).select("given", "name").unique()
    unlisted = known.select("given").unique().join(meant, on="given", how="anti")
    cores = unlisted.with_columns(lists_of("core", list(map(forms_of, unlisted["given"])))).explode("core")
    akin = cores.join(synonyms, left_on=spelt("core"), right_on=spelt("synonym")).select("given", "name").unique()
    is_symbol = is_short_name(pl.col("synonym"), entity)
    found = (
        pl.concat([meant.with_columns(is_exact=True), akin.with_columns(is_exact=False)])
        .join(synonyms, on="name")
        .group_by("given")
        .agg(
            entry=pl.when(pl.col("name").n_unique() == 1, pl.col("is_exact").all()).then(spelt("name").first()),
            short=pl.col("synonym").filter(is_symbol),
            long=pl.col("synonym").filter(~is_symbol),
        )
    )
    return known.join(found, on="given", how="left").with_columns(
        has_synonyms=pl.col("short").is_not_null(),
        symbols=pl.concat_list("symbols", pl.col("short").fill_null([])),
        full_names=pl.concat_list("full_names", pl.col("long").fill_null([])),
    )


def _folded(column: str) -> pl.Expr:
    return pl.col(column).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")


def look_up_genes(given: pl.Series, snapshot: Snapshot) -> pl.DataFrame:
    """Make a row for each distinct `given` spelling and each gene that it may mean.

    It has `catalogue_id`, `gene_id`, `symbol`, `name`, and the lists `symbols`, `full_names` and `uniprot_ids`.
    Without a catalogue each spelling is a gene of its own, since case can matter: the fly has both `b` and `B`.
    """
    spellings = given.drop_nulls().unique().sort().to_frame("given")
    if not has_catalogue(snapshot):
        return spellings.with_columns(
            catalogue_id="given",
            gene_id=pl.lit(None, pl.Int64),
            symbol="given",
            name=pl.lit(""),
            symbols=pl.concat_list("given"),
            full_names=_NONE,
            uniprot_ids=_NONE,
        )
    records = pl.concat(_records(spellings["given"], snapshot))
    records = records.with_columns(catalogue_id=pl.coalesce(pl.col("gene_id").cast(pl.String), "symbol"))
    genes = records.group_by("catalogue_id", maintain_order=True).agg(
        pl.col("gene_id", "taxon", "symbol", "name").first(),
        _merged(pl.concat_list("symbol", "previous", "aliases")).alias("symbols"),
        _merged(pl.col("full_names")),
        _merged(pl.col("uniprot_ids")),
    )
    return _resolved(spellings, records).join(genes, on="catalogue_id").with_columns(pl.col("name").fill_null(""))


def _merged(lists: pl.Expr) -> pl.Expr:
    return lists.explode().drop_nulls().unique().sort()


def _records(spellings: pl.Series, snapshot: Snapshot) -> Iterator[pl.DataFrame]:
    entrez = pl.col("gene_id").cast(pl.String)
    if HGNC.role in snapshot:
        hgnc = read_hgnc(snapshot.path(HGNC.role)).rename({"entrez_id": "gene_id"})
        yield (
            hgnc.with_columns(
                ids=pl.concat_list(entrez, "ensembl_gene_id"),
                taxon=HUMAN,
                previous="prev_symbol",
                aliases="alias_symbol",
                full_names=pl.concat_list("name", "alias_name", "prev_name"),
            )
            .select(_SCHEMA.names())
            .cast(_SCHEMA)
        )
    if GENE_INFO.role in snapshot:
        ncbi = read_gene_names(snapshot.paths(GENE_INFO.role), spellings.str.to_uppercase()).sort("gene_id")
        yield (
            ncbi.with_columns(
                taxon="tax_id",
                name="full_name",
                ids=pl.concat_list(entrez),
                previous=_NONE,
                aliases=pl.concat_list("synonyms", "locus_tag"),
                full_names=pl.concat_list(each_full_name(pl.col("full_name")).fill_null([]), "protein_names"),
                uniprot_ids=_NONE,
            )
            .select(_SCHEMA.names())
            .cast(_SCHEMA)
        )


def _resolved(spellings: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Find the genes that each spelling may mean.

    It is read as a symbol, an id, a previous symbol and an alias: first exactly, and then in any case. The first
    reading that fits any gene decides.
    """
    cases: list[Callable[[str], pl.Expr]] = [pl.col, _in_upper_case]
    readings = product(cases, ["symbol", "ids", "previous", "aliases"])
    candidates = []
    for order, (spelt, column) in enumerate(readings):
        listed = records.select("catalogue_id", known=pl.concat_list(column)).explode("known")
        fitting = spellings.join(listed, left_on=spelt("given"), right_on=spelt("known"))
        candidates.append(fitting.select("given", "catalogue_id", order=order))
    first = pl.concat(candidates).filter(pl.col("order") == pl.col("order").min().over("given"))
    return first.select("given", "catalogue_id").unique()


def _in_upper_case(column: str) -> pl.Expr:
    return pl.col(column).str.to_uppercase()


def gene_list(genes: pl.DataFrame, snapshot: Snapshot) -> pl.DataFrame | None:
    """List every gene of the organisms of `genes`, from one source. Those among `genes` are marked as listed."""
    if HGNC.role in snapshot:
        everyone = as_gene_list(read_hgnc(snapshot.path(HGNC.role), used=()))
    elif GENE_INFO.role in snapshot:
        everyone = read_gene_list(snapshot.paths(GENE_INFO.role), genes["taxon"].drop_nulls().unique())
    else:
        return None
    return everyone.with_columns(is_listed=pl.col("gene").is_in(genes["catalogue_id"].implode()))


def texts_to_look_up(snapshot: Snapshot) -> list[str]:
    """List the texts that a table need not hold, because the snapshot has their sources.

    Args:
        snapshot: The build's sources.
    """
    return [text for text, roles in LOOKED_UP.items() if all(role in snapshot for role in roles)]


def summaries_of(genes: pl.DataFrame, snapshot: Snapshot) -> pl.Expr:
    """Look up the curated summaries. A generated one repeats GO, and OMIM's may not be passed on."""
    summaries = read_summaries(snapshot.path(SUMMARIES.role), genes["gene_id"])
    return pl.col("gene_id").replace_strict(
        summaries["gene_id"], summaries["summary"], default="", return_dtype=pl.String
    )


def function_terms_of(genes: pl.DataFrame, snapshot: Snapshot, functions: FunctionTerms) -> dict[int, dict[str, str]]:
    """Look up the names of each `gene_id`'s molecular functions."""
    annotations = read_annotations(snapshot.path(ANNOTATIONS.role), genes.select("gene_id", "uniprot_ids").unique())
    stated = annotations.filter(~pl.col("negated")).group_by("gene_id").agg(pl.col("term").unique())
    return {gene_id: functions.names_of(terms) for gene_id, terms in stated.iter_rows()}
