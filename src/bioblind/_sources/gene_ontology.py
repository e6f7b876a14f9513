"""The Gene Ontology, in OBO format.

Only the few clauses that we use are read, as columns. fastobo would take three times as long.
The tests check the result against it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._io.tables.cells import LINE, require
from bioblind._io.text import read_lines
from bioblind._sources import SERVERS, Download, Source

# The archive's folders are named after the day that the pipeline started, which is not the OBO's data-version.
RELEASE_FILE = f"{SERVERS['GO']}/metadata/release-date.json"

ONTOLOGY = Source(
    role="ontology",
    title="Gene Ontology",
    homepage="https://geneontology.org/",
    licence="CC BY 4.0",
    hub_licence="cc-by-4.0",
    citation="Ashburner M et al. (2000). Gene Ontology: tool for the unification of biology. Nature Genetics "
    "25:25-29. doi:10.1038/75556",
    fetch=Download(
        current=[f"{SERVERS['GO']}/ontology/go-basic.obo"],
        archive=[SERVERS["GO_ARCHIVE"] + "/{date}/ontology/go-basic.obo"],
        marker="format-version:",
        date_pattern=r"data-version: releases/(\d{4}-\d\d-\d\d)",
        release_file=RELEASE_FILE,
    ),
)

MOLECULAR_FUNCTION = "GO:0003674"

_TEXT, _VALUE = pl.col("text"), pl.col("value")

_ID = r"[^\s!{]+"
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_END = r"(?:\s+\{.*\})?\s*(?:!.*)?$"  # qualifiers, and a comment
_VALUES = {
    **dict.fromkeys(["id", "namespace", "alt_id", "is_a", "replaced_by"], _ID),
    "name": r"(?:[^!\\]|\\.)*?",
    "relationship": rf"{_ID}\s+{_ID}",
    "synonym": rf"{_QUOTED}\s+(?:EXACT|RELATED|BROAD|NARROW)(?:\s+{_ID})?\s*\[.*?\]",
    "is_obsolete": "true|false",
}
_UNUSED_TAGS = (
    *("builtin", "comment", "consider", "created_by", "creation_date", "def", "disjoint_from", "equivalent_to"),
    *("intersection_of", "is_anonymous", "property_value", "subset", "union_of", "xref"),
)
_ESCAPES = {r"\n": "\n", r"\t": "\t", r"\\": r"\\"}  # the last keeps the n of \\n a letter


class Term(NamedTuple):
    id: str
    name: str
    aspect: str
    parents: list[str]
    """By `is_a` and `part_of`. A gene that regulates a process does not take part in it."""
    synonyms: list[str]
    """Only the exact ones."""
    alternative_ids: list[str]
    is_obsolete: bool
    replaced_by: list[str]


@dataclass(frozen=True)
class Ontology:
    terms: Mapping[str, Term]
    """The live terms."""
    lineage: Mapping[str, frozenset[str]]
    """Each live term with all its ancestors."""
    successors: Mapping[str, list[str]]
    """The live terms that each known id now stands for. Empty for an obsolete term with no replacement."""


class OntologyFile:
    """An ontology on disk, which is read once, when first needed."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def ontology(self, aspect: str | None = None) -> Ontology:
        """Link the terms, or those of one aspect.

        In go-basic.obo no relation leads from one aspect to another, so each can stand alone.
        """
        rows = self._terms if aspect is None else self._terms.filter(aspect=aspect)
        columns = rows.with_columns(synonyms="exact_synonyms").select(Term._fields).to_arrow()
        return _linked(map(Term, *columns.to_pydict().values()), self._path)

    def names_with(self, keywords: Sequence[str]) -> list[str]:
        """List the names and synonyms of the terms, obsolete or not, whose name holds one of these words."""
        if not keywords:
            return []
        keyword = rf"(?i)\b(?:{'|'.join(map(pl.escape_regex, keywords))})\b"
        terms = self._terms.filter(pl.col("name").str.contains(keyword))
        return sorted({*terms["name"].str.strip_prefix("obsolete "), *terms["synonyms"].explode().drop_nulls()})

    @cached_property
    def _terms(self) -> pl.DataFrame:
        return read_terms(self._path)


def read_ontology(path: Path) -> Ontology:
    return OntologyFile(path).ontology()


def _linked(listed: Iterable[Term], path: Path) -> Ontology:
    everything = {term.id: term for term in listed}
    terms = {name: term for name, term in everything.items() if not term.is_obsolete}
    everything = {alias: term for term in everything.values() for alias in term.alternative_ids} | everything
    for term in terms.values():
        if absent := [parent for parent in term.parents if parent not in terms]:
            raise InputError(
                f"{path}: the term {term.id} has the parent {absent[0]}, which is absent or obsolete. "
                "The file may be cut short or a subset. Use a whole go-basic.obo."
            )
    lineage: dict[str, frozenset[str]] = {}
    try:
        for name in TopologicalSorter({name: term.parents for name, term in terms.items()}).static_order():
            lineage[name] = frozenset([name]).union(*(lineage[parent] for parent in terms[name].parents))
    except CycleError as error:
        raise InputError(
            f"{path}: the terms {listing(error.args[1])} are their own ancestors. Use go-basic.obo."
        ) from error

    def live(name: str, seen: frozenset[str] = frozenset()) -> list[str]:
        term = everything.get(name)
        if term is None or term.id in seen:
            return []
        return (
            [new for old in term.replaced_by for new in live(old, seen | {term.id})] if term.is_obsolete else [term.id]
        )

    return Ontology(terms, lineage, {name: live(name) for name in everything})


def read_terms(path: Path) -> pl.DataFrame:
    """Read a row for each term. Its `parents` are by `is_a` and `part_of`, and `synonyms` has those of every scope."""
    clauses = _term_clauses(_lines(path), path)
    terms = clauses.select(pl.col("stanza").unique(maintain_order=True))
    for name, rows in _fields(clauses, path).items():
        listed = rows.group_by("stanza").agg(_VALUE.alias(name))
        terms = terms.join(listed, on="stanza", how="left", maintain_order="left")
    terms = terms.with_columns(pl.exclude("stanza").fill_null([]))

    misfits = terms.filter(pl.col("id").list.len() != 1)
    if misfits.height:
        raise InputError(f"{path}, line {misfits['stanza'][0]}: not valid OBO, for a term needs exactly one id.")
    return terms.drop("stanza").with_columns(
        pl.col("id", "name", "aspect").list.first().fill_null(""),
        pl.col("is_obsolete").list.contains("true"),
    )


def _lines(path: Path) -> pl.DataFrame:
    """Read the numbered lines, less the empty ones and the comments."""
    lines = pl.Series("text", read_lines(path)).str.strip_chars().to_frame().with_row_index(LINE, offset=1)
    if not lines["text"].str.starts_with("[Term]").any():
        raise InputError(f"{path}: expected an ontology in OBO format, such as go-basic.obo; found no [Term].")
    return lines.filter(_TEXT != "", ~_TEXT.str.starts_with("!"))


def _term_clauses(lines: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Keep the terms' clauses. Each has a `tag`, and as `stanza` the line on which its term starts."""
    opens_stanza = pl.col("opens_stanza")
    lines = lines.with_columns(
        opens_stanza=_TEXT.str.contains(r"^\[(?:Term|Typedef|Instance)\]"),
        tag=_TEXT.str.extract(r"^[\w-]+:", 0).str.strip_suffix(":"),
    )
    has_tag = pl.col("tag").is_not_null()
    require(lines, opens_stanza | has_tag, "text", path, 'a line such as "name: ...". This is not valid OBO')

    is_in_term = pl.when(opens_stanza).then(_TEXT.str.starts_with("[Term]")).forward_fill()
    clauses = lines.filter(is_in_term).with_columns(stanza=pl.when(opens_stanza).then(LINE).forward_fill())
    is_known = pl.col("tag").is_in([*_VALUES, *_UNUSED_TAGS])
    require(clauses, opens_stanza | is_known, "text", path, "one of a term's tags. This is not valid OBO")
    return clauses


def _fields(clauses: pl.DataFrame, path: Path) -> dict[str, pl.DataFrame]:
    """Collect the values of each column of the terms, with their stanzas."""
    of_tag = {tag: _values(clauses.filter(tag=tag), tag, path) for tag in _VALUES}
    wholes = of_tag["relationship"].with_columns(_VALUE.str.extract(r"^part_of\s+(.*)")).drop_nulls()
    between_quotes = _VALUE.str.extract(f"^{_QUOTED}", 0).str.strip_prefix('"').str.strip_suffix('"')
    is_exact = _VALUE.str.contains(rf"^{_QUOTED}\s+EXACT")
    synonyms = of_tag["synonym"].with_columns(_unescaped(between_quotes), is_exact=is_exact)
    return {
        "id": of_tag["id"],
        "name": of_tag["name"].with_columns(_unescaped(_VALUE)),
        "aspect": of_tag["namespace"],
        "parents": pl.concat([of_tag["is_a"], wholes]),
        "synonyms": synonyms,
        "exact_synonyms": synonyms.filter("is_exact"),
        "alternative_ids": of_tag["alt_id"],
        "is_obsolete": of_tag["is_obsolete"],
        "replaced_by": of_tag["replaced_by"],
    }


def _values(clauses: pl.DataFrame, tag: str, path: Path) -> pl.DataFrame:
    pattern = _VALUES[tag]
    clauses = clauses.with_columns(value=_TEXT.str.strip_prefix(f"{tag}:").str.strip_chars_start())
    require(
        clauses, _VALUE.str.contains(f"^(?:{pattern}){_END}"), "text", path, "a whole clause. This is not valid OBO"
    )
    return clauses.select("stanza", _name() if tag == "name" else _VALUE.str.extract(f"^(?:{pattern})", 0))


def _name() -> pl.Expr:
    """Extract a term's name.

    Only what follows a name shows where it ends. That takes a pattern with a group, which is slow.
    """
    may_be_followed = pl.when(_VALUE.str.contains("[!{]")).then(_VALUE)
    return may_be_followed.str.extract(f"^({_VALUES['name']}){_END}").fill_null(_VALUE)


def _unescaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_ESCAPES).str.replace_all(r"\\(.)", "$1")
