"""From a table's rows to redacted and blinded items, with the configs that they can support."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Literal

import polars as pl
from pydantic import Field, JsonValue

from bioblind._core.errors import CheckError, InputError
from bioblind._core.frames import for_each_distinct, lists_of
from bioblind._core.hashing import hashed
from bioblind._core.settings import Pattern, Strict
from bioblind._dataset import FAMILY, JOINT, LOOKALIKE, TEXT_MASK
from bioblind._dataset.dating import Dating
from bioblind._dataset.declaration import Draft, Inputs, Split
from bioblind._dataset.selection import Selection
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
from bioblind._entities.question import GeneQuestion, write_prompt
from bioblind._items import Evidence, Identity, Item, Text, standard_draft
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources.gene_ontology import OntologyFile
from bioblind._sources.recipe import PUBLISHED
from bioblind._sources.synonyms import SYNONYMS
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.crowds import CROWD, CrowdSize, FunctionTerms
from bioblind.redaction.label_language import Redactor, without_matches, without_sentences
from bioblind.redaction.masking import Masker
from bioblind.redaction.policy import BlindingPolicy, LabelLanguagePolicy
from bioblind.redaction.variant_names import own_changes

_BETWEEN_VALUES = re.compile(r"[|;\n]")
_FEWEST_WORDS_TO_JUDGE = 300
_NO_NAME, _TWINS = "no full name", "given look-alikes"

Unit = Literal["word", "sentence"]


class GenePolicy(Strict):
    """How the texts of a gene table are redacted and blinded."""

    label_language: LabelLanguagePolicy
    remove: list[Pattern] = Field(default_factory=list)
    """Regular expressions whose matches are taken out first, and leave no mark."""
    redact_by: Unit = "word"
    """A word becomes a mask. A sentence is removed whole, and leaves no mark."""
    blind_by: Unit = "word"
    """A sentence that names the gene is removed from the main config too, so that both show the same evidence."""
    blinding: BlindingPolicy = BlindingPolicy()


class GeneOptions(Strict):
    crowd: CrowdSize = CROWD


def draft_table(rows: pl.DataFrame, asked: GeneQuestion, inputs: Inputs[GenePolicy, GeneOptions]) -> Draft:
    """Look up a table's names, mask its texts, and say what an item is."""
    snapshot, policy = inputs.snapshot, inputs.policy
    _require_sources(rows, asked, snapshot)
    known = look_up_names(pl.concat(rows.select(asked.each("gene"))), snapshot, asked.entity, asked.synonym_columns)
    has_functions = FUNCTIONS in _texts_to_look_up(asked, snapshot)
    functions = FunctionTerms(OntologyFile(snapshot.path("ontology")) if has_functions else None)
    terms = function_terms_of(known, snapshot, functions) if has_functions else {}

    selection = select_items(rows, asked, known, terms, snapshot)
    if inputs.previewed:
        turn = hashed("preview", "source_id").rank().over("label")
        selection = selection.drop("not_selected", turn > inputs.previewed)
    names = names_of(selection.kept, asked, known)
    changes = _changes_of(names, selection.kept, asked) if asked.entity == "variant" else None
    masker = Masker(
        Blinder(names.drop("item").unique(), policy.blinding),
        Redactor(policy.label_language),
        masks=asked.masks,
        full_names=asked.entity != "gene",  # only a gene's full name has a kind that may stay
        changes=None if changes is None else dict(changes.select("gene", "name").rows()),
    )
    if changes is not None:
        names = pl.concat([names, changes.explode("name").drop_nulls()])
    selection = selection.with_rows(_mask_texts(selection.kept, asked, masker, policy))
    if not inputs.previewed:
        _require_most_text(selection.kept, asked)
    selection = selection.drop("empty_after_redaction", all_empty([f"redacted {text}" for text in asked.texts]), "gene")
    _require_two_classes(selection)

    items = selection.kept.with_columns(pl.col(asked.match_on).fill_null(""), pl.lit("").alias(_NO_NAME))
    labels = list(asked.labels) or items["label"].unique().sort().to_list()
    if has_twins := asked.each("given lookalike")[0] in items:
        items = items.with_columns(pl.concat_str(asked.each("given lookalike"), separator=JOINT).alias(_TWINS))
    identity = Identity(
        key="catalogue_id",
        symbol="gene",
        names=names.drop("gene").rename({"item": "gene"}),
        entity=asked.entity,
        full_name=_NO_NAME if asked.entity == "gene" else None,
        catalogue=None if has_twins else gene_list(known, snapshot),
        lookalike=_TWINS if has_twins else None,
    )

    evidence, left_out = None, {}
    if asked.crowd_on:
        items = _list_values(items, asked, masker)
        evidence = _evidence(asked, labels, asked.crowd_on, inputs.options.crowd)
    elif has_functions:
        items = _list_functions(items, terms, functions, masker)
        evidence = _evidence(asked, labels, {FUNCTIONS: "Molecular functions"}, inputs.options.crowd)
        evidence = replace(evidence, describe_list=functions.worded)
    else:
        of_genes = ", or a catalogue of genes and the sources annotations and ontology" * (asked.entity == "gene")
        left_out["The coarse pair"] = f"the key crowd_on{of_genes}"

    dating = None
    if asked.is_dated:
        dating = Dating(labels=labels, kinds=asked.match_on, needs="later items of every class, and earlier ones")
        items = dating.from_days(items, PUBLISHED)

    shown = {**asked.context, **asked.texts}
    item = Item(
        prompt=write_prompt(asked, labels, shown),
        identity=identity,
        texts={text: Text(f"redacted {text}", f"blinded {text}", original=text) for text in shown},
        context=list(asked.context),
        evidence=evidence,
        dating=dating,
        symbol_only=True,
    )
    key = ["gene", "catalogue_id", "swapped_gene", LOOKALIKE, FAMILY, *asked.match_on]
    drafted = standard_draft(selection.with_rows(items), item, masker, splits=_splits(asked, labels), key=key)
    facts: dict[str, JsonValue] = {
        "question": asked.question,
        "has_catalogue": has_catalogue(snapshot),
        **_coverage(items, known, snapshot),
    }
    return replace(drafted, facts=facts, left_out={**left_out, **drafted.left_out}, labels=labels)


def _changes_of(names: pl.DataFrame, items: pl.DataFrame, asked: GeneQuestion) -> pl.DataFrame:
    """List each variant's changes in HGVS notation as its `name`. An item about one variant may give more in prose."""
    prose = pl.concat_str(pl.lit(""), *(asked.texts if asked.members == 1 else []), separator=" ", ignore_nulls=True)
    texts = items.select(item="catalogue_id", prose=prose).unique("item", keep="first")
    named = names.group_by("item", "gene").agg(pl.col("name").sort().str.join(", ")).join(texts, on="item")
    changes = lists_of("name", list(map(own_changes, named["name"], named["prose"])))
    return named.select("item", "gene", changes, is_symbol=True).sort("item", "gene")


def _evidence(asked: GeneQuestion, labels: list[str], headings: Mapping[str, str], crowd: int) -> Evidence:
    full_name = {"name": "Name"} if asked.entity == "gene" else {}
    prompt = write_prompt(asked, labels, {**full_name, **asked.context, **headings})
    return Evidence(prompt=prompt, columns={name: f"listed {name}" for name in headings}, crowd=crowd)


def _splits(asked: GeneQuestion, labels: list[str]) -> list[Split]:
    description = "Equal classes wherever the matched-on columns agree, so they give nothing away"
    needs = "items of every class that agree in the matched-on columns"
    return [Split("matched", description, needs, asked.match_on, True, labels)] if asked.match_on else []


def _mask_texts(items: pl.DataFrame, asked: GeneQuestion, masker: Masker, policy: GenePolicy) -> pl.DataFrame:
    """Add `redacted <text>` and `blinded <text>` for each text. A context loses no sentence."""

    def for_main(item: str, text: str) -> str:
        text = without_matches(text, policy.remove) if policy.remove else text
        redacted = without_sentences(text, masker.redact) if policy.redact_by == "sentence" else masker.redact(text)
        return without_sentences(redacted, partial(masker.blind, item)) if policy.blind_by == "sentence" else redacted

    redacted = {
        **{text: for_each_distinct(masker.redact, text) for text in asked.context},
        **{text: for_each_distinct(for_main, "catalogue_id", text) for text in asked.texts},
    }
    for text, column in redacted.items():
        items = items.with_columns(column.alias(f"redacted {text}"))
        items = items.with_columns(
            for_each_distinct(masker.blind, "catalogue_id", f"redacted {text}").alias(f"blinded {text}")
        )
    return items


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


def _require_most_text(items: pl.DataFrame, asked: GeneQuestion) -> None:
    """Stop a build that would pass its checks because little is left to read."""

    def count_words(prefix: str) -> int:
        texts = (items[f"{prefix}{text}"].str.replace_all(TEXT_MASK, "", literal=True) for text in asked.texts)
        return sum(int(text.str.count_matches(r"\w+").sum()) for text in texts)

    before, after = count_words(""), count_words("redacted ")
    if before >= _FEWEST_WORDS_TO_JUDGE and 2 * after < before:
        raise CheckError(
            f"Only {after / before:.0%} of the texts' words would be left, so most of the evidence is lost. Take out "
            'less: redact and blind by "word", and cut codes or a closing verdict with `remove`.'
        )


def _require_two_classes(selection: Selection) -> None:
    if selection.kept["label"].n_unique() == 1:
        raise InputError(
            f"Only the class {selection.kept['label'][0]!r} is left, expected two or more. Dropped: {selection.losses}."
        )


def _coverage(items: pl.DataFrame, known: pl.DataFrame, snapshot: Snapshot) -> dict[str, int]:
    """Count the table's distinct names, and those that the table of synonyms knows, for the card."""
    if SYNONYMS not in snapshot:
        return {}
    used = known.filter(pl.col("given").is_in(pl.concat(items.select("^given member.*$")).implode()))
    return {
        "named": used["catalogue_id"].n_unique(),
        "with_synonyms": used.filter("has_synonyms")["catalogue_id"].n_unique(),
    }


def _list_functions(
    items: pl.DataFrame, terms: dict[int, dict[str, str]], functions: FunctionTerms, masker: Masker
) -> pl.DataFrame:
    """Add `listed functions`: the gene's, and all that are above them."""
    genes = items.select("catalogue_id", "gene_id").unique()
    propagated = [
        functions.propagate(terms.get(gene_id, {}).items(), partial(masker.needs_mask, gene))
        for gene, gene_id in genes.iter_rows()
    ]
    genes = genes.select("catalogue_id", lists_of(f"listed {FUNCTIONS}", propagated))
    return items.join(genes, on="catalogue_id", maintain_order="left")


def _list_values(items: pl.DataFrame, asked: GeneQuestion, masker: Masker) -> pl.DataFrame:
    """Add `listed <column>` for each of `crowd_on`: a cell's values, less those that would need a mask."""

    def fair_values(item: str, cell: str | None) -> list[str]:
        values = {value.strip() for value in _BETWEEN_VALUES.split(cell or "")}
        return sorted(value for value in values if value and not masker.needs_mask(item, value))

    return items.with_columns(
        lists_of(f"listed {name}", list(map(fair_values, items["catalogue_id"], items[name])))
        for name in asked.crowd_on
    )
