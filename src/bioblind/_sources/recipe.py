"""An author's table, and the recipe.toml that says which of its columns are the gene, the label and the texts."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

import polars as pl
from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from bioblind._core.errors import InputError, listing, nearest
from bioblind._core.frames import for_each_distinct
from bioblind._core.progress import log
from bioblind._core.settings import Phrase, Strict, as_list, parse
from bioblind._io.foreign import PLACE, read_file
from bioblind._io.lists import names_in, text_in
from bioblind._io.tables.cells import (
    as_classes,
    require,
    require_no_dates,
    require_workable_size,
    spelt_alike,
    without_missing,
    without_missing_labels,
)
from bioblind._io.tables.layout import Layout, header_key
from bioblind._io.text import read_toml

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_OUR_COLUMNS = {
    *("id", "item_id", "source_id", "label", "group", "prompt", "canary", "answer", "gene", "catalogue_id", "gene_id"),
    *("swapped_gene", "name", "aliases", "widened", "in_matched", "config", "run", "model", "prediction", "response"),
    *("confidence", "correct", "outcome", "place", "row", "rank", "len", "crowd", "usable", "strict", "remark"),
    *("row_position", "majority", "family", "lookalike", "lookalike_name", "own_symbol", "own_name", "pair", "leaves"),
}
ROLE = "table"

_MOST_LABELS = 100
_FORMATTED_NUMBER = r"^(?:\d{1,3}(?:[,.'\s]\d{3})+|\d[.,]\d+[eE]\+\d+)$"


Texts = Annotated[list[Text], BeforeValidator(as_list)]


class Recipe(Strict):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
    question: Text
    label: Text
    gene: Text
    text: Annotated[Texts, Field(min_length=1)]
    id: Texts | None = None
    context: Texts = Field(default_factory=list)
    aliases: Texts | None = None
    labels: dict[Text, Text] = Field(default_factory=dict)
    redact: Annotated[list[Phrase], BeforeValidator(as_list)] = Field(default_factory=list)
    redact_by: Literal["word", "sentence"] = "word"
    blind_by: Literal["word", "sentence"] = "word"
    match_on: Texts = Field(default_factory=list)
    group: Text | None = None
    licence: Text | None = None
    citation: str = ""

    @model_validator(mode="after")
    def _keeps_the_label_out(self) -> Self:
        shown = {"text": self.text, "context": self.context, "match_on": self.match_on, "gene": [self.gene]}
        for key, columns in shown.items():
            if header_key(self.label) in map(header_key, columns):
                raise ValueError(f"{key} names the label's column {self.label!r}, expected other columns")
        classes = set(self.labels.values())
        if self.labels and len({label.lower() for label in classes}) < max(2, len(classes)):
            raise ValueError("labels must give at least two classes, which differ in more than case")
        return self

    @property
    def text_fields(self) -> dict[str, str]:
        """Each text's field in the release, with its column in the table."""
        context = set(map(header_key, self.context))
        return _fields((column for column in self.text if header_key(column) not in context), self.context_fields)

    @property
    def context_fields(self) -> dict[str, str]:
        return _fields(self.context, taken=())

    @property
    def match_fields(self) -> dict[str, str]:
        """As `text_fields`. A column of the context keeps its field."""
        in_context = {field: column for field, column in self.context_fields.items() if column in self.match_on}
        others = (column for column in self.match_on if column not in self.context)
        return in_context | _fields(others, taken=[*self.text_fields, *self.context_fields])

    @property
    def hub_licence(self) -> str:
        if self.licence is None:
            return "unknown"
        spelt_as_an_id = re.sub(r"\s+", "-", self.licence.lower())
        is_known = re.fullmatch(
            r"cc0-1\.0|cc-by(?:-nc)?(?:-sa|-nd)?-\d\.\d|mit|apache-2\.0|odbl|odc-by|pddl", spelt_as_an_id
        )
        return spelt_as_an_id if is_known else "other"


def _fields(columns: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for column in dict.fromkeys(columns):
        name = re.sub(r"[^a-z0-9]+", "_", column.lower()).strip("_")
        while (
            not name[:1].isalpha() or name in {*_OUR_COLUMNS, *taken, *fields} or name.startswith(("reply_", "shown_"))
        ):
            name = f"table_{name}"
        fields[name] = column
    return fields


def read_recipe(path: Path) -> Recipe:
    return read_toml(path, Recipe)


def stored_recipe(stored: object) -> Recipe:
    return parse(stored, Recipe, "The manifest's recipe")


def read_rows(recipe: Recipe, path: Path, looked_up: Collection[str]) -> pl.DataFrame:
    """Read the columns that a recipe names. The table may lack the texts that can be `looked_up` elsewhere."""
    rows = read_file(path, _layout(recipe, looked_up))
    require_workable_size(rows, path)
    if rows.is_empty():
        raise InputError(f"{path}: expected the recipe's table, found a header and no rows.")
    rows = rows.with_columns(without_missing(pl.exclude("label", *recipe.context_fields)))
    _check_for_formatted_ids(rows, path)
    require_no_dates(rows.filter(~_are_ids(rows["gene"])), "gene", path)

    ids, aliases = ([name for name in rows.columns if name.startswith(kind)] for kind in ("id ", "alias "))
    values = dict.fromkeys(["gene", "group", *ids, *recipe.context_fields, *recipe.match_fields])
    rows = rows.with_columns(
        *(spelt_alike(rows[name]) for name in values if name in rows),
        *(for_each_distinct(text_in, name).alias(name) for name in recipe.text_fields if name in rows),
        label=_labels(rows["label"], recipe, path),
    )
    if ids:
        rows = rows.with_columns(source_id=pl.concat_str(ids, separator=" | ", ignore_nulls=True).replace("", None))
    if recipe.aliases is not None:
        rows = rows.with_columns(aliases=_listed(rows, aliases))
    return rows.drop(PLACE, *ids, *aliases)


def _layout(recipe: Recipe, looked_up: Collection[str]) -> Layout:
    named = {
        "gene": ("gene", recipe.gene),
        "label": ("label", recipe.label),
        "group": ("group", recipe.group),
        **{field: ("text", column) for field, column in recipe.text_fields.items()},
        **{field: ("context", column) for field, column in recipe.context_fields.items()},
        **{f"id {number}": ("id", column) for number, column in enumerate(recipe.id or ())},
        **{field: ("match_on", column) for field, column in recipe.match_fields.items()},
        **{f"alias {number}": ("aliases", column) for number, column in enumerate(recipe.aliases or ())},
    }
    columns = {name: [column] for name, (_, column) in named.items() if column}
    optional = {name: columns.pop(name) for name in recipe.text_fields if name in looked_up}
    return Layout(
        "the recipe's table",
        columns,
        optional,
        advice="Mend the recipe. The texts summary and functions can also come from other sources.",
        asked_by={name: f"the key `{key}`" for name, (key, _) in named.items()},
        keeps_structure=True,
    )


def _check_for_formatted_ids(rows: pl.DataFrame, path: Path) -> None:
    """Refuse a gene, and warn of an id, that is a formatted number.

    A spreadsheet may save 12904 as 12,904 or 1.29E+04. No gene is spelt so, but an author's own id may be.
    """
    is_plain = ~pl.col("gene").str.contains(_FORMATTED_NUMBER).fill_null(False)
    require(rows, is_plain, "gene", path, "a gene's symbol, or its id in digits alone")
    if "id 0" in rows and (formatted := rows.filter(pl.col("id 0").str.contains(_FORMATTED_NUMBER))).height:
        log.warning(
            "%s, %s: the id %r looks like a number that a spreadsheet has formatted. If so, save the ids in digits "
            "alone, or the items will not match those of other releases.",
            *(path, *formatted.select(PLACE, "id 0").row(0)),
        )


def _are_ids(genes: pl.Series) -> pl.Expr:
    """Tell whether the genes are all Entrez ids. Among symbols, five digits are a spreadsheet's date."""
    return pl.lit(bool(genes.str.contains(r"^\d+(?:[.,]0)?$").all()))


def _labels(cells: pl.Series, recipe: Recipe, path: Path) -> pl.Series:
    """Give each row its class. A value that `labels` does not map stays as it is, marked so that it is no class."""
    if not recipe.labels:
        labels = as_classes(without_missing_labels(cells))
        if not 2 <= (count := labels.drop_nulls().n_unique()) <= _MOST_LABELS:
            raise InputError(
                f"{path}: expected 2 to {_MOST_LABELS} classes in the column {recipe.label!r} "
                f"(the key `label`), found {count:,}."
            )
        return labels
    spelt = as_classes(pl.concat([pl.Series(list(recipe.labels)), cells]), first_spelling=True)
    values, cells = spelt.head(len(recipe.labels)), spelt.slice(len(recipe.labels))
    found = cells.drop_nulls().unique().sort()
    if not values.is_in(found.implode()).any():
        raise InputError(
            f"{path}: the key `labels` maps {listing(map(repr, recipe.labels))}, expected values of the column "
            f"{recipe.label!r}: {listing(f'{value!r:.40}' for value in found)}."
        )
    for value in values.filter(~values.is_in(found.implode())):
        log.warning(
            "The key `labels` maps %r, which no row has. The nearest value is %r.", value, nearest(value, found)
        )
    classes = dict(zip(values, recipe.labels.values(), strict=True))
    return cells.replace_strict(classes, default="unmapped: " + without_missing_labels(cells))


def _listed(rows: pl.DataFrame, columns: list[str]) -> pl.Series:
    names = [[name for cell in cells if cell for name in names_in(cell)] for cells in rows.select(columns).iter_rows()]
    return pl.Series(names if columns else [[]] * rows.height, dtype=pl.List(pl.String))
