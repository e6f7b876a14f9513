"""Streaming upstream's large tab-separated files through polars."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from bioblind._core.errors import InputError
from bioblind._io.tables.cells import LINE
from bioblind._io.tables.layout import FoundHeader, Layout, column_positions, header_of_text
from bioblind._io.tables.rows import fitting, split
from bioblind._io.text import first_bytes, line_blocks


def upstreams_header(path: Path, layout: Layout) -> FoundHeader | None:
    """Find the header of a bulk file that is as upstream wrote it. None for a copy that a spreadsheet has saved."""
    first_line = first_bytes(path).partition(b"\n")[0]
    if not (layout.is_bulk and first_line.isascii() and first_line.decode().replace("\t", " ").isprintable()):
        return None
    cells = first_line.decode().split("\t")
    names_the_columns = all(cells) and layout.required.keys() <= column_positions(cells, layout).keys()
    return header_of_text([first_line.decode()], layout, path) if layout.fixed_header or names_the_columns else None


def bulk_batches(path: Path, header: FoundHeader) -> Iterator[pl.DataFrame]:
    """Yield the rows of each block, less empty ones, comments and repeats of the header."""
    first_line = 1
    for block in line_blocks(path):
        cells = _parsed(block, header, path)
        # polars pads a short row with nulls and cuts a long one. Only a block that may have one is read closely.
        if cells[str(header.width - 1)].has_nulls() or _count(block, "\t") != cells.height * (len(header.cells) - 1):
            lines = (split(line, "\t") for line in block.decode(errors="replace").split("\n"))
            deque(fitting(enumerate(lines, first_line), header, path, header.layout.comment), maxlen=0)
        numbered = cells.with_columns(pl.int_range(first_line, first_line + cells.height).alias(LINE))
        first_line += cells.height
        named = {name: pl.col(str(at)) for name, at in header.positions.items()}
        rows = _only_data(numbered, header).select(LINE, **named)
        yield rows.with_columns(_unquoted(pl.col(*named))) if b'"' in block else rows


def _parsed(block: bytes, header: FoundHeader, path: Path) -> pl.DataFrame:
    """Parse the first, the last and the layout's columns, each under its position. Each line gives a row."""
    try:
        return pl.read_csv(
            block,
            has_header=False,
            separator="\t",
            quote_char=None,
            schema=dict.fromkeys(map(str, range(len(header.cells))), pl.String),
            columns=sorted({0, header.width - 1, *header.positions.values()}),
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{path}: expected {header.layout.what} in UTF-8, as upstream gives it ({error!s:.100}). Download it again."
        ) from error


def _only_data(rows: pl.DataFrame, header: FoundHeader) -> pl.DataFrame:
    """Drop the lines that hold no data. In most blocks, the first column shows that there are none."""
    may_have_some = rows.select(_is_no_row(["0"], header).any()).item()
    return rows.filter(~_is_no_row(rows.drop(LINE).columns, header)) if may_have_some else rows


def _is_no_row(columns: list[str], header: FoundHeader) -> pl.Expr:
    is_empty = pl.all_horizontal(pl.col(columns).fill_null("").str.strip_chars() == "")
    is_header = pl.all_horizontal(pl.col(at).eq_missing(header.cells[int(at)]) for at in columns)
    comment = header.layout.comment
    is_comment = pl.col("0").str.starts_with(comment).fill_null(False) if comment else False
    return is_empty | is_header | is_comment


def _unquoted(cells: pl.Expr) -> pl.Expr:
    inner = cells.str.slice(1).str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return pl.when(cells.str.contains('^".*"$')).then(inner).otherwise(cells)


def _count(block: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))
