"""From a table's rows to redacted and blinded items."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal

import polars as pl

from bioblind._core.errors import InputError
from bioblind._core.frames import for_each_distinct
from bioblind._core.settings import Strict
from bioblind._dataset import TEXT_MASK
from bioblind._dataset.declaration import Draft, Inputs
from bioblind._dataset.selection import Selection, matched
from bioblind._dataset.task import Task
from bioblind._genes.catalogue import (
    FUNCTIONS,
    LOOKED_UP,
    SUMMARY,
    function_terms_of,
    has_catalogue,
    look_up_genes,
    summaries_of,
    texts_to_look_up,
)
from bioblind._genes.question import GeneQuestion, gene_tables
from bioblind._io.tables.cells import without_colour_codes
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources.gene_ontology import OntologyFile
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.crowds import COARSE_PAIR, CROWD, CrowdSize, FunctionTerms, shared_evidence
from bioblind.redaction.label_language import Redactor, without_sentences
from bioblind.redaction.policy import BlindingPolicy, LabelLanguagePolicy
from bioblind.redaction.swapping import swapped_symbols

Unit = Literal["word", "sentence"]

REASONS = {
    "no_gene": "The row names no gene",
    "unknown_gene": "The catalogue of genes lacks it, or has several genes of that name",
    "no_id": "The row has no id",
    "other_label": "The label is empty, or not one of the task's",
    "conflicting_labels": "Another row has the same id, or the same gene and texts, with another label",
    "duplicate": "Another row has the same id, or the same gene and texts",
    "empty_text": "Every text is empty",
    "empty_after_redaction": "Redaction left no text",
}


class GenePolicy(Strict):
    """How the texts of a gene table are redacted and blinded."""

    label_language: LabelLanguagePolicy
    redact_by: Unit = "word"
    """A word becomes a mask. A sentence is removed whole, and leaves no mark."""
    blind_by: Unit = "word"
    """A sentence that names the gene is removed from the main config too, so that both show the same evidence."""
    blinding: BlindingPolicy = BlindingPolicy()


class Masker:
    def __init__(self, names: pl.DataFrame, policy: GenePolicy) -> None:
        self._policy = policy
        self._redactor = Redactor(policy.label_language)
        self._blinder = Blinder(names, policy.blinding)

    def with_texts(self, items: pl.DataFrame, texts: Iterable[str]) -> pl.DataFrame:
        """Add `redacted <text>` and `blinded <text>` for each text."""
        for text in texts:
            items = items.with_columns(
                for_each_distinct(self._for_main, "catalogue_id", text).alias(f"redacted {text}")
            )
            items = items.with_columns(
                self._blinder.blind_column("catalogue_id", f"redacted {text}").alias(f"blinded {text}")
            )
        return items

    def redacted(self, text: str) -> str:
        if self._policy.redact_by == "sentence":
            return without_sentences(text, self._redactor.redact)
        return self._redactor.redact(text)

    def needs_no_mask(self, gene: str, text: str) -> bool:
        return self._redactor.redact(text) == text and not self._blinder.names_the_gene(gene, text)

    def _for_main(self, gene: str, text: str) -> str:
        redacted = self.redacted(text)
        if self._policy.blind_by == "sentence":
            return without_sentences(redacted, partial(self._blinder.blind, gene))
        return redacted


class GeneOptions(Strict):
    crowd: CrowdSize = CROWD


def gene_draft(rows: pl.DataFrame, asked: GeneQuestion, task: Task, inputs: Inputs[GenePolicy, GeneOptions]) -> Draft:
    snapshot, texts = inputs.snapshot, list(asked.texts)
    _require_sources(rows, texts, snapshot)
    genes = look_up_genes(rows["gene"], snapshot)
    has_functions = FUNCTIONS in texts_to_look_up(snapshot) and has_catalogue(snapshot)
    functions = FunctionTerms(OntologyFile(snapshot.path("ontology")) if has_functions else None)
    terms = function_terms_of(genes, snapshot, functions) if has_functions else {}

    items = _with_texts(_with_genes(rows, genes), texts, genes, terms, snapshot)
    selection = _one_item_each(items, texts, asked.labels, has_ids="source_id" in rows)
    names = _names_of(selection.kept)
    masker = Masker(names, inputs.policy)
    selection = selection.with_rows(masker.with_texts(selection.kept, texts))
    selection = selection.drop("empty_after_redaction", _all_empty([f"redacted {text}" for text in texts]), "gene")

    labels = list(asked.labels) or selection.kept["label"].unique().sort().to_list()
    has_crowds = has_functions and selection.kept["catalogue_id"].n_unique() >= inputs.options.crowd
    crowd = inputs.options.crowd if has_crowds else None
    if has_crowds:
        selection = selection.with_rows(_with_coarse_evidence(selection.kept, terms, functions, masker))
    needs = f"a catalogue of genes, the sources annotations and ontology, and {inputs.options.crowd} genes"
    return Draft(
        selection,
        gene_tables(asked, labels, crowd),
        names,
        partial(_arrange, asked=asked, labels=labels, crowd=crowd, functions=functions, masker=masker),
        facts={"question": asked.question, "has_catalogue": has_catalogue(snapshot)},
        left_out={} if has_crowds else {"The coarse pair": needs},
        task=task.model_copy(update={"labels": labels, "recall": COARSE_PAIR if has_crowds else task.recall}),
    )


def _require_sources(rows: pl.DataFrame, texts: Sequence[str], snapshot: Snapshot) -> None:
    for text in texts:
        if text not in rows and not (text in texts_to_look_up(snapshot) and has_catalogue(snapshot)):
            roles = " and ".join(LOOKED_UP.get(text, ["a table with that column"]))
            raise InputError(
                f"The text {text!r} needs {roles}, and hgnc or gene_info. Give each with --source ROLE=FILE."
            )


def _with_genes(rows: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    known = genes.rename({"name": "full name", "symbols": "all symbols", "full_names": "full names"}).drop(
        "uniprot_ids"
    )
    known = known.rename({"symbol": "gene", "given": "given gene"})
    items = rows.rename({"gene": "given gene"}).join(known, on="given gene", how="left", maintain_order="left")
    defaults = {"source_id": pl.coalesce("gene", "given gene"), "aliases": pl.lit([], pl.List(pl.String))}
    group = pl.coalesce("group", "catalogue_id") if "group" in rows else pl.col("catalogue_id")
    return items.with_columns(group=group, **{name: value for name, value in defaults.items() if name not in rows})


def _with_texts(
    items: pl.DataFrame, texts: Sequence[str], genes: pl.DataFrame, terms: dict[int, dict[str, str]], snapshot: Snapshot
) -> pl.DataFrame:
    if SUMMARY in texts and SUMMARY not in items:
        items = items.with_columns(summaries_of(genes, snapshot).alias(SUMMARY))
    if FUNCTIONS in texts and FUNCTIONS not in items:
        listed = {gene_id: ". ".join(sorted(set(named.values()))) for gene_id, named in terms.items()}
        items = items.with_columns(
            pl.col("gene_id").replace_strict(listed, default="", return_dtype=pl.String).alias(FUNCTIONS)
        )
    return items.with_columns(without_colour_codes(pl.col(texts)).fill_null(""))


def _one_item_each(items: pl.DataFrame, texts: Sequence[str], labels: Sequence[str], *, has_ids: bool) -> Selection:
    """Drop the rows that make no item, each with its reason.

    Without ids, each gene is one item. Rows are sorted, so that the table's order does not decide which stays.
    """
    label, content = pl.col("label"), pl.struct("catalogue_id", *texts)
    is_known = label.is_in(labels).fill_null(False) if labels else label.is_not_null()
    identity = pl.col("source_id" if has_ids else "catalogue_id")
    return (
        Selection.of(items.sort("source_id", *texts, "label", "given gene", "group"))
        .drop("no_gene", pl.col("given gene").is_null())
        .drop("unknown_gene", pl.col("catalogue_id").is_null(), "given gene")
        .drop("no_id", pl.col("source_id").is_null(), "gene")
        .drop("other_label", ~is_known, "label")
        .drop("empty_text", _all_empty(texts), "gene")
        .drop(
            "conflicting_labels", (label.n_unique().over(identity) > 1) | (label.n_unique().over(content) > 1), "gene"
        )
        .drop("duplicate", ~identity.is_first_distinct(), "gene")
        .drop("duplicate", ~content.is_first_distinct(), "gene")
    )


def _all_empty(columns: Sequence[str]) -> pl.Expr:
    return pl.all_horizontal(
        pl.col(name).str.replace_all(TEXT_MASK, "", literal=True).str.contains(r"\w").not_() for name in columns
    )


def _names_of(items: pl.DataFrame) -> pl.DataFrame:
    """List the catalogue's names, and those in the table. An id in place of a symbol is no name."""
    genes = items.select("catalogue_id", "given gene", "aliases", "all symbols", "full names").unique()
    given = pl.concat_list(pl.when(~pl.col("given gene").str.contains(r"^\d+$")).then("given gene"), "aliases")
    lists = {True: pl.concat_list("all symbols", given.list.eval(pl.element().filter(~pl.element().str.contains(" "))))}
    lists[False] = pl.concat_list("full names", given.list.eval(pl.element().filter(pl.element().str.contains(" "))))
    return pl.concat(
        genes.select(gene="catalogue_id", name=names, is_symbol=is_symbol).explode("name").drop_nulls().unique()
        for is_symbol, names in lists.items()
    )


def _with_coarse_evidence(
    items: pl.DataFrame, terms: dict[int, dict[str, str]], functions: FunctionTerms, masker: Masker
) -> pl.DataFrame:
    genes = items.select("catalogue_id", "gene_id").unique()
    widened = [
        functions.widened(terms.get(gene_id, {}).items(), partial(masker.needs_no_mask, gene))
        for gene, gene_id in genes.iter_rows()
    ]
    genes = genes.select("catalogue_id", pl.Series("widened", widened, pl.List(pl.String)))
    items = items.with_columns(for_each_distinct(masker.redacted, "full name").alias("redacted full name"))
    return items.join(genes, on="catalogue_id", maintain_order="left")


def _arrange(
    items: pl.DataFrame,
    asked: GeneQuestion,
    labels: Sequence[str],
    crowd: int | None,
    functions: FunctionTerms,
    masker: Masker,
) -> pl.DataFrame:
    items = items.with_columns(swapped_symbols(items, "catalogue_id", "gene", masker.needs_no_mask))
    if asked.match_on:
        items = items.with_columns(pl.col(asked.match_on).fill_null(""))
        items = items.with_columns(in_matched=matched(items, asked.match_on, labels))
    if crowd is not None:
        shared = shared_evidence(items, "catalogue_id", ["widened"], crowd)
        items = items.hstack(shared.select(functions.worded("shared_widened").alias("shared functions")))
    return items
