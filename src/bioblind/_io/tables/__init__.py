"""Reading tables. `bulk` streams upstream's large files, and one reader takes all others, however they were saved.

Every cell is read as text, by the name of its column, with the number of its line. A row that does not fit the
header is an error, never a guess.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import polars as pl

from bioblind._core.errors import InputError
from bioblind._io.files import is_workbook
from bioblind._io.tables.bulk import bulk_batches, upstreams_header
from bioblind._io.tables.cells import LINE, tidied
from bioblind._io.tables.layout import FoundHeader, Layout, find_header, goes_by_number, header_of_text
from bioblind._io.tables.rows import (
    HEADER_WITHIN_LINES,
    Row,
    fitting,
    read_sheets,
    rows_below,
    sheet_rows,
)
from bioblind._io.tables.rows import quoted_rows as quoted_rows
from bioblind._io.tables.rows import split as split
from bioblind._io.text import read_text, split_lines

_BATCH_ROWS = 50_000


def read_table(path: Path, layout: Layout, *, absent_as_null: bool = True) -> pl.DataFrame:
    """Read a layout's columns as text, with `line` for each row's place. An empty cell is null.

    Args:
        path: Delimited text or a workbook, plain or packed.
        layout: The columns, and the headers that each may have.
        absent_as_null: Whether an optional column that the file lacks is given, as nulls.
    """
    return tidied(pl.concat(read_batches(path, layout, absent_as_null=absent_as_null), how="diagonal"))


def read_batches(path: Path, layout: Layout, *, absent_as_null: bool = True) -> Iterator[pl.DataFrame]:
    """Yield the table in batches of bounded size: at least one, each with `LINE` and the layout's columns.

    The cells are as typed. Filter a batch first, and pass what is left through `tidied`.
    """
    columns = layout.columns if absent_as_null else layout.required
    yield pl.DataFrame(schema={LINE: pl.Int64, **dict.fromkeys(columns, pl.String)})
    found = list(layout.columns)
    for batch in _batches(path, layout):
        found = batch.columns
        absent = [pl.lit(None, pl.String).alias(name) for name in columns if name not in batch]
        batch = batch.with_columns(absent) if absent else batch
        yield batch if layout.reads_all else batch[[LINE, *(name for name in layout.columns if name in batch)]]
    layout.warn_of_absent(found, path)


def _batches(path: Path, layout: Layout) -> Iterator[pl.DataFrame]:
    if is_workbook(path):
        return _workbook_batches(path, layout)
    if header := upstreams_header(path, layout):
        return bulk_batches(path, header)
    text = read_text(path)
    header = header_of_text(list(islice(split_lines(text, path), HEADER_WITHIN_LINES)), layout, path)
    return _frames(rows_below(header, text, path), header, path)


def _workbook_batches(path: Path, layout: Layout) -> Iterator[pl.DataFrame]:
    tables = read_sheets(path)
    tops = [[(n, "", cells) for n, cells in enumerate(rows[:HEADER_WITHIN_LINES], 1)] for rows in tables]
    by_number = goes_by_number(layout, (cells for *_, cells in chain(*tops)))
    header = find_header(chain(*tops), layout, path, by_number=by_number)
    matching = [rows for rows in tables if header.cells in rows[:HEADER_WITHIN_LINES] or (by_number and rows)]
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
