"""The leak scan: every field of every row, for the gene's identity and for label language."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

import polars as pl

from bioblind._dataset.conventions import GENE_MASK, TEXT_MASK
from bioblind._dataset.rules import LATEST_RULES, Rules
from bioblind.qc.leaks.full_names import identifying
from bioblind.qc.leaks.identity import Name, find_names, names_from
from bioblind.qc.leaks.lexicon import Lexicon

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
        re.escape(GENE_MASK),
        re.escape(TEXT_MASK),
        r"(?-u:\b)[cgmnr]\.[-*]?[0-9?](?:[-0-9?_+*>=\[\]ACGTN]|del|ins|dup|inv)*",
        r"(?-u:\b)p\.\(?(?:[A-Z][a-z]{2}|[A-Z*])?[0-9?](?:[0-9_*=?+\[\]]|del|ins|dup|fs|ext|[A-Z][a-z]{2}|[A-Z])*",
    ]
)
_GAP = " || "
_ACCESSION = re.compile(r"\b(?:[NX][CGMPR]_\d{4,}|ENS[A-Z]*\d{9,}|LRG_\d+)")


class Scanner:
    """`names` has the columns `gene`, `name` and `is_symbol`. Each distinct text is read once for each gene."""

    def __init__(
        self, names: pl.DataFrame, lexicon: Lexicon, choices: str | None = None, rules: Rules = LATEST_RULES
    ) -> None:
        self._choices = choices
        self._rules = rules
        self._without_options = pl.Series(dtype=pl.UInt128)
        self._lexicon = lexicon
        self._clean = pl.Series(dtype=pl.UInt64)
        self._names = names
        self._seen: dict[tuple[str, str, bool], list[str]] = {}

    @cached_property
    def _all_names(self) -> dict[str, list[Name]]:
        return _by_gene(self._names)

    @cached_property
    def _identifying_names(self) -> dict[str, list[Name]]:
        return _by_gene(identifying(self._names) if self._rules.hides_members else self._names.filter("is_symbol"))

    def scan(self, rows: pl.DataFrame, fields: Sequence[str], *, blinded: bool, full_names: bool) -> pl.DataFrame:
        """One finding for each item, field and kind of leak. `rows` has `item_id`, `GENE` and the fields."""
        findings = [FINDINGS_SCHEMA.to_frame()]
        for field in fields:
            text = pl.col(field).list.join("; ") if rows.schema[field] == pl.List else pl.col(field)
            texts = rows.select("item_id", GENE, text=text.cast(pl.String))
            distinct = (
                texts.lazy()
                .select(pl.col("text").unique())
                .with_columns(language=pl.col("text").str.replace_all(_NOT_LANGUAGE, _GAP))
                .filter(~pl.col("language").is_in(["", _GAP]))
                .collect()
            )
            found = [(LABEL_TERMS, self._label_terms(distinct))]
            if self._choices and field != self._choices:
                with_options = texts.with_columns(rows[self._choices]).join(distinct, on="text")
                found.append((LABEL_TERMS, self._options(with_options, self._choices)))
            if blinded and distinct.height:
                of_genes = texts.select(GENE, "text").unique().join(distinct, on="text")
                found.append((IDENTITY, self._identities(of_genes, full_names)))
            for kind, leaks in found:
                if leaks.height:
                    flagged = texts.join(leaks, on=[name for name in ("item_id", GENE, "text") if name in leaks])
                    labelled = flagged.with_columns(field=pl.lit(field), kind=pl.lit(kind))
                    findings.append(labelled.select(FINDINGS_SCHEMA.names()))
        return pl.concat(findings).sort("item_id", "field", "kind")

    def _label_terms(self, texts: pl.DataFrame) -> pl.DataFrame:
        new = texts.select("language").unique().filter(~pl.col("language").hash().is_in(self._clean.implode()))
        matches = self._lexicon.matches(new["language"])
        self._clean = pl.concat([self._clean, new["language"].hash().filter(matches.list.len() == 0)])
        return texts.join(new.with_columns(matches=matches).filter(matches.list.len() > 0), on="language")

    def _identities(self, texts: pl.DataFrame, full_names: bool) -> pl.DataFrame:
        found = [self._find(gene, text, full_names) for gene, text in texts.select(GENE, "language").iter_rows()]
        return _with_matches(texts, found)

    def _options(self, texts: pl.DataFrame, choices: str) -> pl.DataFrame:
        # Most rows were read before, in another config. A hash of 128 bits finds them without a Python loop.
        content = pl.struct("language", choices)
        texts = texts.with_columns(content=content.hash(0).cast(pl.UInt128) * 2**64 + content.hash(1))
        texts = texts.filter(~pl.col("content").is_in(self._without_options.implode()))
        found = [find_names(text, map(_as_name, options)) for text, options in texts["language", choices].iter_rows()]
        clean = texts["content"].filter(~pl.Series(map(bool, found), dtype=pl.Boolean))
        self._without_options = pl.concat([self._without_options, clean])
        return _with_matches(texts, found)

    def _find(self, gene: str, text: str, full_names: bool) -> list[str]:
        if (gene, text, full_names) not in self._seen:
            names = (self._all_names if full_names else self._identifying_names).get(gene, ())
            accessions = _ACCESSION.findall(text) if "_" in text or "ENS" in text else []
            self._seen[gene, text, full_names] = find_names(text, names, self._rules) + accessions
        return self._seen[gene, text, full_names]


def _by_gene(names: pl.DataFrame) -> dict[str, list[Name]]:
    spellings: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    for gene, name, is_symbol in names.select("gene", "name", "is_symbol").sort(pl.all()).iter_rows():
        spellings[gene].append((name, is_symbol))
    return {gene: names_from(listed) for gene, listed in spellings.items()}


@cache
def _as_name(option: str) -> Name:
    return names_from([(option, False)])[0]


def _with_matches(texts: pl.DataFrame, found: list[list[str]]) -> pl.DataFrame:
    leaking = texts.filter(pl.Series(map(bool, found), dtype=pl.Boolean))
    return leaking.with_columns(matches=pl.Series(list(filter(None, found)), dtype=pl.List(pl.String)))
