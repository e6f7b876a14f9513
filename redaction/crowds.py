"""k-anonymity: making evidence so general that a crowd of k genes shares it. Labels play no part."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Annotated

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from bioblind._core.frames import for_each_distinct
from bioblind._dataset import FAMILY, GENE_MASKS, LOOKALIKE_CONFIG
from bioblind._dataset.declaration import Config
from bioblind._dataset.task import RecallTest
from bioblind._sources.gene_ontology import MOLECULAR_FUNCTION, Ontology, OntologyFile

CROWD = 10
"""The fewest genes that share a coarse prompt, by default."""
CrowdSize = Annotated[int, Field(ge=2)]
"""The type of an option that sets that number."""

COARSE_PAIR = RecallTest(named="main_coarse", blinded="counterfactual_coarse", lookalike=LOOKALIKE_CONFIG)
"""The name test of the configs that `coarse_pair` and `lookalike_config` declare."""

_GENE, _CROWD = "crowd gene", "crowd number"

NO_SHARED_FUNCTION = "No molecular function is given"


def shared_evidence(items: pl.DataFrame, gene: str, evidence: Sequence[str], size: int) -> pl.DataFrame:
    """Form crowds, and give each item what its crowd shares, as `shared_<name>` for each of `evidence`.

    All items start in one crowd, which each column in turn divides, as long as every part keeps `size` genes. Text
    that a crowd does not share becomes empty, and a list keeps the shared elements. With too few genes, all is null.

    Args:
        items: If they have `family`, each family stays in one crowd, so that only their names tell siblings apart.
        gene: The column that identifies the gene.
        evidence: Columns of text or of lists.
        size: The fewest genes in a crowd: the k of k-anonymity.
    """
    rows = items.select(pl.col(gene).alias(_GENE), *evidence)
    if FAMILY in items:
        rows = rows.with_columns(_within_families(items, name) for name in evidence if items.schema[name] == pl.List)
    cases = rows.unique().with_columns(pl.lit(0, pl.UInt32).alias(_CROWD))
    for name in evidence:
        divide = _by_elements if cases.schema[name] == pl.List else _by_value
        cases = cases.with_columns(divide(cases, name, size).alias(_CROWD))
    cases = cases.with_columns(_in_common(cases, name).alias(f"shared_{name}") for name in evidence)
    shared = rows.join(cases, on=rows.columns, how="left", nulls_equal=True, maintain_order="left")
    shared = shared.select(f"shared_{name}" for name in evidence)
    return shared if rows[_GENE].n_unique() >= size else shared.clear(items.height)


def coarse_pair(
    evidence: Mapping[str, pl.Expr],
    identity: Mapping[str, pl.Expr],
    prompt: str,
    size: int,
    description: str,
    masks: Mapping[str, str] = GENE_MASKS,
    entity: str = "gene",
) -> list[Config]:
    """Declare two configs that differ only in the identity.

    Args:
        evidence: The fields that both show.
        identity: The fields that only the first shows.
        prompt: The template of both.
        size: The fewest genes that must share each prompt of the second.
        description: For the card, what the evidence is.
        masks: The mask of each field that holds a name.
        entity: The word for what an item is about.
    """
    hidden = {name: pl.lit(masks.get(name, "")) for name in identity}
    needs = f"at least {size} {entity}s"
    blinded = f"{description}. At least {size} {entity}s share each prompt, so no reader can tell them apart"
    named = f"The evidence of `{COARSE_PAIR.blinded}`, plus the identity. The pair differs in nothing else"
    return [
        Config(
            COARSE_PAIR.named, "variant", named, {**identity, **evidence}, prompt, needs=needs, identity=list(identity)
        ),
        Config("counterfactual_coarse", "blinded", blinded, {**hidden, **evidence}, prompt, crowd=size, needs=needs),
    ]


def _within_families(items: pl.DataFrame, column: str) -> pl.Series:
    """Reduce each item's list to the elements that its whole family has."""
    families = items.select(column, pl.col(FAMILY).alias(_CROWD))
    common = pl.when(pl.col(_CROWD).is_null()).then(column).otherwise(_in_common(families.drop_nulls(_CROWD), column))
    return families.select(common.alias(column)).to_series()


def _by_value(cases: pl.DataFrame, column: str, size: int) -> pl.Series:
    """Give each value with enough genes its own crowd. The rest stay together.

    If the rest are too few, the smallest of the new crowds stays with them.
    """
    value, is_rare = pl.col(column), pl.col("is_rare")
    counted = cases.with_columns(genes=pl.col(_GENE).n_unique().over(_CROWD, column))
    counted = counted.with_columns(is_rare=pl.col("genes") < size)
    rest_is_too_small = pl.col(_GENE).filter(is_rare).n_unique().over(_CROWD).is_between(1, size - 1)
    least_common = value.sort_by("is_rare", "genes", column).first().over(_CROWD)
    counted = counted.with_columns(stays=is_rare | (rest_is_too_small & value.eq_missing(least_common)))
    new_crowd = pl.struct(_CROWD, "stays", value=pl.when(~pl.col("stays")).then(value))
    return counted.select(new_crowd.rank("dense")).to_series()


def _by_elements(cases: pl.DataFrame, column: str, size: int) -> pl.Series:
    """Divide each crowd again and again, into the genes that have an element and those that lack it."""
    from scipy.sparse import csr_array

    genes = cases.sort(_GENE, column).unique([_CROWD, _GENE], keep="first", maintain_order=True).with_row_index("row")
    pairs = genes.select("row", pl.col(column).list.unique()).explode(column).drop_nulls()
    places = (pairs["row"].to_numpy(), pairs[column].rank("dense").to_numpy())
    has = csr_array((np.ones(pairs.height, np.int64), places), shape=(genes.height, pairs[column].n_unique() + 1))

    waiting = [rows.to_numpy() for rows in genes.group_by(_CROWD).agg("row")["row"]]
    numbers = np.zeros(genes.height, np.uint32)
    while waiting:
        members = waiting.pop()
        element = _most_telling(has[members].sum(axis=0), len(members), size)
        if element is None:
            numbers[members] = members.min()
        else:
            is_holder = has[members][:, [element]].toarray().ravel() > 0
            waiting += [members[is_holder], members[~is_holder]]
    numbered = genes.select(_CROWD, _GENE, number=numbers)
    return cases.join(numbered, on=[_CROWD, _GENE], how="left", maintain_order="left")["number"]


def _most_telling(holders: NDArray[np.int64], genes: int, size: int) -> int | None:
    """Choose the element that says most and leaves both parts large enough. Of equals, the first by name.

    Only its holders get to show an element, so it is worth their number times its surprisal.
    """
    is_allowed = np.minimum(holders, genes - holders) >= size
    worth = (holders * np.log(genes / holders.clip(min=1))).round(6)
    return int(np.where(is_allowed, worth, -1).argmax()) if is_allowed.any() else None


def _in_common(cases: pl.DataFrame, column: str) -> pl.Expr:
    if cases.schema[column] != pl.List:
        return (
            pl.when(pl.col(column).n_unique().over(_CROWD) == 1)
            .then(pl.col(column).fill_null(""))
            .otherwise(pl.lit(""))
        )
    elements = cases.select(_CROWD, pl.col(column).list.unique(), members=pl.len().over(_CROWD)).explode(column)
    held_by_all = elements.drop_nulls().filter(pl.len().over(_CROWD, column) == pl.col("members"))
    common = held_by_all.group_by(_CROWD).agg(pl.col(column).unique().sort())
    return pl.col(_CROWD).replace_strict(common[_CROWD], common[column], default=[], return_dtype=pl.List(pl.String))


class FunctionTerms:
    """GO's molecular functions, by name. Without an ontology, or outside it, a term has no ancestors."""

    def __init__(self, file: OntologyFile | None) -> None:
        self._ontology = file.ontology(aspect="molecular_function") if file else Ontology({}, {}, {})
        self._id_of_name = {term.name: term.id for term in self._ontology.terms.values()}
        self._lineages: dict[str, frozenset[str]] = {}

    def propagate(self, terms: Iterable[tuple[str | None, str]], needs_mask: Callable[[str], bool]) -> list[str]:
        """List the names of these terms and of all above them.

        Args:
            terms: The id and the name of each.
            needs_mask: Tells which names to leave out. A mask would tell a crowd's members apart.
        """
        names: set[str] = set()
        for term_id, own_name in terms:
            successors = self._ontology.successors.get(term_id or "")
            if successors is None:
                names.add(own_name)
            else:
                names.update(*map(self._lineage, successors))
        return sorted(filterfalse(needs_mask, names - {"molecular_function"}))

    def names_of(self, term_ids: Iterable[str]) -> dict[str, str]:
        """Name those of the ids that are molecular functions, other than the root."""
        live = {term: successors[0] for term in term_ids if (successors := self._ontology.successors.get(term))}
        return {term: self._ontology.terms[now].name for term, now in live.items() if now != MOLECULAR_FUNCTION}

    def worded(self, column: str) -> pl.Expr:
        """Word a list of terms as a description, less those that follow from another."""
        joined = pl.col(column).list.join("\n")
        return for_each_distinct(self._most_specific, joined)

    def _most_specific(self, joined: str) -> str:
        names = joined.splitlines()
        known = self._id_of_name.keys() & names
        implied = {above for name in known for above in self._lineage(self._id_of_name[name]) if above != name}
        return ". ".join(name for name in names if name not in implied) or NO_SHARED_FUNCTION

    def _lineage(self, term_id: str) -> frozenset[str]:
        """Collect the names of a live term and of all above it."""
        if term_id not in self._lineages:
            ontology = self._ontology
            self._lineages[term_id] = frozenset(ontology.terms[above].name for above in ontology.lineage[term_id])
        return self._lineages[term_id]
