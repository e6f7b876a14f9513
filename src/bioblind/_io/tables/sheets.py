"""The cells of an .xlsx workbook, as text."""

import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

from bioblind._core.errors import InputError
from bioblind._core.limits import MAX_SHEET_CELLS, require_at_most, require_plain_xml
from bioblind._io.files import require_small_archive
from bioblind._io.tables.rows import Header, Row


def read_sheets(path: Path) -> list[list[list[str]]]:
    from openpyxl import load_workbook

    require_small_archive(path)
    with path.open("rb") as file:
        try:
            _require_plain_parts(file, path)
            return _cells(load_workbook(file, read_only=True, data_only=True).worksheets, path)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # openpyxl passes on whatever its XML and zip readers raise
            raise InputError(f"{path}: the workbook is damaged ({error}). Save it again.") from error


def sheet_rows(sheet: Sequence[list[str]], header: Header) -> Iterator[Row]:
    """A workbook does not store the empty cells at the end of a row."""
    width = header.width
    return enumerate((cells + [""] * (width - len(cells)) for cells in sheet[header.line :]), header.line + 1)


def _require_plain_parts(file: IO[bytes], path: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            with archive.open(member) as part:
                require_plain_xml(iter(partial(part.read, 2**20), b""), path)


def _cells(sheets: Sequence[Any], path: Path) -> list[list[list[str]]]:
    tables: list[list[list[str]]] = []
    count = 0
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state too few rows, and openpyxl would stop there
        tables.append([])
        for row in sheet.values:
            count += max(len(row), 10)  # an empty row takes memory too
            require_at_most(count, MAX_SHEET_CELLS, path, "cells")
            tables[-1].append(["" if cell is None else str(cell) for cell in row])
    return tables
