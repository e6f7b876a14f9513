"""Refusing a table that is too large to audit or to build from, before it is in memory."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from bioblind._core.errors import InputError
from bioblind._core.limits import MAX_JSON_VALUES, MAX_TABLE_FILE_BYTES, MAX_TABLE_ROWS, require_at_most
from bioblind._io.files import is_workbook, unpacked, unpacks_to_over, zip_members, zipped_chunks
from bioblind._io.json_tables import is_json
from bioblind._io.tables.cells import require_within_limits, text_bytes
from bioblind._io.tables.rows import HEADER_WITHIN_LINES
from bioblind._io.text import start_of

_JSON_LINES = re.compile(rb"\}\s*\{")
_ENDS_OF_FILLED_ROWS = (b"</v></c></row>", b"</is></c></row>")


def require_workable_file(path: Path) -> None:
    """Refuse text or a workbook by what its bytes show, since each is decoded whole."""
    if is_workbook(path):
        _require_small(sum(zip_members(path).values()) > MAX_TABLE_FILE_BYTES, path)
        sheets = (name for name in zip_members(path) if name.startswith("xl/worksheets/"))
        for sheet in sheets:
            rows = _count(_ENDS_OF_FILLED_ROWS, zipped_chunks(path, sheet))
            require_at_most(rows - HEADER_WITHIN_LINES, MAX_TABLE_ROWS, path, "rows")
        return
    _require_small(unpacks_to_over(MAX_TABLE_FILE_BYTES, path), path)
    if is_json(path) and not _JSON_LINES.search(start_of(path)):
        values = _count((b",", b"{", b"["), unpacked(path))
        require_at_most(values, MAX_JSON_VALUES, path, "values in one JSON document")


def within_limits(batches: Iterable[pl.DataFrame], origin: object) -> Iterator[pl.DataFrame]:
    """Yield batches of rows, and stop with an error as soon as they add up to too much."""
    rows = size = 0
    for batch in batches:
        rows += batch.height
        size += text_bytes(batch)
        require_within_limits(rows, size, origin)
        yield batch


def _require_small(is_too_large: bool, path: Path) -> None:
    if is_too_large:
        raise InputError(
            f"{path}: found over {MAX_TABLE_FILE_BYTES:,} unpacked bytes, which is the limit for a table to audit or "
            "to build from. Give a part of it, or leave out the columns that are not needed."
        )


def _count(marks: tuple[bytes, ...], chunks: Iterable[bytes]) -> int:
    """Count marks, less any that straddle two chunks."""
    return sum(chunk.count(mark) for chunk in chunks for mark in marks)
