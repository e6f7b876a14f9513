"""The one reader of tables: upstream's bulk files, and whatever a spreadsheet has made of them.

Every cell is read as text, by the name of its column, with the number of its line. A row that does not fit the
header is an error, never a guess.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from bioblind._core.errors import InputError
from bioblind._core.threads import made_ahead
from bioblind._io.files import is_workbook
from bioblind._io.tables.cells import LINE, tidied
from bioblind._io.tables.header import FoundHeader, find_header, header_of_text
from bioblind._io.tables.layout import Layout
from bioblind._io.tables.rows import (
    HEADER_WITHIN_LINES,
    MisfitError,
    Row,
    Text,
    fitting,
    quoted_rows,
    split,
)
from bioblind._io.tables.sheets import read_sheets, sheet_rows
from bioblind._io.text import lines_of

_BATCH_ROWS = 50_000
_BLOCKS_IN_A_BATCH = 4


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
    found = list(layout.columns)
    for batch in _workbook_batches(path, layout) if is_workbook(path) else made_ahead(_text_batches(path, layout)):
        found = batch.columns
        absent = [pl.lit(None, pl.String).alias(name) for name in columns if name not in batch]
        batch = batch.with_columns(absent) if absent else batch
        yield batch if layout.reads_all else batch[[LINE, *(name for name in layout.columns if name in batch)]]
    layout.warn_of_absent(found, path)


def _text_batches(path: Path, layout: Layout) -> Iterator[pl.DataFrame]:
    text = Text.open(path)
    header = header_of_text(text.top, layout, path)
    body = text.below(header)
    if header.delimiter == "\t" and not layout.has_line_breaks:
        yield from _gathered(_tab_batches(body, header, path))
    else:
        yield from _frames(quoted_rows(body, header, path), header, path)


def _tab_batches(blocks: Iterable[bytes], header: FoundHeader, path: Path) -> Iterator[pl.DataFrame]:
    first = header.line + 1
    for block in filter(None, blocks):
        batch = _regular_block(block, header)
        if batch is not None:
            yield batch.hstack([pl.Series(LINE, np.arange(first, first + batch.height))])
            first += batch.height
        else:
            lines = lines_of(block)
            yield from _frames(enumerate((split(line, "\t") for line in lines), first), header, path)
            first += len(lines)


def _gathered(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each step on a batch waits its turn behind the parser, so fewer and larger batches are quicker."""
    while several := list(islice(batches, _BLOCKS_IN_A_BATCH)):
        yield pl.concat(several, how="diagonal")


def _regular_block(block: bytes, header: FoundHeader) -> pl.DataFrame | None:
    """Parse a block at polars' speed, unless some line in it needs a closer look."""
    schema = dict.fromkeys(map(str, range(len(header.cells))), pl.String)
    try:
        rows = pl.scan_csv(
            block, has_header=False, separator="\t", quote_char=None, schema=schema, raise_if_empty=False
        )
        batch = rows.select(pl.col(str(at)).alias(name) for name, at in header.positions.items()).collect()
    except pl.exceptions.PolarsError:
        return None
    # polars pads a short row with nulls. Counting tabs finds one without parsing every column.
    tabs = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\t"))
    if tabs != batch.height * (len(header.cells) - 1):
        return None
    if all(column.has_nulls() for column in batch) and batch.select(pl.all_horizontal(pl.all().is_null()).any()).item():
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
    header = find_header(chain(*tops), layout, path)
    matching = [rows for rows in tables if header.cells in rows[:HEADER_WITHIN_LINES] or (layout.by_number and rows)]
    if len(matching) > 1:
        raise InputError(f"{path}: {len(matching)} sheets hold {layout.what}. Keep only one of them.")
    yield from _frames(sheet_rows(matching[0], header), header, path)


def _frames(rows: Iterable[Row], header: FoundHeader, path: Path) -> Iterator[pl.DataFrame]:
    positions = list(header.positions.values())
    if mend := header.layout.mend_short_row:
        width = header.width
        rows = ((line, mend(header.cells, cells) if len(cells) < width else cells) for line, cells in rows)
    rows = fitting(rows, header, path, header.layout.comment)
    records = ([line, *(cells[at] for at in positions)] for line, cells in rows)
    schema = {LINE: pl.Int64, **dict.fromkeys(header.positions, pl.String)}
    while batch := list(islice(records, _BATCH_ROWS)):
        yield pl.DataFrame(batch, schema=schema, orient="row")
