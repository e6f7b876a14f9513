"""The dataset that a recipe describes."""

from functools import partial
from pathlib import Path

from bioblind._core.settings import parse, read_toml
from bioblind._dataset.declaration import Dataset
from bioblind._genes.declaring import gene_dataset
from bioblind._genes.masking import GenePolicy
from bioblind._genes.question import GeneQuestion
from bioblind._release.manifest import Manifest
from bioblind._sources import Source
from bioblind.builders.table.recipe import Recipe
from bioblind.builders.table.rows import ROLE, read_rows
from bioblind.redaction.policy import LabelLanguagePolicy

_TELLING_LETTERS = 8  # a shorter word begins too many others


class RecipePolicy(GenePolicy):
    """The recipe is part of the policy, and so of the manifest."""

    recipe: Recipe


def dataset_from_file(path: Path) -> Dataset:
    return dataset_from(read_toml(path, Recipe))


def dataset_in(manifest: Manifest) -> Dataset | None:
    """None unless a recipe made the release."""
    stored = manifest.policy.get("recipe")
    return None if stored is None else dataset_from(parse(stored, Recipe, "The manifest's recipe"))


def dataset_from(recipe: Recipe) -> Dataset:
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
        read=partial(read_rows, recipe),
        asked=GeneQuestion(
            question=recipe.question,
            texts=recipe.text_fields,
            labels=list(dict.fromkeys(recipe.labels.values())),
            match_on=list(recipe.match_fields),
        ),
        policy=RecipePolicy(
            recipe=recipe,
            label_language=LabelLanguagePolicy(terms=terms, inflections=True),
            redact_by=recipe.redact_by,
            blind_by=recipe.blind_by,
        ),
        lexicon=[term.lstrip("#!") for term in dict.fromkeys([*terms, *recipe.redact])],
    )
