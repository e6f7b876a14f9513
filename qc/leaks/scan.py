"""The leak scan: every field of every row, for the gene's identity and for label language."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import chain

import polars as pl

from bioblind._dataset import GENE_MASK, TEXT_MASK
from bioblind._dataset.declaration import HIDES_THE_GENE, Config
from bioblind._io.foreign import as_text
from bioblind._io.markup import cleaned
from bioblind.qc.leaks.english import identifying
from bioblind.qc.leaks.identity import Names, VariantNames, is_variant_name
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.leaks.typography import in_american_spelling, in_plain_letters, taken_apart

IDENTITY = "identity"
LABEL_TERMS = "label_terms"
GENE = "scanned_gene"

FINDINGS_SCHEMA = pl.Schema(
    {
        "item_id": pl.String(),
        "field": pl.String(),
        "kind": pl.String(),
        "text": pl.String(),
        "matches": pl.List(pl.String),
    }
)

# Masks and HGVS notation are not language. Each is replaced by a gap that no name or phrase can span.
_NOT_LANGUAGE = "|".join(
    [
        re.escape(TEXT_MASK),
        r"(?-u:\b)[cgmnr]\.[-*]?[0-9?](?:[-0-9?_+*>=\[\]ACGTN]|del|ins|dup|inv)*",
        r"(?-u:\b)p\.\(?(?:[A-Z][a-z]{2}|[A-Z*])?[0-9?](?:[0-9_*=?+\[\]]|del|ins|dup|fs|ext|[A-Z][a-z]{2}|[A-Z])*",
    ]
)
_GAP = " || "
_ACCESSION = r"\b(?:[NX][CGMPR]_\d{4,}|ENS[A-Z]*\d{9,}|LRG_\d+)"

SCAN_REASONS = {
    f"scan_{IDENTITY}": "The leak scan found the item named in a blinded config",
    f"scan_{LABEL_TERMS}": "The leak scan found label language",
}


class _Search(Enum):
    LABEL_LANGUAGE = auto()
    OPTIONS = auto()
    IDENTIFYING_NAMES = auto()
    ALL_NAMES = auto()
    VARIANT_NAMES = auto()


class Scanner:
    """The leak scan for one set of genes. `names` has the columns `gene`, `name` and `is_symbol`.

    A name in HGVS notation, such as c.190T>G or p.Cys64Gly, makes its owner a variant, whose ids are looked for too.

    Configs share most of their texts and many whole columns, so what was found clean is remembered by its hash.
    """

    def __init__(
        self, names: pl.DataFrame, lexicon: Lexicon, choices: str | None = None, masks: Sequence[str] = (GENE_MASK,)
    ) -> None:
        self._not_language = "|".join([*map(re.escape, masks), _NOT_LANGUAGE])
        self._choices = choices
        self._lexicon = lexicon
        self._names = names.filter(~is_variant_name(pl.col("name")))
        self._variants = VariantNames(names.filter(is_variant_name(pl.col("name"))))
        self._prepared: dict[_Search, Names] = {}
        self._clean_texts: dict[_Search, list[pl.Series]] = {search: [] for search in _Search}
        self._clean_columns: set[tuple[_Search, int]] = set()

    def scan(self, rows: pl.DataFrame, fields: Sequence[str], *, blinded: bool, full_names: bool) -> pl.DataFrame:
        """Give one finding for each item, field and kind of leak. `rows` has `item_id`, `GENE` and the fields."""
        context = rows.select(GENE, *filter(None, [self._choices]))
        context_hashes = context.hash_rows()

        def findings_in(field: str) -> list[pl.DataFrame]:
            text = as_text(rows.select(field)).to_series()
            column_hash = int(text.to_frame("text").with_columns(context=context_hashes).hash_rows().sum())
            searches = self._searches_of(field, blinded=blinded, full_names=full_names)
            unread = [search for search in searches if (search, column_hash) not in self._clean_columns]
            if not unread:
                return []
            found = self._findings(context.with_columns(rows["item_id"], text=text, field=pl.lit(field)), unread)
            self._clean_columns.update((search, column_hash) for search in unread if search not in found)
            return list(found.values())

        findings = chain.from_iterable(map(findings_in, fields))
        found = pl.concat([FINDINGS_SCHEMA.to_frame(), *findings])
        return found.sort("item_id", "field", "kind", maintain_order=True)

    def _searches_of(self, field: str, *, blinded: bool, full_names: bool) -> Iterator[_Search]:
        yield _Search.LABEL_LANGUAGE
        if self._choices and field != self._choices:
            yield _Search.OPTIONS
        if blinded:
            yield _Search.ALL_NAMES if full_names else _Search.IDENTIFYING_NAMES
        if blinded and self._variants:
            yield _Search.VARIANT_NAMES

    def _findings(self, texts: pl.DataFrame, searches: Sequence[_Search]) -> dict[_Search, pl.DataFrame]:
        """Run the searches on one field, and keep those that find something."""
        distinct = (
            texts.lazy()
            .select(pl.col("text").unique())
            .with_columns(language=cleaned(pl.col("text")).str.replace_all(self._not_language, _GAP))
            .filter(~pl.col("language").is_in([""] if _Search.VARIANT_NAMES in searches else ["", _GAP]))
            .collect()
        )
        if distinct.is_empty():
            return {}
        found = {search: self._found_by(search, texts, distinct) for search in searches}
        return {search: rows for search, rows in found.items() if rows.height}

    def _found_by(self, search: _Search, texts: pl.DataFrame, distinct: pl.DataFrame) -> pl.DataFrame:
        context = self._context_of(search)
        if search is _Search.VARIANT_NAMES:  # the one search that reads HGVS notation
            distinct = distinct.with_columns(language=cleaned(pl.col("text")))
        cases = texts.select("text", *context).join(distinct, on="text") if context else distinct
        leaks = self._leaks(search, cases.select("language", *context))
        if leaks.is_empty():
            return FINDINGS_SCHEMA.to_frame()
        flagged = texts.join(distinct, on="text").join(leaks, on=["language", *context], nulls_equal=True)
        kind = IDENTITY if context == [GENE] else LABEL_TERMS
        return flagged.with_columns(kind=pl.lit(kind)).select(FINDINGS_SCHEMA.names())

    def _context_of(self, search: _Search) -> list[str]:
        """Name the columns on which a search depends, beside the text."""
        if search is _Search.LABEL_LANGUAGE:
            return []
        return [str(self._choices) if search is _Search.OPTIONS else GENE]

    def _leaks(self, search: _Search, cases: pl.DataFrame) -> pl.DataFrame:
        """Find the distinct cases that have `matches`."""
        content = pl.struct(pl.all())
        hashed = cases.with_columns(hash=content.hash(0).cast(pl.UInt128) * 2**64 + content.hash(1))
        known = pl.concat([hashed["hash"].clear(), *self._clean_texts[search]])
        unread = hashed.filter(pl.col("hash").is_first_distinct(), ~pl.col("hash").is_in(known.implode()))
        read = unread.with_columns(matches=self._matches(search, unread))
        is_clean = pl.col("matches").list.len() == 0
        self._clean_texts[search].append(read.filter(is_clean)["hash"])
        return read.filter(~is_clean)

    def _matches(self, search: _Search, cases: pl.DataFrame) -> pl.Series:
        """List what a search finds in each case, however its text is read."""
        variants = in_plain_letters(cases.with_row_index("case"), "language")
        if self._context_of(search) == [GENE]:
            variants = taken_apart(variants, "language")
        if search is _Search.LABEL_LANGUAGE:
            variants = in_american_spelling(variants, "language")
        matches = self._matches_as_written(search, variants)
        if variants.height == cases.height:
            return matches
        distinct = pl.col("matches").explode().drop_nulls().unique(maintain_order=True)
        return variants.select("case", matches=matches).group_by("case", maintain_order=True).agg(distinct)["matches"]

    def _matches_as_written(self, search: _Search, cases: pl.DataFrame) -> pl.Series:
        language = cases["language"]
        if search is _Search.LABEL_LANGUAGE:
            return self._lexicon.matches(language)
        if search is _Search.OPTIONS:
            options = cases[str(self._choices)]
            distinct = options.explode().drop_nulls().unique().cast(pl.String).to_frame("owner")
            offered = Names(distinct.with_columns(spelling="owner", is_symbol=False))
            return offered.found_in(language, options)
        if search is _Search.VARIANT_NAMES:
            return self._variants.found_in(language, cases[GENE])
        named = self._names_for(search).found_in(language, cases[GENE])
        return named.list.concat(language.str.extract_all(_ACCESSION))

    def _names_for(self, search: _Search) -> Names:
        if search not in self._prepared:
            names = identifying(self._names) if search is _Search.IDENTIFYING_NAMES else self._names
            forms = names.select(owner="gene", spelling="name", is_symbol="is_symbol")
            self._prepared[search] = Names(in_plain_letters(forms, "spelling").sort(pl.all()))
        return self._prepared[search]


def first_findings(
    items: pl.DataFrame, configs: Sequence[Config], gene_column: str | None, scanner: Scanner
) -> pl.DataFrame:
    """Scan items as each config shows them. Give `item_id`, `source_id`, `kind` and `detail` of each that leaks."""
    gene = pl.col(gene_column or "item_id").alias(GENE)
    found = []
    for config in configs:
        if config.purpose != "leaky_control":
            rows = items.select("item_id", gene, **config.fields)
            blinded = config.purpose in HIDES_THE_GENE
            leaks = scanner.scan(rows, list(config.fields), blinded=blinded, full_names=config.hides_full_name)
            place = pl.format("'{}' in {} of {}", pl.col("matches").list.first(), "field", pl.lit(config.name))
            found.append(leaks.select("item_id", "kind", detail=place))
    first = pl.concat(found).unique("item_id", keep="first", maintain_order=True)
    return first.join(items.select("item_id", "source_id"), on="item_id").sort("item_id")
