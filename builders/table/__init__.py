"""The dataset that a recipe describes."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from bioblind._sources import Source
from bioblind._sources.recipe import ROLE, Recipe, read_recipe, read_rows, stored_recipe
from bioblind.authoring import (
    Dataset,
    GenePolicy,
    GeneQuestion,
    LabelLanguagePolicy,
    Snapshot,
    gene_dataset,
    texts_to_look_up,
)

_TELLING_LETTERS = 8  # a shorter word begins too many others


class RecipePolicy(GenePolicy):
    """The recipe is part of the policy, and so of the manifest."""

    recipe: Recipe


def dataset_from_file(path: Path) -> Dataset:
    return dataset_from(read_recipe(path))


def dataset_in(policy: Mapping[str, object]) -> Dataset | None:
    """Declare the dataset of a stored release. None unless a recipe made it."""
    stored = policy.get("recipe")
    return None if stored is None else dataset_from(stored_recipe(stored))


def dataset_from(recipe: Recipe) -> Dataset:
    def read(snapshot: Snapshot) -> pl.DataFrame:
        return read_rows(recipe, snapshot.path(ROLE), texts_to_look_up(snapshot))

    terms = [f"{term}*" if len(term) >= _TELLING_LETTERS and term[-1].isalpha() else term for term in recipe.redact]
    source = Source(
        role=ROLE,
        title="The author's table",
        homepage="",
        licence=recipe.licence or "unknown",
        hub_licence=recipe.hub_licence,
        citation=recipe.citation,
        redistributable=recipe.licence is not None,
    )
    return gene_dataset(
        name=recipe.name,
        title=recipe.name,
        source=source,
        read=read,
        asked=GeneQuestion(
            question=recipe.question,
            texts=recipe.text_fields,
            context=recipe.context_fields,
            crowd_on=recipe.crowd_fields,
            is_dated=recipe.date is not None,
            entity=recipe.entity,
            members=len(recipe.gene),
            synonym_columns=recipe.synonyms,
            labels=list(dict.fromkeys(recipe.labels.values())),
            match_on=list(recipe.match_fields),
        ),
        policy=RecipePolicy(
            recipe=recipe,
            label_language=LabelLanguagePolicy(terms=terms, inflections=True),
            remove=recipe.remove,
            redact_by=recipe.redact_by,
            blind_by=recipe.blind_by,
        ),
        lexicon=[term.lstrip("#!") for term in dict.fromkeys([*terms, *recipe.redact])],
        evidence_phrases=recipe.evidence,
    )
