"""From a table's rows to redacted and blinded items."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.frames import for_each_distinct
from bioblind._core.settings import Strict
from bioblind._dataset import FAMILY, LOOKALIKE, LOOKALIKE_CONFIG, TEXT_MASK
from bioblind._dataset.declaration import Draft, Inputs
from bioblind._dataset.selection import Selection, matched
from bioblind._dataset.task import Task
from bioblind._genes.catalogue import (
    FUNCTIONS,
    LOOKED_UP,
    SUMMARY,
    function_terms_of,
    gene_list,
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
from bioblind.redaction.lookalikes import draw_lookalikes
from bioblind.redaction.policy import BlindingPolicy, LabelLanguagePolicy
from bioblind.redaction.swapping import swapped_symbols

Unit = Literal["word", "sentence"]

_CONTEXT = "whole context"
_COARSE_PAIR, _SYMBOL_ONLY = "The coarse pair", "The config symbol_only"
_LOOKALIKES = f"The config {LOOKALIKE_CONFIG}"

REASONS = {
    "no_gene": "The row names no gene",
    "ambiguous_gene": "The catalogue has several genes of that name",
    "unknown_gene": "The catalogue of genes lacks it",
    "no_id": "The row has no id",
    "unlabelled": "The label is empty, or marked as missing",
    "other_label": "The label is not one of the task's",
    "conflicting_labels": "Another row is the same item, or asks the same question, and has another label",
    "duplicate": "Another row is the same item, or asks the same question",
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

    def with_texts(self, items: pl.DataFrame, asked: GeneQuestion) -> pl.DataFrame:
        """Add `redacted <text>` and `blinded <text>` for each text, and `_CONTEXT`. A context loses no sentence."""
        redacted = {
            **{text: self._redactor.redact_column(text) for text in asked.context},
            **{text: for_each_distinct(self._for_main, "catalogue_id", text) for text in asked.texts},
        }
        for text, column in redacted.items():
            items = items.with_columns(column.alias(f"redacted {text}"))
            blinded = self._blinder.blind_column("catalogue_id", f"redacted {text}")
            items = items.with_columns(blinded.alias(f"blinded {text}"))
        context = [pl.col(f"blinded {text}") for text in asked.context] or [pl.lit("")]
        return items.with_columns(pl.concat_str(context, separator=" | ").alias(_CONTEXT))

    def with_lookalikes(self, items: pl.DataFrame, catalogue: pl.DataFrame | None) -> pl.DataFrame:
        """Add each item's look-alike, and its family, which holds only items of one context."""
        drawn = draw_lookalikes(items["catalogue_id"], catalogue, self._blinder, self._redactor)
        items = items.join(drawn, left_on="catalogue_id", right_on="gene", how="left", maintain_order="left")
        return items.with_columns(pl.concat_str(FAMILY, _CONTEXT, separator=" ").str.strip_chars())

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

    items = _with_ids(_with_texts(_with_genes(rows, genes), asked, genes, terms, snapshot), asked)
    selection = _one_item_each(_usable(items, asked), asked)
    names = _names_of(selection.kept)
    masker = Masker(names, inputs.policy)
    selection = selection.with_rows(masker.with_texts(selection.kept, asked))
    selection = selection.drop("empty_after_redaction", _all_empty([f"redacted {text}" for text in texts]), "gene")
    _require_two_classes(selection)

    left_out = _unsupported(selection.kept, asked, inputs.options.crowd, has_functions=has_functions)
    crowd = None if _COARSE_PAIR in left_out else inputs.options.crowd
    if crowd:
        selection = selection.with_rows(_with_coarse_evidence(selection.kept, terms, functions, masker))
    selection = selection.with_rows(masker.with_lookalikes(selection.kept, gene_list(genes, snapshot)))
    has_named_side = crowd or _SYMBOL_ONLY not in left_out
    if not (has_named_side and selection.kept[LOOKALIKE].count()):
        left_out[_LOOKALIKES] = "a test of recall, and a catalogue with other genes whose names mean the same"
    labels = list(asked.labels) or selection.kept["label"].unique().sort().to_list()
    return Draft(
        selection,
        gene_tables(
            asked,
            labels,
            crowd,
            has_symbol_only=_SYMBOL_ONLY not in left_out,
            has_lookalikes=_LOOKALIKES not in left_out,
        ),
        names,
        partial(_arrange, asked=asked, labels=labels, crowd=crowd, functions=functions, masker=masker),
        facts={"question": asked.question, "has_catalogue": has_catalogue(snapshot)},
        left_out=left_out,
        task=task.model_copy(update={"labels": labels, "recall": COARSE_PAIR if crowd else task.recall}),
    )


def _require_sources(rows: pl.DataFrame, texts: Sequence[str], snapshot: Snapshot) -> None:
    for text in texts:
        if text not in rows and not (text in texts_to_look_up(snapshot) and has_catalogue(snapshot)):
            roles = " and ".join(LOOKED_UP.get(text, ["a table with that column"]))
            raise InputError(
                f"The text {text!r} needs {roles}, and hgnc or gene_info. Give each with --source ROLE=FILE."
            )
    if not has_catalogue(snapshot) and "aliases" not in rows:
        raise InputError(
            "No source gives the genes' other names, so those would stay in the blinded text. Give --source hgnc=FILE "
            "or --source gene_info=FILE, or name their columns in `aliases`. If the texts use none, write aliases = []."
        )


def _require_two_classes(selection: Selection) -> None:
    if selection.kept["label"].n_unique() == 1:
        raise InputError(
            f"Only the class {selection.kept['label'][0]!r} is left, expected two or more. Dropped: {selection.losses}."
        )


def _unsupported(items: pl.DataFrame, asked: GeneQuestion, crowd: int, *, has_functions: bool) -> dict[str, str]:
    """Name the configs that these items cannot support, each with what it needs."""
    left_out = {}
    contexts = items.group_by(context=_CONTEXT).agg(genes=pl.col("catalogue_id").n_unique())
    if not has_functions or contexts.is_empty():
        left_out[_COARSE_PAIR] = "a catalogue of genes, and the sources annotations and ontology"
    elif (rare := contexts.filter(pl.col("genes") < crowd)["context"].sort()).len():
        where = f" in each context, which {listing(map(repr, rare), 3)} lacks" if asked.context else ""
        left_out[_COARSE_PAIR] = f"{crowd} genes{where}"
    if items.select((pl.col("label").n_unique().over("catalogue_id", _CONTEXT) > 1).any()).item():
        left_out[_SYMBOL_ONLY] = "one label for each gene, or a `context` that tells a gene's items apart"
    return left_out


def _with_genes(rows: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    names = {
        "given": "given gene",
        "symbol": "gene",
        "name": "full name",
        "symbols": "all symbols",
        "full_names": "full names",
    }
    known = genes.unique("given", keep="none").rename(names).drop("uniprot_ids", "taxon", strict=False)
    items = rows.rename({"gene": "given gene"}).join(known, on="given gene", how="left", maintain_order="left")
    return items.with_columns(
        pl.col("given gene")
        .is_in(genes.filter(pl.col("given").is_duplicated())["given"].implode())
        .alias("is ambiguous"),
        group=pl.coalesce("group", "catalogue_id") if "group" in rows else "catalogue_id",
        aliases="aliases" if "aliases" in rows else pl.lit([], pl.List(pl.String)),
    )


def _with_texts(
    items: pl.DataFrame, asked: GeneQuestion, genes: pl.DataFrame, terms: dict[int, dict[str, str]], snapshot: Snapshot
) -> pl.DataFrame:
    if SUMMARY in asked.texts and SUMMARY not in items:
        items = items.with_columns(summaries_of(genes, snapshot).alias(SUMMARY))
    if FUNCTIONS in asked.texts and FUNCTIONS not in items:
        listed = {gene_id: ". ".join(sorted(set(named.values()))) for gene_id, named in terms.items()}
        items = items.with_columns(
            pl.col("gene_id").replace_strict(listed, default="", return_dtype=pl.String).alias(FUNCTIONS)
        )
    return items.with_columns(without_colour_codes(pl.col([*asked.context, *asked.texts])).fill_null(""))


def _with_ids(items: pl.DataFrame, asked: GeneQuestion) -> pl.DataFrame:
    """Make `source_id` of the gene, its context and the table's id. An id that no other item has stays as it is."""
    parts = [pl.coalesce("gene", "given gene"), *map(pl.col, asked.context)]
    if "source_id" not in items:
        return items.with_columns(source_id=pl.concat_str(parts, separator=" | "))
    is_unique = pl.concat_str(parts, separator=" | ").drop_nulls().n_unique().over("source_id") <= 1
    whole = pl.concat_str(*parts, "source_id", separator=" | ")
    return items.with_columns(source_id=pl.when(is_unique).then("source_id").otherwise(whole))


def _usable(items: pl.DataFrame, asked: GeneQuestion) -> Selection:
    """Drop the rows that make no item. They are sorted, so that the table's order does not decide which stays."""
    label = pl.col("label")
    return (
        Selection.of(items.sort("source_id", *asked.texts, "label", "given gene", "group"))
        .drop("no_gene", pl.col("given gene").is_null())
        .drop("ambiguous_gene", pl.col("is ambiguous"), "given gene")
        .drop("unknown_gene", pl.col("catalogue_id").is_null(), "given gene")
        .drop("no_id", pl.col("source_id").is_null(), "gene")
        .drop("unlabelled", label.is_null(), "gene")
        .drop("other_label", ~label.is_in(asked.labels or items["label"].implode()), "label")
        .drop("empty_text", _all_empty(list(asked.texts)), "gene")
    )


def _one_item_each(usable: Selection, asked: GeneQuestion) -> Selection:
    """Drop the rows that repeat or contradict another. If most do, the columns cannot be what the author meant."""
    item, question = pl.col("source_id"), pl.struct("catalogue_id", *asked.context, *asked.texts)
    labels = pl.col("label").n_unique()
    distinct = (
        usable.drop("conflicting_labels", (labels.over(item) > 1) | (labels.over(question) > 1), "gene")
        .drop("duplicate", ~item.is_first_distinct(), "gene")
        .drop("duplicate", ~question.is_first_distinct(), "gene")
    )
    if 2 * distinct.kept.height < usable.kept.height:
        raise InputError(
            f"Only {distinct.kept.height:,} of {usable.kept.height:,} usable rows would be kept, because "
            f"{distinct.counts['conflicting_labels']:,} contradict another and {distinct.counts['duplicate']:,} repeat "
            "one. Rows are one item if they have the same gene, context and id, or the same gene, context and texts. "
            "Name the columns that tell them apart in `context`, or in `id` and `text`."
        )
    return distinct


def _all_empty(columns: Sequence[str]) -> pl.Expr:
    if not columns:
        return pl.lit(False)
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
        shared = shared_evidence(items, "catalogue_id", [_CONTEXT, "widened"], crowd)
        items = items.hstack(shared.select(functions.worded("shared_widened").alias("shared functions")))
    return items
