"""From the columns that an auditor names to the items of a table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.progress import log
from bioblind._entities.catalogue import look_up_genes
from bioblind._io.foreign import PLACE
from bioblind._io.lists import names_in, text_in
from bioblind._io.tables.cells import (
    as_classes,
    require_workable_size,
    spelt_alike,
    without_colour_codes,
    without_missing,
    without_missing_labels,
)
from bioblind._io.tables.layout import Layout
from bioblind._snapshots.pinning import open_snapshot
from bioblind._sources.hgnc import HGNC
from bioblind.qc.inspection import MOST_CLASSES
from bioblind.qc.published import POSITION
from bioblind.qc.tables.items import OPTIONS, TableItems
from bioblind.qc.tables.options import answer_places, options_in, options_within, with_distractors


@dataclass(frozen=True, kw_only=True)
class NamedColumns:
    texts: Sequence[str]
    label: str
    choices: Sequence[str]
    identities: Sequence[str]
    features: Sequence[str]
    group: str | None

    @property
    def options(self) -> dict[str, str]:
        """Each column, with the first option that names it."""
        named = {
            "--text": self.texts,
            "--label": [self.label],
            "--choices": self.choices,
            "--identity": self.identities,
            "--feature": self.features,
            "--group": [self.group] if self.group else [],
        }
        return {column: option for option, columns in reversed(named.items()) for column in columns}

    @property
    def layout(self) -> Layout:
        """The columns to read. They are numbered, because the table may have one with one of our own names."""
        return Layout(
            "a table",
            {f"#{number}": [column] for number, column in enumerate(self.options)},
            advice="Check the names given. The columns of a file with no header go by number.",
            asked_by={f"#{number}": option for number, option in enumerate(self.options.values())},
            keeps_structure=True,
        )


class _OptionsWithin(NamedTuple):
    questions: pl.Series
    """The column of text, less the options."""
    options: list[list[str]]
    answers: list[int]


def table_items(
    read: pl.DataFrame, named: NamedColumns, origin: str, answer_as: str | None, hgnc: Path | None
) -> tuple[TableItems, list[str]]:
    """Turn the layout's columns into items, and list what could not be checked."""
    require_workable_size(read, origin)
    cells = pl.DataFrame({column: read[f"#{number}"] for number, column in enumerate(named.options)})
    places = read[PLACE]
    within = None if named.choices else _options_within_texts(cells, named, answer_as)
    if not named.choices and not within:  # "None" may be the right option
        cells = cells.with_columns(without_missing_labels(cells[named.label]))
    _require_content(cells, places, named, origin)
    own_group = pl.format("row {}", POSITION)
    group = (
        pl.coalesce(without_missing(pl.lit(spelt_alike(cells[named.group]))), own_group) if named.group else own_group
    )
    rows = places.to_frame("item_id").with_row_index(POSITION).with_columns(group=group)
    if named.choices:
        rows = rows.hstack(_as_columns(*_options_and_answers(cells, places, named, origin, answer_as)))
    elif within:
        rows = rows.hstack(_as_columns(within.options, within.answers))
        cells = cells.with_columns(within.questions)
    else:
        rows = rows.with_columns(label=as_classes(cells[named.label]))
    if (classes := rows["label"].n_unique()) > MOST_CLASSES:
        raise InputError(
            f"{origin}: expected classes in {named.label!r}, found {classes:,} values. Is it the right column? "
            "For multiple choice, give --choices."
        )
    texts = pl.DataFrame([_as_read(cells[name]) for name in named.texts])
    texts = texts.select(without_colour_codes(pl.all()))
    features = pl.DataFrame([spelt_alike(cells[name]) for name in named.features if name not in named.texts])
    names, unchecked = _names(cells.select(named.identities), places, hgnc) if named.identities else (None, [])
    if within and (bare := sum(not any(options) for options in within.options)):
        unchecked.append(f"In {bare:,} rows no options were found in {within.questions.name}.")
    return TableItems(rows, texts, features, names, has_positions=named.label not in named.choices), unchecked


def _require_content(cells: pl.DataFrame, places: pl.Series, named: NamedColumns, origin: str) -> None:
    if cells.is_empty():
        raise InputError(f"{origin}: the table has no rows.")
    if (unlabelled := places.filter(cells[named.label].is_null())).len():
        raise InputError(
            f"{origin}, {unlabelled[0]}: {named.label} is empty or marked as missing, in {unlabelled.len():,} rows. "
            "Fill or remove them."
        )
    if empty := [name for name in [*named.texts, *named.identities] if not cells[name].count()]:
        raise InputError(f"{origin}: the column {empty[0]!r} is empty in every row, so nothing could be found with it.")


def _as_read(cells: pl.Series) -> pl.Series:
    may_be_nested = cells.str.contains(r"^[\[{(]").fill_null(False).arg_true()
    return cells.clone().scatter(may_be_nested, pl.Series(map(text_in, cells[may_be_nested]), dtype=pl.String))


def _options_and_answers(
    cells: pl.DataFrame, places: pl.Series, named: NamedColumns, origin: str, answer_as: str | None
) -> tuple[list[list[str]], list[int]]:
    labels, answers = list(map(text_in, cells[named.label])), None
    if named.label in named.choices:
        distractors = cells.select(name for name in named.choices if name != named.label)
        options, answers = with_distractors(labels, distractors.rows() or [(None,)] * len(labels))
    else:
        options = [options_in(row) for row in cells.select(named.choices).iter_rows()]
    located = [f"{origin}, {place}" for place in places]
    if short := [place for place, offered in zip(located, options, strict=True) if len(offered) < 2]:
        raise InputError(
            f"{short[0]}: expected at least two options in {listing(named.choices)}, as columns or as one list. "
            f"{len(short):,} rows have fewer."
        )
    return options, answers or answer_places(labels, options, located, named.choices, answer_as)


def _options_within_texts(cells: pl.DataFrame, named: NamedColumns, answer_as: str | None) -> _OptionsWithin | None:
    """Find lettered options in a column of text, if most rows have them and every label names one.

    Labels that are numbers may be classes beside a mere list, so they count only with `answer_as`.
    """
    labels = cells[named.label].fill_null("").to_list()
    for name in named.texts:
        texts = _as_read(cells[name]).fill_null("")
        if 2 * texts.str.contains(r"(?i)(?:^|\s)[(\[]?b[.):\]]").sum() <= texts.len():
            continue
        questions, found = zip(*map(options_within, texts), strict=True)
        if 2 * sum(map(bool, found)) <= len(found):
            continue
        blanks = [""] * max(map(len, found))
        options = [offered or blanks for offered in found]
        for form in [answer_as] if answer_as else ["letter", "text"]:
            with suppress(InputError):
                return _OptionsWithin(
                    pl.Series(name, questions), options, answer_places(labels, options, labels, [], form)
                )
        log.warning("%s seems to list options, but the labels do not name them. They count as classes.", name)
    return None


def _as_columns(options: list[list[str]], answers: list[int]) -> pl.DataFrame:
    letters = [chr(ord("A") + place) if place < 26 else str(place + 1) for place in answers]
    return pl.DataFrame({OPTIONS: pl.Series(options, dtype=pl.List(pl.String)), "answer": answers, "label": letters})


def _names(identities: pl.DataFrame, places: pl.Series, hgnc: Path | None) -> tuple[pl.DataFrame, list[str]]:
    listed = cache(names_in)
    given = [[name for cell in row if cell for name in listed(cell)] for row in identities.iter_rows()]
    names = (
        pl.DataFrame({"gene": places, "name": pl.Series(given, dtype=pl.List(pl.String))}).explode("name").drop_nulls()
    )
    names = names.with_columns(is_symbol=~pl.col("name").str.contains(" "))
    if hgnc is None:
        return names, []
    genes = look_up_genes(names["name"], open_snapshot(None, {HGNC.role: hgnc}, [HGNC.role]))
    genes = genes.unique("given", keep="none")  # the names of a gene that may not be meant would be no leak
    known = names.join(genes.drop("name"), left_on="name", right_on="given")
    others = (
        known.select("gene", name=column, is_symbol=is_symbol).explode("name").drop_nulls()
        for column, is_symbol in {"symbols": True, "full_names": False}.items()
    )
    unknown = names["gene"].n_unique() - known["gene"].n_unique()
    unchecked = [f"Aliases were not checked in {unknown:,} rows, whose genes HGNC does not know."] if unknown else []
    return pl.concat([names, *others]).unique(), unchecked
