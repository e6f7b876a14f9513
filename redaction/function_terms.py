"""GO's molecular functions as evidence for crowds: widened to their ancestors, and then worded."""

from collections.abc import Callable, Iterable

import polars as pl

from bioblind._core.frames import for_each_distinct
from bioblind._sources.gene_ontology import MOLECULAR_FUNCTION, Ontology, OntologyFile

NO_SHARED_FUNCTION = "No molecular function is given"


class FunctionTerms:
    """Knows terms by name. Without an ontology, or outside it, a term has no ancestors."""

    def __init__(self, file: OntologyFile | None) -> None:
        self._ontology = file.ontology(aspect="molecular_function") if file else Ontology({}, {}, {})
        self._id_of_name = {term.name: term.id for term in self._ontology.terms.values()}
        self._lineages: dict[str, frozenset[str]] = {}

    def widened(self, terms: Iterable[tuple[str | None, str]], is_fair: Callable[[str], bool]) -> list[str]:
        """The names of these terms, each given as its id and its name, and of all the terms above them."""
        names: set[str] = set()
        for term_id, own_name in terms:
            successors = self._ontology.successors.get(term_id or "")
            if successors is None:
                names.add(own_name)
            else:
                names.update(*map(self._lineage, successors))
        return sorted(filter(is_fair, names - {"molecular_function"}))

    def names_of(self, term_ids: Iterable[str]) -> dict[str, str]:
        """For those of the ids that are molecular functions, other than the root."""
        live = {term: successors[0] for term in term_ids if (successors := self._ontology.successors.get(term))}
        return {term: self._ontology.terms[now].name for term, now in live.items() if now != MOLECULAR_FUNCTION}

    def worded(self, column: str) -> pl.Expr:
        """A list of terms as a description, less those that follow from another."""
        joined = pl.col(column).list.join("\n")
        return for_each_distinct(self._most_specific, joined)

    def _most_specific(self, joined: str) -> str:
        names = joined.splitlines()
        known = self._id_of_name.keys() & names
        implied = {above for name in known for above in self._lineage(self._id_of_name[name]) if above != name}
        return ". ".join(name for name in names if name not in implied) or NO_SHARED_FUNCTION

    def _lineage(self, term_id: str) -> frozenset[str]:
        """The names of a live term and of all above it."""
        if term_id not in self._lineages:
            ontology = self._ontology
            self._lineages[term_id] = frozenset(ontology.terms[above].name for above in ontology.lineage[term_id])
        return self._lineages[term_id]
