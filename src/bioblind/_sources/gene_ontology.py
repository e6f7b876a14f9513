"""The Gene Ontology, in OBO format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._sources import SERVERS, Download, Source
from bioblind._sources.obo import read_terms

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
    """It is read once, when first needed."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def ontology(self, aspect: str | None = None) -> Ontology:
        """In go-basic.obo no relation leads from one aspect to another, so each can stand alone."""
        rows = self._terms if aspect is None else self._terms.filter(aspect=aspect)
        columns = rows.with_columns(synonyms="exact_synonyms").select(Term._fields).to_arrow()
        return _linked(map(Term, *columns.to_pydict().values()), self._path)

    def names_with(self, keywords: Sequence[str]) -> list[str]:
        """The names and synonyms of the terms, obsolete or not, whose name holds one of these words."""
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
