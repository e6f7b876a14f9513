"""The one reader of tables: upstream's bulk files, and whatever a spreadsheet has made of them.

Every cell is read as text, by the name of its column, with the number of its line. A row that does not fit the
header is an error, never a guess.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from bioblind._core.errors import InputError, listing, nearest
from bioblind._core.threads import one_ahead
from bioblind._io.files import is_workbook
from bioblind._io.tables.cells import LINE, tidied
from bioblind._io.tables.rows import (
    HEADER_WITHIN_LINES,
    Header,
    MisfitError,
    Row,
    Text,
    Unit,
    fitting,
    quoted_rows,
    separator_of,
    split,
)
from bioblind._io.tables.sheets import read_sheets, sheet_rows
from bioblind._io.text import lines_of

_BATCH_ROWS = 50_000
_LONGEST_HEADER = 100_000


@dataclass(frozen=True)
class Layout:
    """The columns to read: our name for each, and the headers that it may stand under."""

    what: str
    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]] = field(default_factory=dict)
    advice: str = "Check that this is the right file."
    fixed_header: Sequence[str] | None = None
    """The columns of a tab-separated format that has no header line."""
    comment: str | None = None
    """What starts a line that is not a row."""
    has_line_breaks: bool = False
    """Whether a quoted cell may span lines even between tabs, where upstream's stray quotes otherwise forbid it."""
    unit: Unit = "line"
    """What `LINE` counts. A spreadsheet's row takes several lines if a cell has line breaks."""
    asked_by: Mapping[str, str] = field(default_factory=dict)
    """For a column that a user has named, the key or option with which they did."""
    keeps_structure: bool = False
    """Whether a nested value becomes JSON, and not its parts joined by "; "."""

    @property
    def columns(self) -> dict[str, Sequence[str]]:
        return {**self.required, **self.optional}

    def lacking(self, names: Sequence[str], headers: Sequence[str]) -> str:
        """For a message: these columns, with who asked for each and what may have been meant."""

        def described(name: str) -> str:
            wanted = self.required[name][0]
            if name not in self.asked_by:
                return repr(wanted)
            meant = nearest(wanted, headers)
            suggestion = f"; the nearest is {meant!r:.60}" if meant else ""
            return f"{wanted!r} (a column named by {self.asked_by[name]}{suggestion})"

        return listing(map(described, names))


@dataclass(frozen=True, kw_only=True)
class _Header(Header):
    positions: Mapping[str, int]
    comment: str | None


def read_table(path: Path, layout: Layout, *, absent_as_null: bool = True) -> pl.DataFrame:
    def read(chosen: Layout) -> pl.DataFrame:
        return tidied(pl.concat(read_batches(path, chosen, absent_as_null=absent_as_null), how="diagonal"))

    try:
        return read(layout)
    except MisfitError as misfit:
        # Between tabs, a quote may be a stray one. Only rows that do not fit otherwise show that it spans lines.
        try:
            return read(replace(layout, has_line_breaks=True))
        except InputError:
            raise misfit from None


def read_batches(path: Path, layout: Layout, *, absent_as_null: bool = True) -> Iterator[pl.DataFrame]:
    """The table in batches of bounded size: at least one, each with `LINE` and the layout's columns.

    The cells are as typed. Filter a batch first, and pass what is left through `tidied`.
    """
    columns = layout.columns if absent_as_null else layout.required
    yield pl.DataFrame(schema={LINE: pl.Int64, **dict.fromkeys(columns, pl.String)})
    for batch in _workbook_batches(path, layout) if is_workbook(path) else one_ahead(_text_batches(path, layout)):
        absent = [pl.lit(None, pl.String).alias(name) for name in columns if name not in batch]
        batch = batch.with_columns(absent) if absent else batch
        yield batch[[LINE, *(name for name in layout.columns if name in batch)]]


def _text_batches(path: Path, layout: Layout) -> Iterator[pl.DataFrame]:
    text = Text.open(path)
    lines = {number: line for number, line in enumerate(text.top, start=1) if len(line) < _LONGEST_HEADER}
    delimiter = separator_of(list(lines.values()), lambda cells: len(column_positions(cells, layout)))
    candidates = ((number, delimiter, split(line, delimiter)) for number, line in lines.items())
    header = _find_header([(0, "\t", layout.fixed_header)] if layout.fixed_header else candidates, layout, path)
    body = text.below(header)
    if header.delimiter == "\t" and not layout.has_line_breaks:
        yield from _tab_batches(body, header, path)
    else:
        yield from _frames(quoted_rows(body, header, path), header, path)


def _tab_batches(blocks: Iterable[bytes], header: _Header, path: Path) -> Iterator[pl.DataFrame]:
    first = header.line + 1
    for block in filter(None, blocks):
        batch = _regular_block(block, header)
        if batch is not None:
            yield batch.with_columns(pl.int_range(first, first + pl.len(), dtype=pl.Int64).alias(LINE))
            first += batch.height
        else:
            lines = lines_of(block)
            yield from _frames(enumerate((split(line, "\t") for line in lines), first), header, path)
            first += len(lines)


def _regular_block(block: bytes, header: _Header) -> pl.DataFrame | None:
    """Parse a block at polars' speed, unless some line in it needs a closer look."""
    names = {position: name for name, position in header.positions.items()}
    schema = {names.get(position, str(position)): pl.String for position in range(len(header.cells))}
    try:
        rows = pl.scan_csv(block, has_header=False, separator="\t", quote_char=None, schema=schema)
        batch = rows.select(list(header.positions)).collect()
    except pl.exceptions.PolarsError:
        return None
    # polars pads a short row with nulls. Counting tabs finds one without parsing every column.
    tabs = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\t"))
    if tabs != batch.height * (len(header.cells) - 1):
        return None
    if batch.select(pl.all_horizontal(pl.all().is_null()).any()).item():
        return None
    if b'"' in block:
        cell = pl.all()
        quoted = cell.str.contains('^".*"$')
        unquoted = cell.str.slice(1).str.strip_suffix('"').str.replace_all('""', '"', literal=True)
        return batch.select(pl.when(quoted).then(unquoted).otherwise(cell))
    return batch


def _workbook_batches(path: Path, layout: Layout) -> Iterator[pl.DataFrame]:
    tables = read_sheets(path)
    tops = [[(n, "", cells) for n, cells in enumerate(rows[:HEADER_WITHIN_LINES], 1)] for rows in tables]
    header = _find_header(chain(*tops), layout, path)
    matching = [rows for rows in tables if header.cells in rows[:HEADER_WITHIN_LINES]]
    if len(matching) > 1:
        raise InputError(f"{path}: {len(matching)} sheets hold {layout.what}. Keep only one of them.")
    yield from _frames(sheet_rows(matching[0], header), header, path)


def _find_header(candidates: Iterable[tuple[int, str, Sequence[str]]], layout: Layout, path: Path) -> _Header:
    """The first line that names every required column. It may stand below a title or comments."""
    closest: tuple[int, Sequence[str], list[str]] | None = None
    for line, delimiter, cells in candidates:
        positions = column_positions(cells, layout)
        missing = [name for name in layout.required if name not in positions]
        if not missing:
            positions = column_positions(cells, layout, f"{path}, line {line}")
            return _Header(line, cells, delimiter, layout.unit, positions=positions, comment=layout.comment)
        if any(map(str.strip, cells)) and (closest is None or len(missing) < len(closest[2])):
            closest = (line, cells, missing)
    if closest is None:
        raise InputError(f"{path}: expected {layout.what}, found an empty file.")
    line, cells, missing = closest
    raise InputError(
        f"{path}, line {line}: expected {layout.what}, but the header lacks {layout.lacking(missing, cells)}. "
        f"Found {listing(f'{cell!r:.60}' for cell in cells)}. {layout.advice}"
    )


def column_positions(headers: Sequence[str], layout: Layout, origin: str | None = None) -> dict[str, int]:
    """Where the layout's columns are, whatever the case and punctuation. With `origin`, one must not repeat."""
    keys, positions = [header_key(header) for header in headers], {}
    for name, spellings in layout.columns.items():
        if key := next((header_key(s) for s in spellings if header_key(s) in keys), None):
            positions[name] = keys.index(key)
            if origin and keys.count(key) > 1:
                raise InputError(f"{origin}: two columns are named {headers[positions[name]]!r}. Keep one.")
    return positions


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()


def _frames(rows: Iterable[Row], header: _Header, path: Path) -> Iterator[pl.DataFrame]:
    positions = list(header.positions.values())
    records = ([line, *(cells[at] for at in positions)] for line, cells in fitting(rows, header, path, header.comment))
    schema = {LINE: pl.Int64, **dict.fromkeys(header.positions, pl.String)}
    while batch := list(islice(records, _BATCH_ROWS)):
        yield pl.DataFrame(batch, schema=schema, orient="row")
