"""An author's table, and the recipe.toml that says which of its columns are the name, the label and the texts."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

import polars as pl
from pydantic import AliasChoices, BeforeValidator, Field, StringConstraints, field_validator, model_validator

from bioblind._core.errors import InputError, listing, nearest
from bioblind._core.frames import for_each_distinct
from bioblind._core.progress import log
from bioblind._core.settings import Pattern, Phrase, Strict, as_list, parse
from bioblind._io.foreign import PLACE, read_file
from bioblind._io.lists import names_in, text_in
from bioblind._io.tables.cells import (
    LINE,
    as_classes,
    require,
    require_no_dates,
    spelt_alike,
    with_dates,
    without_missing,
    without_missing_labels,
    without_point_zero,
)
from bioblind._io.tables.layout import Layout, header_key
from bioblind._io.text import read_toml
from bioblind._sources.synonyms import listed_names

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_OUR_COLUMNS = {
    *("id", "item_id", "source_id", "label", "group", "prompt", "canary", "answer", "gene", "catalogue_id", "gene_id"),
    *("swapped_gene", "name", "aliases", "in_matched", "config", "run", "model", "prediction", "response"),
    *("confidence", "correct", "outcome", "place", "row", "rank", "len", "crowd", "usable", "strict", "remark"),
    *("row_position", "majority", "family", "lookalike", "lookalike_name", "own_symbol", "own_name", "pair", "leaves"),
    *(
        LINE,
        "key_item_id",
        "scanned_gene",
        "public_after",
        "period",
        "earlier_label",
        "lookup",
        "in_recent",
        "in_older",
    ),
}
_OUR_PREFIXES = ("reply_", "shown_", "shared_")
ROLE = "table"
UNWANTED = "not wanted"
"""The column that says why `where` leaves a row out."""
PUBLISHED = "first published"
"""The column with the day on which a label may first have been public."""

_MOST_LABELS = 100
_FORMATTED_NUMBER = r"^(?:\d{1,3}(?:[,.'\s]\d{3})+|\d[.,]\d+[eE]\+\d+)$"


Texts = Annotated[list[Text], BeforeValidator(as_list)]
Values = Annotated[
    list[Text], BeforeValidator(lambda given: list(map(str, given if isinstance(given, list) else [given])))
]


class Recipe(Strict):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
    question: Text
    label: Text
    entity: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9 -]{0,30}$")] = "gene"
    gene: Annotated[Texts, Field(min_length=1, max_length=6, validation_alias=AliasChoices("gene", "identity"))]
    text: Texts = Field(default_factory=list)
    id: Texts | None = None
    context: Texts = Field(default_factory=list)
    aliases: Texts | None = None
    synonyms: Texts = Field(default_factory=list)
    lookalike: Texts = Field(default_factory=list)
    crowd_on: Texts = Field(default_factory=list)
    labels: dict[Text, Text] = Field(default_factory=dict)
    redact: Annotated[list[Phrase], BeforeValidator(as_list)] = Field(default_factory=list)
    remove: Annotated[list[Pattern], BeforeValidator(as_list)] = Field(default_factory=list)
    evidence: Annotated[list[Phrase], BeforeValidator(as_list)] = Field(default_factory=list)
    where: dict[Text, Values] = Field(default_factory=dict)
    redact_by: Literal["word", "sentence"] = "word"
    blind_by: Literal["word", "sentence"] = "word"
    match_on: Texts = Field(default_factory=list)
    group: Text | None = None
    date: Text | None = None
    licence: Text | None = None
    citation: str = ""

    @model_validator(mode="after")
    def _keeps_the_label_out(self) -> Self:
        shown = {"text": self.text, "context": self.context, "match_on": self.match_on, "gene": self.gene}
        shown |= {"crowd_on": self.crowd_on, "lookalike": self.lookalike}
        for key, columns in shown.items():
            if header_key(self.label) in map(header_key, columns):
                raise ValueError(f"{key} names the label's column {self.label!r}, expected other columns")
        classes = set(self.labels.values())
        if self.labels and len({label.lower() for label in classes}) < max(2, len(classes)):
            raise ValueError("labels must give at least two classes, which differ in more than case")
        return self

    @field_validator("entity")
    @classmethod
    def _spelt_as_in_a_sentence(cls, entity: str) -> str:
        return (entity.lower() if entity.istitle() or entity == "GENE" else entity).strip()

    @model_validator(mode="after")
    def _fits_its_names(self) -> Self:
        if _as_field(self.entity) in _OUR_COLUMNS - {"gene"}:
            raise ValueError(f"entity is {self.entity!r}, which a release uses for a column. Choose another word")
        if self.lookalike and len(self.lookalike) != len(self.gene):
            raise ValueError("lookalike must name one column for each that gene names")
        if self.aliases and len(self.gene) > 1 and len(self.aliases) != len(self.gene):
            raise ValueError("with several columns of names, aliases must name one column for each, or none")
        return self

    def each(self, column: str) -> list[str]:
        """Name the columns of one kind, of which each column of names has its own."""
        return numbered(column, len(self.gene))

    @property
    def _name_fields(self) -> list[str]:
        return [_as_field(name) for name in self.each(self.entity)]

    @property
    def crowd_fields(self) -> dict[str, str]:
        """As `text_fields`. A text keeps its field, and the context is in every crowd's prompt already."""
        in_texts = {field: column for field, column in self.text_fields.items() if column in self.crowd_on}
        others = (column for column in self.crowd_on if column not in [*self.text, *self.context])
        return in_texts | _fields(
            others, [*self._name_fields, *self.text_fields, *self.context_fields, *self.match_fields]
        )

    @property
    def text_fields(self) -> dict[str, str]:
        """Each text's field in the release, with its column in the table."""
        context = set(map(header_key, self.context))
        texts = (column for column in self.text if header_key(column) not in context)
        return _fields(texts, taken=[*self._name_fields, *self.context_fields])

    @property
    def context_fields(self) -> dict[str, str]:
        return _fields(self.context, taken=self._name_fields)

    @property
    def match_fields(self) -> dict[str, str]:
        """As `text_fields`. A column of the context keeps its field."""
        in_context = {field: column for field, column in self.context_fields.items() if column in self.match_on}
        others = (column for column in self.match_on if column not in self.context)
        return in_context | _fields(others, taken=[*self._name_fields, *self.text_fields, *self.context_fields])

    @property
    def hub_licence(self) -> str:
        if self.licence is None:
            return "unknown"
        spelt_as_an_id = re.sub(r"\s+", "-", self.licence.lower())
        is_known = re.fullmatch(
            r"cc0-1\.0|cc-by(?:-nc)?(?:-sa|-nd)?-\d\.\d|mit|apache-2\.0|odbl|odc-by|pddl", spelt_as_an_id
        )
        return spelt_as_an_id if is_known else "other"


def numbered(column: str, count: int) -> list[str]:
    return [column] if count == 1 else [f"{column} {at}" for at in range(1, count + 1)]


def _as_field(column: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", column.lower()).strip("_")


def _fields(columns: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for column in dict.fromkeys(columns):
        name = _as_field(column)
        while not name[:1].isalpha() or name in {*_OUR_COLUMNS, *taken, *fields} or name.startswith(_OUR_PREFIXES):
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
    if rows.is_empty():
        raise InputError(f"{path}: expected the recipe's table, found a header and no rows.")
    rows = _without_unwanted(rows, recipe, path) if recipe.where else rows
    rows = rows.with_columns(without_missing(pl.exclude("label", UNWANTED, *recipe.context_fields)))
    for column in recipe.each("gene") if recipe.entity == "gene" else []:
        _require_undamaged_genes(rows, column, path)
    _warn_of_formatted_ids(rows, path)

    ids, aliases = ([name for name in rows.columns if name.startswith(kind)] for kind in ("id ", "alias "))
    categories = [name for name in ["group", *recipe.match_fields] if name not in recipe.context_fields]
    rows = rows.with_columns(
        without_point_zero(pl.col(*recipe.each("gene"), *ids)),
        *(spelt_alike(rows[name]) for name in categories if name in rows),
        *(
            for_each_distinct(_as_shown, name).alias(name)
            for name in recipe.text_fields | recipe.crowd_fields
            if name in rows
        ),
        label=_labels(rows["label"], recipe, path),
    )
    if recipe.date:
        rows = with_dates(rows, PUBLISHED, path)
    if ids:
        rows = rows.with_columns(source_id=pl.concat_str(ids, separator=" | ", ignore_nulls=True).replace("", None))
    if recipe.aliases is not None:
        own_columns = [aliases] if len(recipe.gene) == 1 else [aliases[at : at + 1] for at in range(len(recipe.gene))]
        rows = rows.with_columns(
            _listed(rows, columns, recipe.entity).alias(name)
            for name, columns in zip(recipe.each("aliases"), own_columns, strict=True)
        )
    return rows.drop(PLACE, *ids, *aliases)


def _without_unwanted(rows: pl.DataFrame, recipe: Recipe, path: Path) -> pl.DataFrame:
    """Mark in `UNWANTED` the rows that `where` leaves out. Their labels then count for nothing."""
    reasons = []
    for number, (column, values) in enumerate(recipe.where.items()):
        cells = rows[f"where {number}"].fill_null("")
        spelt = as_classes(pl.concat([pl.Series(values), cells]), first_spelling=True)
        wanted, found = spelt.head(len(values)), spelt.slice(len(values))
        if absent := wanted.filter(~wanted.is_in(found.implode())).to_list():
            raise InputError(
                f"{path}: the key `where` asks for {absent[0]!r} in the column {column!r}, which no row has. "
                f"It has {listing(f'{value!r:.40}' for value in found.unique().sort())}."
            )
        reasons.append(pl.when(~found.is_in(wanted.implode())).then(f"{column}: " + cells))
    rows = rows.with_columns(pl.coalesce(reasons).alias(UNWANTED)).drop(r"^where \d+$")
    return rows.with_columns(pl.when(pl.col(UNWANTED).is_null()).then("label"))


def _as_shown(cell: str) -> str:
    """Take a text out of any nesting. Numbers in brackets, such as (1,000), are no list to unpack."""
    return cell if re.search(r"\d", cell) and not re.search("['\"]", cell) else text_in(cell)


def _layout(recipe: Recipe, looked_up: Collection[str]) -> Layout:
    named = {
        **{name: ("gene", column) for name, column in zip(recipe.each("gene"), recipe.gene, strict=True)},
        **{
            name: ("lookalike", column)
            for name, column in zip(recipe.each("given lookalike"), recipe.lookalike, strict=False)
        },
        **{field: ("crowd_on", column) for field, column in recipe.crowd_fields.items()},
        "label": ("label", recipe.label),
        "group": ("group", recipe.group),
        PUBLISHED: ("date", recipe.date),
        **{f"where {number}": ("where", column) for number, column in enumerate(recipe.where)},
        **{field: ("text", column) for field, column in recipe.text_fields.items()},
        **{field: ("context", column) for field, column in recipe.context_fields.items()},
        **{f"id {number}": ("id", column) for number, column in enumerate(recipe.id or ())},
        **{field: ("match_on", column) for field, column in recipe.match_fields.items()},
        **{f"alias {number}": ("aliases", column) for number, column in enumerate(recipe.aliases or ())},
    }
    columns = {name: [column] for name, (_, column) in named.items() if column}
    optional = {
        name: columns.pop(name) for name in recipe.text_fields if name in looked_up and name not in recipe.crowd_fields
    }
    return Layout(
        "the recipe's table",
        columns,
        optional,
        advice="Mend the recipe. The texts summary and functions can also come from other sources.",
        asked_by={name: f"the key `{key}`" for name, (key, _) in named.items()},
        keeps_structure=True,
        is_bounded=True,
    )


def _require_undamaged_genes(rows: pl.DataFrame, column: str, path: Path) -> None:
    """Refuse a gene that a spreadsheet has saved as a date, or as a number such as 12,904 or 1.29E+04."""
    is_plain = ~pl.col(column).str.contains(_FORMATTED_NUMBER).fill_null(False)
    require(rows, is_plain, column, path, "a gene's symbol, or its id in digits alone")
    are_ids = rows[column].str.contains(r"^\d+(?:[.,]0)?$").all()  # among symbols, five digits are a date
    if not are_ids:
        require_no_dates(rows, column, path)


def _warn_of_formatted_ids(rows: pl.DataFrame, path: Path) -> None:
    if "id 0" in rows and (formatted := rows.filter(pl.col("id 0").str.contains(_FORMATTED_NUMBER))).height:
        log.warning(
            "%s, %s: the id %r looks like a number that a spreadsheet has formatted. If so, save the ids in digits "
            "alone, or the items will not match those of other releases.",
            *(path, *formatted.select(PLACE, "id 0").row(0)),
        )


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


def _listed(rows: pl.DataFrame, columns: list[str], entity: str) -> pl.Series:
    if columns and entity != "gene":
        return rows.select(pl.concat_list(pl.lit(listed_names(rows[name])) for name in columns)).to_series()
    names = [[name for cell in cells if cell for name in names_in(cell)] for cells in rows.select(columns).iter_rows()]
    return pl.Series(names if columns else [[]] * rows.height, dtype=pl.List(pl.String))
