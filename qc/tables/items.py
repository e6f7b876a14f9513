"""Someone's table as items: what a model reads, which option is right, and the names that the text must lack."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import hashed
from bioblind._core.intervals import Codes
from bioblind._io.foreign import as_cell
from bioblind._io.lists import structure_in, text_in
from bioblind.qc.published import POSITION

OPTIONS = "options"

Options = Sequence[str]


@dataclass(frozen=True)
class TableItems:
    """The rows of all three frames correspond."""

    rows: pl.DataFrame
    """`item_id` (where the row is, for people), `POSITION`, `label` and `group`. With options, also `OPTIONS` and
    `answer`, which is the right one's place.
    """
    texts: pl.DataFrame
    """What a model reads, apart from the options."""
    features: pl.DataFrame
    names: pl.DataFrame | None
    """By `item_id`, the names that its texts must lack. None if nobody gave any."""

    @property
    def has_options(self) -> bool:
        return OPTIONS in self.rows

    @property
    def shown(self) -> pl.DataFrame:
        """The texts, and the options as one more."""
        if not self.has_options:
            return self.texts
        name = next(name for name in (OPTIONS, "all options", "the options as one text") if name not in self.texts)
        return self.texts.with_columns(self.rows[OPTIONS].list.join("\n").alias(name))

    def take(self, places: Sequence[int] | pl.Series | Codes) -> "TableItems":
        features = self.features[places] if self.features.width else self.features
        return replace(self, rows=self.rows[places], texts=self.texts[places], features=features)

    def in_hash_order(self, salt: str = "fold") -> "TableItems":
        """Shuffle the items by a hash of their positions.

        Folds follow a row's position and not its line, which a title or an empty row would move.
        """
        return self.take(self.rows.select(hashed(salt, pl.format("row {}", POSITION)).arg_sort()).to_series())

    def renumbered(self) -> "TableItems":
        """Number the rows as if they, in this order, were the whole table."""
        return replace(self, rows=self.rows.drop(POSITION).with_row_index(POSITION))


def options_in(cells: Sequence[str | None]) -> list[str]:
    """Read a row's options from several columns, less the empty ones at the end, or from one cell."""
    if len(cells) > 1:
        last = max((at for at, cell in enumerate(cells) if cell is not None), default=-1)
        return [text_in(cell or "") for cell in cells[: last + 1]]
    listed = structure_in(cells[0] or "[]")
    if isinstance(listed, dict):
        listed = (
            listed["text"] if isinstance(listed.get("text"), list) else [v for v in listed.values() if v is not None]
        )
    if isinstance(listed, str):
        separator = next((mark for mark in "\n|;" if mark in listed), "\n")
        return [option.strip() for option in listed.split(separator)]
    return [_text_of(option) for option in listed] if isinstance(listed, list | tuple) else []


def _text_of(option: object) -> str:
    if isinstance(option, dict) and "text" in option:
        option = option["text"]
    return text_in(as_cell(list(option) if isinstance(option, tuple) else option) or "")


def answer_places(
    labels: Sequence[str], options: Sequence[Options], places: Sequence[str], columns: Sequence[str], form: str | None
) -> list[int]:
    """Find each right option by the one reading of the labels that fits every row.

    The one reading that fits every row. `places` say where the rows are, for a message.
    """
    readers: dict[str, Callable[[str, Options], int | None]] = {
        "letter": _by_letter,
        "text": _by_text,
        "from-0": lambda label, _: _by_number(label, 0),
        "from-1": lambda label, _: _by_number(label, 1),
        "column": lambda label, _: None if label.isdecimal() else _by_text(label, columns),
    }
    if form is not None and form not in readers:
        raise InputError(f"Expected --answer-as to be one of {listing(readers)}, found {form!r}.")
    readings = {
        name: [_within(reader(label, offered), offered) for label, offered in zip(labels, options, strict=True)]
        for name, reader in readers.items()
        if form in (None, name)
    }
    fitting = {name: tuple(found) for name, found in readings.items() if None not in found}
    if not fitting:
        name, closest = min(readings.items(), key=lambda reading: reading[1].count(None))
        row = closest.index(None)
        raise InputError(
            f"{places[row]}: the label {labels[row]!r:.60} is none of its {len(options[row])} options, "
            f"read as {name} like most others. {closest.count(None):,} rows have this fault."
        )
    if len(set(fitting.values())) > 1:
        raise InputError(
            f"{places[0]}: the labels can be read as {' or '.join(fitting)}, which give different answers. "
            "Choose one with --answer-as."
        )
    return [place for place in next(iter(fitting.values())) if place is not None]


def _within(place: int | None, options: Options) -> int | None:
    return place if place is not None and 0 <= place < len(options) else None


def _by_letter(label: str, _options: Options) -> int | None:
    letter = re.fullmatch(r"(?:option )?\(?([a-z])[).]?", label.lower())
    return ord(letter[1]) - ord("a") if letter else None


def _by_number(label: str, first: int) -> int | None:
    number = re.fullmatch(r"(\d{1,4})(?:[.,]0)?", label)
    return int(number[1]) - first if number else None


def _by_text(label: str, options: Options) -> int | None:
    """Find an option by its text. The exact spelling goes first, since case may matter: AA, Aa and aa."""
    for spelt in (str.strip, lambda text: " ".join(text.casefold().split()).rstrip(".")):
        if spelt(label) in (spellings := list(map(spelt, options))):
            return spellings.index(spelt(label))
    return None
