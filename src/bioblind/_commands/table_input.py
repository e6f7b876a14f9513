"""From the columns that an auditor names to the items of a table."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.frames import lists_of
from bioblind._entities.catalogue import look_up_genes
from bioblind._io.foreign import PLACE, as_cell, read_whole
from bioblind._io.in_memory import Frame
from bioblind._io.lists import names_in, text_in
from bioblind._io.markup import cleaned
from bioblind._io.tables.cells import (
    as_classes,
    spelt_alike,
    without_missing,
    without_missing_labels,
)
from bioblind._io.tables.layout import Layout, header_key
from bioblind._snapshots.pinning import open_snapshot
from bioblind._sources.hgnc import HGNC
from bioblind.qc.inspection import MOST_CLASSES
from bioblind.qc.published import POSITION
from bioblind.qc.tables.items import OPTIONS, TableItems
from bioblind.qc.tables.marks import Listing, options_within, split_label
from bioblind.qc.tables.options import (
    Options,
    answer_places,
    options_in,
    readings_of,
    with_distractors,
    without_instructions,
)
from bioblind.qc.tables.signs import FEWEST_TELLING_KEYS, keys_among, option_columns, seems_to_list_options

AS_CLASS = "class"
"""The `--answer-as` which says that a table is no multiple choice."""

_SAMPLED_ROWS = 200
_IF_CLASSES = f"If the labels are classes, give --answer-as {AS_CLASS}."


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
            is_bounded=True,
        )


class _OptionsWithin(NamedTuple):
    questions: pl.Series
    """The column of text, less the options."""
    options: list[Sequence[str]]
    answers: list[int | None]


def table_items(
    read: pl.DataFrame, named: NamedColumns, source: Path | Frame, answer_as: str | None, hgnc: Path | None
) -> tuple[TableItems, list[str]]:
    """Turn the layout's columns into items, and list what could not be checked."""
    cells = pl.DataFrame({column: read[f"#{number}"] for number, column in enumerate(named.options)})
    places, origin = read[PLACE], str(source)
    may_have_options = not named.choices and answer_as != AS_CLASS and cells[named.label].count() > 0
    within = _options_within_texts(cells, places, named, origin, answer_as) if may_have_options else None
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
        if may_have_options:
            _require_no_unread_options(cells, named, source)
        rows = rows.with_columns(label=as_classes(cells[named.label]))
    if (classes := rows["label"].n_unique()) > MOST_CLASSES:
        raise InputError(
            f"{origin}: expected classes in {named.label!r}, found {classes:,} values. Is it the right column? "
            "For multiple choice, give --choices."
        )
    texts = pl.DataFrame([_as_read(cells[name]) for name in named.texts])
    texts = texts.select(cleaned(pl.nth(at)).alias(name) for at, name in enumerate(texts.columns))
    features = pl.DataFrame([spelt_alike(cells[name]) for name in named.features if name not in named.texts])
    names, unchecked = _names(cells.select(named.identities), places, hgnc) if named.identities else (None, [])
    if within and (bare := sum(not options for options in within.options)):
        unchecked.append(f"In {bare:,} rows no options were found in {within.questions.name}.")
    if may_have_options and not within:
        unchecked += _lists_taken_for_text(_sample(cells), named)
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
) -> tuple[Sequence[Sequence[str]], Sequence[int | None]]:
    labels, answers = list(map(text_in, cells[named.label])), None
    if named.label in named.choices:
        distractors = cells.select(name for name in named.choices if name != named.label)
        shuffled, answers = with_distractors(labels, distractors.rows() or [(None,)] * len(labels))
        offered = list(map(Options, shuffled))
    else:
        offered = [options_in(row, named.choices) for row in cells.select(named.choices).iter_rows()]
    located = [f"{origin}, {place}" for place in places]
    options = [texts for texts, _ in offered]
    if short := [place for place, texts in zip(located, options, strict=True) if len(texts) < 2]:
        raise InputError(
            f"{short[0]}: expected at least two options in {listing(named.choices)}, as columns or as one list. "
            f"{len(short):,} rows have fewer."
        )
    return options, answers or answer_places(labels, offered, located, named.choices, answer_as)


def _options_within_texts(
    cells: pl.DataFrame, places: pl.Series, named: NamedColumns, origin: str, answer_as: str | None
) -> _OptionsWithin | None:
    """Read the options in the first column of text that lists some."""
    sample = _sample(cells)
    for name in named.texts:
        if not _are_options(*_labels_and_listings(sample, name, named.label), is_declared=answer_as is not None):
            continue
        labels, listings = _labels_and_listings(cells, name, named.label)
        offered = _offered(listings)
        answers = answer_places(labels, offered, [f"{origin}, {place}" for place in places], [], answer_as)
        questions = [listed.question if listed else text for listed, text in zip(listings, cells[name], strict=True)]
        return _OptionsWithin(pl.Series(name, questions, pl.String), [texts for texts, _ in offered], answers)
    return None


def _sample(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.gather_every(cells.height // _SAMPLED_ROWS or 1)


def _read_out(cells: pl.Series) -> list[str]:
    return _as_read(cells).fill_null("").to_list()


def _labels_and_listings(cells: pl.DataFrame, text: str, label: str) -> tuple[list[str], list[Listing | None]]:
    labels = _read_out(cells[label])
    return labels, [
        options_within(question, prefers_letters=split_label(answer)[0].isalpha())
        for question, answer in zip(_read_out(cells[text]), labels, strict=True)
    ]


def _offered(listings: Sequence[Listing | None]) -> list[Options]:
    return without_instructions(
        [Options(listed.options, listed.keys) if listed else Options([]) for listed in listings]
    )


def _are_options(labels: Sequence[str], listings: Sequence[Listing | None], *, is_declared: bool) -> bool:
    """Tell options from prose with letters in it, and from a list that the labels have nothing to do with."""
    keys, offered = keys_among(labels), _offered(listings)
    found = [listed for listed in listings if listed]
    if is_declared or not found:
        return bool(found)
    is_usual, are_numbers = 2 * len(found) > len(labels), bool(keys) and keys[0].isdecimal()
    are_long = 2 * sum(len(listed.keys) > 2 for listed in found) > len(found)
    are_set_off = 2 * sum(listed.is_set_off for listed in found) > len(found)
    if are_numbers and (len({tuple(listed.options) for listed in found}) == 1 or (keys == ["0", "1"] and are_long)):
        return False  # a legend of the classes, or a list beside a yes or no
    if 0 < len(keys) < FEWEST_TELLING_KEYS:
        return is_usual and are_set_off
    if not (are_set_off or are_long):
        return False
    answers = next(iter(readings_of(labels, offered).values()))
    is_answered = 10 * (len(answers) - answers.count(None)) > len(answers)
    is_lettered = are_long and all(listed.keys[0] == "a" for listed in found) and len(set(labels)) > 2
    return (is_usual and (bool(keys) or is_lettered)) or (is_answered and not are_numbers)


def _lists_taken_for_text(sample: pl.DataFrame, named: NamedColumns) -> list[str]:
    return [
        f"The list in {name} was not checked as options: the labels look like classes. If not, give --answer-as."
        for name in named.texts
        if 2 * sum(options_within(text) is not None for text in _read_out(sample[name])) > sample.height
    ]


def _require_no_unread_options(cells: pl.DataFrame, named: NamedColumns, source: Path | Frame) -> None:
    """Refuse what looks like multiple choice, since as classes it would pass with its options unchecked."""
    headers, rows = read_whole(source, named.layout, _SAMPLED_ROWS)
    not_options = {header_key(name) for name in (named.label, *named.identities)}
    columns = {
        header: [as_cell(row[at]) for row in rows]
        for at, header in enumerate(headers)
        if header_key(header) not in not_options
    }
    if unread := option_columns(_read_out(cells[named.label].head(len(rows))), columns):
        choices = " ".join(f"--choices {shlex.quote(name)}" for name in unread)
        raise InputError(f"{source}: this looks like multiple choice. Give {choices}. {_IF_CLASSES}")
    sample = _sample(cells)
    for name in named.texts:
        if seems_to_list_options(_read_out(sample[named.label]), _read_out(sample[name])):
            raise InputError(
                f"{source}: this looks like multiple choice, but the options in {name!r} cannot be read. Give them in "
                f'columns of their own with --choices, or each on a line as "A. text". {_IF_CLASSES}'
            )


def _as_columns(options: Sequence[Sequence[str]], answers: Sequence[int | None]) -> pl.DataFrame:
    letters = ["" if place is None else chr(ord("A") + place) if place < 26 else str(place + 1) for place in answers]
    return pl.DataFrame([lists_of(OPTIONS, options), pl.Series("answer", answers), pl.Series("label", letters)])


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
