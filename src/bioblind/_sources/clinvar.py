"""ClinVar's variant_summary and its website's export, and what their old and new wordings mean."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Generic, Literal, TypeVar, get_args

import polars as pl
from pydantic import Field

from bioblind._core.settings import Strict
from bioblind._io.tables import read_batches
from bioblind._io.tables.cells import LINE, compacted, require, tidied, with_integers
from bioblind._io.tables.layout import Layout, header_key
from bioblind._sources import SERVERS, Download, Source

Class = Literal["pathogenic", "benign", "uncertain", "conflicting", "other"]

_CLASS = pl.Enum(get_args(Class))
_NONE_GIVEN = (
    "-",
    "no assertion provided",
    "no classification provided",
    "no interpretation for the single variant",
    "no classification for the single variant",
    "no classifications from unflagged records",
)
_STARS = {
    "practice guideline": 4,
    "reviewed by expert panel": 3,
    "criteria provided, multiple submitters, no conflicts": 2,
    "criteria provided, single submitter": 1,
    "criteria provided, conflicting classifications": 1,
    "criteria provided, conflicting interpretations": 1,
    "no assertion criteria provided": 0,
    **dict.fromkeys(_NONE_GIVEN, 0),
}
_TERMS: dict[Class, tuple[str, ...]] = {
    "pathogenic": ("pathogenic", "likely pathogenic"),
    "benign": ("benign", "likely benign"),
    "uncertain": ("uncertain significance", "vus-high", "vus-mid", "vus-low"),
    "conflicting": (
        "conflicting classifications of pathogenicity",
        "conflicting interpretations of pathogenicity",
        "conflicting data from submitters",
    ),
    "other": (
        *("established risk allele", "likely risk allele", "uncertain risk allele", "risk factor", "low penetrance"),
        *("drug response", "association", "association not found", "protective", "affects", "confers sensitivity"),
        *("other", "not provided", *_NONE_GIVEN),
    ),
}
_CLASSES = {term: meaning for meaning, terms in _TERMS.items() for term in terms}

_FOLDER = f"{SERVERS['NCBI']}/pub/clinvar/tab_delimited"
_DOWNLOAD = Download(
    current=[f"{_FOLDER}/variant_summary.txt.gz"],
    archive=[_FOLDER + f"/archive/{year}variant_summary_{{date}}.txt.gz" for year in ("", "{year}/")],
    date_format="YYYY-MM",
    marker="#AlleleID",
    has_md5=True,
    is_large=True,
)

VARIANTS = Source(
    role="variants",
    title="ClinVar",
    homepage="https://www.ncbi.nlm.nih.gov/clinvar/",
    licence="Public; NCBI asks for attribution",
    hub_licence="other",
    citation="Landrum MJ et al. (2018). ClinVar: improving access to variant interpretations and supporting "
    "evidence. Nucleic Acids Research 46:D1062-D1067. doi:10.1093/nar/gkx1153",
    fetch=_DOWNLOAD,
)
EARLIER_VARIANTS = replace(
    VARIANTS,
    role="earlier_variants",
    title="ClinVar, earlier",
    fetch=replace(_DOWNLOAD, current=(), earlier_than="variants"),
)

_ASSEMBLY_COLUMNS = ["grch37chromosome", "grch37location", "grch38chromosome", "grch38location", "variationid"]
_CHROMOSOME = re.compile(r"1?\d|2[0-2]")
_DETAILS = ("name", "listed_genes", "conditions", "variant_type", "date")

Meaning = TypeVar("Meaning")


_GLUED_DATE = r"\s*\(Last reviewed: ([^)]*)\)$"  # web exports before 2024
_DATE_FORMATS = ("%b %d, %Y", "%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%d-%b-%y")
_UNKNOWN = "a {} that bioblind knows. If ClinVar has a new one, map it under [vocabulary.{}] in a --policy file"


class Vocabulary(Strict):
    """A policy's additions to the wordings above."""

    stars: dict[str, Annotated[int, Field(ge=0, le=4)]] = Field(default_factory=dict)
    classes: dict[str, Class] = Field(default_factory=dict)

    def stars_of(self, status: str) -> int | None:
        return {**_STARS, **{_plain(name): stars for name, stars in self.stars.items()}}.get(_plain(status))

    def class_of(self, classification: str) -> Class | None:
        """Give the class of a classification.

        None if any term is unknown. Secondary terms, as in "Pathogenic; risk factor", do not change the class.
        """
        known = {**_CLASSES, **{_plain(term): meaning for term, meaning in self.classes.items()}}
        whole = _plain(classification)
        terms = [whole] if whole in known else [term.strip() for term in re.split("[/,;|]", whole)]
        if not all(term in known for term in terms):
            return None
        meanings = {known[term] for term in terms} - {"other"}
        return "conflicting" if len(meanings) > 1 else next(iter(meanings), "other")


def _plain(wording: str) -> str:
    return " ".join(wording.lower().replace("_", " ").split())


def _with_both_assemblies(headers: Sequence[str], cells: Sequence[str]) -> Sequence[str]:
    """Put back the cells that a web export leaves out.

    In a few rows the website leaves out one assembly's two cells. Neither assembly is read.
    """
    keys = [header_key(header) for header in headers]
    at = keys.index("grch38chromosome") if "grch38chromosome" in keys else 0
    if keys[at - 2 : at + 3] != _ASSEMBLY_COLUMNS or len(cells) <= at:
        return cells
    # A row that was cut short still has its chromosome here.
    has_id_early = cells[at].isdecimal() and not _CHROMOSOME.fullmatch(cells[at])
    return [*cells[:at], "", "", *cells[at:]] if has_id_early else cells


# Somatic and oncogenicity calls have columns and stars of their own, which are not read.
_LAYOUT = Layout(
    "ClinVar's variant_summary or a table exported from its website",
    {
        "id": ["VariationID"],
        "status": ["ReviewStatus", "Germline review status"],
        "classification": ["ClinicalSignificance", "Germline classification", "Clinical significance (Last reviewed)"],
        "name": ["Name"],
        "listed_genes": ["GeneSymbol", "Gene(s)"],
    },
    {
        "conditions": ["PhenotypeList", "Condition(s)"],
        "variant_type": ["Type", "Variant type"],
        "date": ["LastEvaluated", "Germline date last evaluated", "Clinical significance (Last reviewed)"],
    },
    if_absent={
        "conditions": "no question names a condition",
        "variant_type": "each variant's type is inferred from its HGVS name, and may differ from ClinVar's",
        "date": "the key's last_evaluated is empty",
    },
    is_bulk=True,
    mend_short_row=_with_both_assemblies,
)


@dataclass(frozen=True)
class Variants:
    starred: pl.DataFrame
    """One row for each variant with enough stars."""
    count: int
    """All the variants, whatever their stars."""


def read_variants(path: Path, vocabulary: Vocabulary, min_stars: int) -> Variants:
    """Read the variants that have enough stars. `starred` has `id`, `stars`, `class` and the layout's other columns."""
    stars = _Meanings("status", vocabulary.stars_of, _UNKNOWN.format("review status", "stars"))
    classes = _Meanings("classification", vocabulary.class_of, _UNKNOWN.format("class", "classes"))
    columns = ["id", "status", "classification", *_DETAILS]
    ids, batches = [], []
    for rows in _batches(path, _LAYOUT):
        stars.learn(rows, path)
        classes.learn(rows, path)
        ids.append(rows["id"].filter(_starts_a_variant(rows)))
        enough = [status for status, count in stars.known.items() if count >= min_stars]
        chosen = rows.lazy().filter(pl.col("status").is_in(enough)).select(LINE, *columns).unique(columns, keep="first")
        batches.append(compacted(chosen.collect(engine="in-memory")))  # a batch is too small to gain from streaming
    count, starred = pl.concat(ids).n_unique(), pl.concat(batches, rechunk=True)
    del ids, batches
    starred = starred.with_columns(
        stars.translated().cast(pl.Int64).alias("stars"), classes.translated().cast(pl.String).alias("class")
    ).drop("status")
    return Variants(_one_row_each(_dated(tidied(starred), path).drop(LINE)), count)


@dataclass(frozen=True)
class EarlierRelease:
    """What an earlier release said of today's variants."""

    classes: pl.DataFrame
    """`id` and `class` of each that it lists, whatever the stars."""
    names: pl.Series
    """The hashes of all its names, as `name_hashes` gives them."""
    largest_id: int


def read_earlier(path: Path, vocabulary: Vocabulary, ids: pl.Series) -> EarlierRelease:
    """Read an earlier release, for the variants with these ids."""
    classes = _Meanings("classification", vocabulary.class_of, _UNKNOWN.format("class", "classes"))
    listed: list[pl.DataFrame] = []
    names: list[pl.Series] = []
    for rows in _batches(path, replace(_LAYOUT, optional={}, if_absent={})):
        classes.learn(rows, path)
        distinct = rows.filter(_starts_a_variant(rows) | rows["name"].ne_missing(rows["name"].shift()))
        listed.append(distinct.select("id", classes.translated().cast(_CLASS).alias("class")))
        names.extend(distinct.select(name_hashes(pl.col("name"), pl.col("listed_genes"))))
    everything = pl.concat(listed)
    wanted = everything.filter(pl.col("id").is_in(ids.implode())).with_columns(pl.col("class").cast(pl.String))
    return EarlierRelease(_one_row_each(wanted), pl.concat(names), everything.select(pl.col("id").max()).item() or 0)


def name_hashes(name: pl.Expr, gene: pl.Expr) -> list[pl.Expr]:
    """Hash a variant's change with its transcript, whatever the version, and with its gene.

    A variant that is listed again under another id keeps one of the two.
    """
    parts = name.str.split_exact(":", 1).struct
    change = parts[1].str.split_exact(" ", 1).struct[0].str.replace("(del|dup)[ACGT]+$", "$1")
    transcript = parts[0].str.split_exact(".", 1).struct[0]
    return [
        (change.hash(1) ^ transcript.hash(2)).alias("on_transcript"),
        (change.hash(1) ^ gene.hash(2)).alias("in_gene"),
    ]


def _batches(path: Path, layout: Layout) -> Iterator[pl.DataFrame]:
    for batch in read_batches(path, layout):
        rows = with_integers(batch, "id", path, "VariationID")
        if rows["id"].has_nulls():
            require(rows, pl.col("id").is_not_null(), "id", path, "a VariationID")
        yield rows


def _starts_a_variant(rows: pl.DataFrame) -> pl.Series:
    return rows["id"].diff().ne_missing(0)  # a variant's rows stand together


class _Meanings(Generic[Meaning]):
    """What a column's wordings mean. Millions of rows have only a few, so each is looked up once."""

    def __init__(self, column: str, look_up: Callable[[str], Meaning | None], expected: str) -> None:
        self._column, self._look_up, self._expected = column, look_up, expected
        self.known: dict[str, Meaning] = {}

    def learn(self, rows: pl.DataFrame, path: Path) -> None:
        for wording in rows[self._column].fill_null("").unique(maintain_order=True):
            if wording not in self.known:
                meaning = self._look_up(re.sub(_GLUED_DATE, "", wording.strip()) or "-")
                if meaning is None:
                    require(rows, pl.col(self._column).ne_missing(wording), self._column, path, self._expected)
                else:
                    self.known[wording] = meaning

    def translated(self) -> pl.Expr:
        return pl.col(self._column).fill_null("").replace_strict(self.known)


def _dated(rows: pl.DataFrame, path: Path) -> pl.DataFrame:
    classification = pl.col("classification")
    if (rows["date"] == rows["classification"]).all():  # one column holds both, or there are no dates
        rows = rows.with_columns(
            classification.str.replace(_GLUED_DATE, ""), date=classification.str.extract(_GLUED_DATE)
        )
    text = pl.col("date")
    rows = rows.with_columns(parsed=pl.coalesce(text.str.to_date(form, strict=False) for form in _DATE_FORMATS))
    valid = text.is_null() | (text == "-") | pl.col("parsed").is_not_null()
    require(rows, valid, "date", path, "a date such as Jun 29, 2010 or 2010-06-29")
    return rows.with_columns(date="parsed").drop("parsed")


def _one_row_each(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep one row for each variant.

    A variant has a row for each assembly. Should they differ, the choice does not depend on their order.
    """
    repeated = pl.col("id").is_duplicated()
    chosen = rows.filter(repeated).sort(pl.all(), descending=True, nulls_last=True)
    return pl.concat([rows.filter(~repeated), chosen.unique("id", keep="first", maintain_order=True)])
