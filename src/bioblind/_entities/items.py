"""From a table's rows to one item for each question, with every name that its text must lack."""

from collections.abc import Sequence

import polars as pl

from bioblind._core.errors import InputError
from bioblind._core.frames import lists_of
from bioblind._dataset import JOINT, OTHER_IDS, TEXT_MASK
from bioblind._dataset.selection import Selection
from bioblind._entities.catalogue import FUNCTIONS, SUMMARY, has_catalogue, is_short_name, summaries_of
from bioblind._entities.question import GeneQuestion
from bioblind._io.lists import forms_of
from bioblind._io.markup import cleaned
from bioblind._io.tables.cells import as_id
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources.recipe import PUBLISHED, UNWANTED

_ITEM = "same item"

REASONS = {
    "not_selected": "The recipe's `where` leaves it out",
    "no_gene": "The row has no name",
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


def select_items(
    rows: pl.DataFrame, asked: GeneQuestion, known: pl.DataFrame, terms: dict[int, dict[str, str]], snapshot: Snapshot
) -> Selection:
    """Choose the items. `known` is what the catalogue says of the rows' names, and `terms` are the genes' functions."""
    items = _with_members(rows, asked, known)
    items = _with_texts(items, asked, known, terms, snapshot)
    if asked.is_dated:
        items = _with_earliest_dates(items, asked)
    return _one_item_each(_usable(_with_ids(items, asked, snapshot), asked), asked)


def _with_members(rows: pl.DataFrame, asked: GeneQuestion, known: pl.DataFrame) -> pl.DataFrame:
    """Look up each member. `gene`, `given gene` and `catalogue_id` join those of all the members."""
    certain = known.unique("given", keep="none")
    given, ids = asked.each("given member"), asked.each("id of member")
    items = rows.rename(dict(zip(asked.each("gene"), given, strict=True)))

    def looked_up(column: str) -> list[pl.Expr]:
        found = certain[column]
        return [
            pl.col(name).replace_strict(certain["given"], found, default=None, return_dtype=found.dtype)
            for name in given
        ]

    ambiguous = known.filter(pl.col("given").is_duplicated())["given"].implode()
    items = items.with_columns(
        *(member.alias(name) for member, name in zip(looked_up("catalogue_id"), ids, strict=True)),
        pl.concat_str(given, separator=JOINT).alias("given gene"),
        pl.any_horizontal(pl.col(given).is_in(ambiguous)).alias("is ambiguous"),
        gene=pl.concat_str(looked_up("symbol"), separator=JOINT),
        gene_id=looked_up("gene_id")[0],
    )
    in_any_order = pl.concat_list(ids).list.sort().list.join(JOINT, ignore_nulls=False)
    return items.with_columns(
        catalogue_id=pl.concat_str(ids, separator=JOINT),
        group=pl.coalesce("group", in_any_order) if "group" in rows else in_any_order,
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
    return items.with_columns(cleaned(pl.col(text)).fill_null("") for text in {**asked.context, **asked.texts})


def _with_earliest_dates(items: pl.DataFrame, asked: GeneQuestion) -> pl.DataFrame:
    """Date each row by the first on its name and context, whatever that said. A row with no date may be the first."""
    earliest = pl.when(~pl.col(PUBLISHED).has_nulls()).then(pl.col(PUBLISHED).min())
    return items.with_columns(earliest.over("catalogue_id", *asked.context))


def _with_ids(items: pl.DataFrame, asked: GeneQuestion, snapshot: Snapshot) -> pl.DataFrame:
    """Make `source_id` from a row's own name, context and id. An id that holds the other two stands alone."""
    name = pl.coalesce("gene", "given gene") if has_catalogue(snapshot) else pl.col("given gene")
    given_id = [pl.col("source_id")] if "source_id" in items else []
    rest = [*(as_id(pl.col(text)) for text in asked.context), *given_id]
    whole = pl.concat_str(name, *rest, separator=JOINT)
    if given_id:
        holds = pl.col("source_id").str.split(JOINT).list.contains
        says_all = pl.all_horizontal(
            holds(pl.col("catalogue_id")) | holds(pl.col("given gene")),
            *(holds(pl.col(text)) for text in asked.context),
        )
        whole = pl.when(says_all).then("source_id").otherwise(whole)
    items = items.with_columns(
        pl.concat_str("catalogue_id", *rest, separator=JOINT).alias(_ITEM), whole.alias("whole id")
    )
    # An erratum may give the table's id alone, or that of a row which is dropped as the same item.
    other_ids = pl.concat_list(
        pl.col("whole id").unique().over(pl.coalesce(_ITEM, "whole id"), mapping_strategy="join"), *given_id
    )
    return items.with_columns(other_ids.alias(OTHER_IDS), source_id="whole id")


def _usable(items: pl.DataFrame, asked: GeneQuestion) -> Selection:
    """Drop the rows that make no item. They are sorted, so that the table's order does not decide which stays."""
    label = pl.col("label")
    rows = Selection.of(items.sort("source_id", *asked.texts, "label", "given gene", "group"))
    return (
        (rows.drop("not_selected", pl.col(UNWANTED).is_not_null(), UNWANTED) if UNWANTED in items else rows)
        .drop("no_gene", pl.col("given gene").is_null())
        .drop("ambiguous_gene", pl.col("is ambiguous"), "given gene")
        .drop("unknown_gene", pl.col("catalogue_id").is_null(), "given gene")
        .drop("no_id", pl.col("source_id").is_null(), "gene")
        .drop("unlabelled", label.is_null(), "gene")
        .drop("other_label", ~label.is_in(asked.labels or items["label"].implode()), "label")
        .drop("empty_text", all_empty(list(asked.texts)), "gene")
    )


def _one_item_each(usable: Selection, asked: GeneQuestion) -> Selection:
    """Drop the rows that repeat or contradict another. If most do, the columns cannot be what the author meant."""
    item, question = pl.col(_ITEM), pl.struct("catalogue_id", *asked.context, *asked.texts)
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
            "one. Rows are one item if they have the same name, context and id, or the same name, context and texts. "
            "Name the columns that tell them apart in `context`, or in `id` and `text`."
        )
    return distinct


def all_empty(columns: Sequence[str]) -> pl.Expr:
    if not columns:
        return pl.lit(False)
    return pl.all_horizontal(
        pl.col(name).str.replace_all(TEXT_MASK, "", literal=True).str.contains(r"\w").not_() for name in columns
    )


def names_of(items: pl.DataFrame, asked: GeneQuestion, known: pl.DataFrame) -> pl.DataFrame:
    """List each member's names, from the catalogue and the table, and its `item`. An id in place of a name is none."""
    columns = zip(asked.each("id of member"), asked.each("given member"), asked.each("aliases"), strict=True)
    members = pl.concat(
        items.select(
            item="catalogue_id",
            gene=member,
            given=given,
            aliases=aliases if aliases in items else pl.lit([], pl.List(pl.String)),
        ).unique()
        for member, given, aliases in columns
    ).join(known.select("given", "symbols", "full_names"), on="given")
    forms = [[] if given.isdigit() else forms_of(given) for given in members["given"]]
    members = members.with_columns(lists_of("forms", forms))
    in_table = pl.concat_list("forms", "aliases")
    is_symbol = is_short_name(pl.element(), asked.entity)
    lists = {
        True: pl.concat_list("symbols", in_table.list.eval(pl.element().filter(is_symbol))),
        False: pl.concat_list("full_names", in_table.list.eval(pl.element().filter(~is_symbol))),
    }
    return pl.concat(
        members.select("item", "gene", name=names, is_symbol=kind).explode("name").drop_nulls().unique()
        for kind, names in lists.items()
    )
