"""From a table's rows to redacted and blinded items, with the configs that they can support."""

import re
from collections.abc import Sequence
from functools import partial

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.settings import Strict
from bioblind._dataset import LOOKALIKE, LOOKALIKE_CONFIG
from bioblind._dataset.declaration import Draft, Inputs
from bioblind._dataset.selection import Selection, matched
from bioblind._dataset.task import Task
from bioblind._entities.catalogue import (
    FUNCTIONS,
    LOOKED_UP,
    function_terms_of,
    gene_list,
    has_catalogue,
    look_up_names,
    texts_to_look_up,
)
from bioblind._entities.items import all_empty, names_of, select_items
from bioblind._entities.masking import CONTEXT, GenePolicy, Masker
from bioblind._entities.question import GeneQuestion, Supported, tables_for
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources.gene_ontology import OntologyFile
from bioblind._sources.synonyms import SYNONYMS
from bioblind.redaction.crowds import COARSE_PAIR, CROWD, CrowdSize, FunctionTerms, shared_evidence

_COARSE_PAIR, _SYMBOL_ONLY = "The coarse pair", "The config symbol_only"
_LOOKALIKES = f"The config {LOOKALIKE_CONFIG}"
_BETWEEN_VALUES = re.compile(r"[|;\n]")


class GeneOptions(Strict):
    crowd: CrowdSize = CROWD


def draft_of(rows: pl.DataFrame, asked: GeneQuestion, task: Task, inputs: Inputs[GenePolicy, GeneOptions]) -> Draft:
    snapshot = inputs.snapshot
    _require_sources(rows, asked, snapshot)
    known = look_up_names(pl.concat(rows.select(asked.each("gene"))), snapshot, asked.entity, asked.synonym_columns)
    has_functions = FUNCTIONS in _texts_to_look_up(asked, snapshot)
    functions = FunctionTerms(OntologyFile(snapshot.path("ontology")) if has_functions else None)
    terms = function_terms_of(known, snapshot, functions) if has_functions else {}

    selection = select_items(rows, asked, known, terms, snapshot)
    names = names_of(selection.kept, asked, known)
    masker = Masker(names.drop("item").unique(), asked, inputs.policy)
    selection = selection.with_rows(masker.with_texts(selection.kept))
    selection = selection.drop("empty_after_redaction", all_empty([f"redacted {text}" for text in asked.texts]), "gene")
    _require_two_classes(selection)

    items = selection.kept
    left_out = _unsupported(items, asked, inputs.options.crowd, has_functions=has_functions)
    crowd = None if _COARSE_PAIR in left_out else inputs.options.crowd
    if crowd and asked.crowd_on:
        items = _with_listed_values(items, asked, masker)
    elif crowd:
        items = _with_functions(items, terms, functions, masker)
    if asked.each("given lookalike")[0] in items:
        items = masker.with_given_lookalikes(items)
    else:
        items = masker.with_drawn_lookalikes(items, gene_list(known, snapshot))
    has_named_side = crowd or _SYMBOL_ONLY not in left_out
    if not (has_named_side and items[LOOKALIKE].count()):
        left_out[_LOOKALIKES] = "a name test, and look-alikes from a catalogue of genes or the key lookalike"

    supported = Supported(crowd=crowd, name_only=_SYMBOL_ONLY not in left_out, lookalikes=_LOOKALIKES not in left_out)
    labels = list(asked.labels) or items["label"].unique().sort().to_list()
    return Draft(
        selection.with_rows(items),
        tables_for(asked, labels, supported),
        names.drop("gene").rename({"item": "gene"}),
        partial(_arrange, asked=asked, labels=labels, crowd=crowd, functions=functions, masker=masker),
        facts={
            "question": asked.question,
            "has_catalogue": has_catalogue(snapshot),
            **_coverage(items, known, snapshot),
        },
        left_out=left_out,
        task=task.model_copy(update={"labels": labels, "recall": COARSE_PAIR if crowd else task.recall}),
    )


def _texts_to_look_up(asked: GeneQuestion, snapshot: Snapshot) -> list[str]:
    return texts_to_look_up(snapshot) if has_catalogue(snapshot) and asked.members == 1 else []


def _require_sources(rows: pl.DataFrame, asked: GeneQuestion, snapshot: Snapshot) -> None:
    for text in asked.texts:
        if text not in rows and text not in _texts_to_look_up(asked, snapshot):
            roles = " and ".join(LOOKED_UP.get(text, ["a table with that column"]))
            raise InputError(
                f"The text {text!r} needs {roles}, and hgnc or gene_info. Give each with --source ROLE=FILE. "
                "It can be looked up only for items of one gene."
            )
    if not (has_catalogue(snapshot) or SYNONYMS in snapshot or asked.each("aliases")[0] in rows):
        roles = "hgnc=FILE, gene_info=FILE or synonyms=FILE" if asked.entity == "gene" else "synonyms=FILE"
        raise InputError(
            f"No source gives the {asked.entity}s' other names, so those would stay in the blinded text. Give --source "
            f"{roles}, or name their columns in `aliases`. If the texts use none, write aliases = []."
        )


def _require_two_classes(selection: Selection) -> None:
    if selection.kept["label"].n_unique() == 1:
        raise InputError(
            f"Only the class {selection.kept['label'][0]!r} is left, expected two or more. Dropped: {selection.losses}."
        )


def _unsupported(items: pl.DataFrame, asked: GeneQuestion, crowd: int, *, has_functions: bool) -> dict[str, str]:
    """Name the configs that these items cannot support, each with what it needs."""
    left_out, entity = {}, asked.entity
    contexts = items.group_by(context=CONTEXT).agg(members=pl.col("catalogue_id").n_unique())
    if not (has_functions or asked.crowd_on) or contexts.is_empty():
        of_genes = ", or a catalogue of genes and the sources annotations and ontology" if entity == "gene" else ""
        left_out[_COARSE_PAIR] = f"the key crowd_on{of_genes}"
    elif (rare := contexts.filter(pl.col("members") < crowd)["context"].sort()).len():
        where = f" in each context, which {listing(map(repr, rare), 3)} lacks" if asked.context else ""
        left_out[_COARSE_PAIR] = f"{crowd} {entity}s{where}"
    if items.select((pl.col("label").n_unique().over("catalogue_id", CONTEXT) > 1).any()).item():
        left_out[_SYMBOL_ONLY] = f"one label for each {entity}, or a context that tells its items apart"
    return left_out


def _coverage(items: pl.DataFrame, known: pl.DataFrame, snapshot: Snapshot) -> dict[str, int]:
    """Count the table's distinct names, and those that the table of synonyms knows, for the card."""
    if SYNONYMS not in snapshot:
        return {}
    used = known.filter(pl.col("given").is_in(pl.concat(items.select("^given member.*$")).implode()))
    return {
        "named": used["catalogue_id"].n_unique(),
        "with_synonyms": used.filter("has_synonyms")["catalogue_id"].n_unique(),
    }


def _with_functions(
    items: pl.DataFrame, terms: dict[int, dict[str, str]], functions: FunctionTerms, masker: Masker
) -> pl.DataFrame:
    """Add `listed functions`: the gene's, and all that are above them."""
    genes = items.select("catalogue_id", "gene_id").unique()
    widened = [
        functions.widened(terms.get(gene_id, {}).items(), partial(masker.needs_no_mask, gene))
        for gene, gene_id in genes.iter_rows()
    ]
    genes = genes.select("catalogue_id", pl.Series(f"listed {FUNCTIONS}", widened, pl.List(pl.String)))
    return items.join(genes, on="catalogue_id", maintain_order="left")


def _with_listed_values(items: pl.DataFrame, asked: GeneQuestion, masker: Masker) -> pl.DataFrame:
    """Add `listed <column>` for each of `crowd_on`: a cell's values, less those that would need a mask."""

    def fair_values(item: str, cell: str | None) -> list[str]:
        values = {value.strip() for value in _BETWEEN_VALUES.split(cell or "")}
        return sorted(value for value in values if value and masker.needs_no_mask(item, value))

    return items.with_columns(
        pl.Series(f"listed {name}", list(map(fair_values, items["catalogue_id"], items[name])), pl.List(pl.String))
        for name in asked.crowd_on
    )


def _arrange(
    items: pl.DataFrame,
    asked: GeneQuestion,
    labels: Sequence[str],
    crowd: int | None,
    functions: FunctionTerms,
    masker: Masker,
) -> pl.DataFrame:
    items = items.with_columns(masker.swapped_names(items))
    if asked.match_on:
        items = items.with_columns(pl.col(asked.match_on).fill_null(""))
        items = items.with_columns(in_matched=matched(items, asked.match_on, labels))
    if crowd is None:
        return items
    evidence = list(asked.crowd_on or [FUNCTIONS])
    shared = shared_evidence(items, "catalogue_id", [CONTEXT, *(f"listed {name}" for name in evidence)], crowd)

    def worded(name: str) -> pl.Expr:
        column = f"shared_listed {name}"
        return pl.col(column).list.join("; ") if asked.crowd_on else functions.worded(column)

    return items.hstack(shared.select(worded(name).alias(f"shared {name}") for name in evidence))
