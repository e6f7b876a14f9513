"""From lines of text or the sheets of a workbook to numbered rows of cells."""

import csv
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, Literal

from bioblind._core.errors import InputError
from bioblind._core.limits import MAX_LINE_BYTES, MAX_SHEET_CELLS, require_at_most, require_plain_xml
from bioblind._io.files import require_small_archive
from bioblind._io.text import split_lines

HEADER_WITHIN_LINES = 50

_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)["']""")


Row = tuple[int, Sequence[str]]
Unit = Literal["line", "row"]


@dataclass(frozen=True)
class Header:
    line: int
    """0 if the file has none."""
    cells: Sequence[str]
    delimiter: str
    unit: Unit = "line"

    @property
    def width(self) -> int:
        """The number of columns, less any unnamed ones at the end."""
        return width_of(self.cells)


def width_of(cells: Sequence[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1].strip()), 0)


def separator_of(lines: Sequence[str], fit: Callable[[list[str]], int], among: str = "\t;,") -> str:
    """Choose the separator under which the lines best fit what the table should hold. Of equals, the first."""

    def best_fits(mark: str) -> list[int]:
        return sorted((fit(split(line, mark)) for line in lines), reverse=True)

    return max(among, key=best_fits)


def has_row_names(header_line: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether the rows start with R's row names.

    R writes a name before each row, and no heading for it. It quotes the header, or else numbers the rows.
    """
    rows = [cells for cells in rows if any(cells)]
    if len(rows) < 2 or any(len(cells) != len(header) + 1 for cells in rows) or not any(cells[-1] for cells in rows):
        return False
    names = {cells[0] for cells in rows}
    return len(names) == len(rows) and (header_line.startswith('"') or all(map(str.isdigit, names)))


def split(line: str, delimiter: str) -> list[str]:
    if delimiter != "\t":
        return _next_row(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) or []
    # Upstream does not quote, so a quote never joins cells or lines. A spreadsheet quotes whole cells.
    return [
        cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
        for cell in line.split("\t")
    ]


def rows_below(header: Header, text: str, path: Path) -> Iterator[Row]:
    """Split the lines below a header into numbered rows.

    Between tabs, a quote may be a stray one. It joins cells or lines only if a line with one is no row by itself.
    """

    def body() -> Iterator[str]:
        return islice(split_lines(text, path), header.line, None)

    if header.delimiter == "\t" and all(_is_a_row(line, header) for line in body() if '"' in line):
        return enumerate((split(line, "\t") for line in body()), header.line + 1)
    return quoted_rows(body(), header, path)


def _is_a_row(line: str, header: Header) -> bool:
    return line.count("\t") + 1 >= header.width and line.rstrip().count("\t") < len(header.cells)


def quoted_rows(lines: Iterable[str], header: Header, path: Path) -> Iterator[Row]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        while (cells := _next_row(reader)) is not None:
            yield line, cells
            line = line + 1 if header.unit == "row" else header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, {header.unit} {line}: a quoted value is not closed properly ({error}).") from error


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """Read a row whose cells may be long. The limit on them is the whole process's, so it is put back."""
    callers_limit = csv.field_size_limit(MAX_LINE_BYTES)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(callers_limit)


def fitting(rows: Iterable[Row], header: Header, path: Path, comment: str | None = None) -> Iterator[Row]:
    """Yield the rows less empty ones, comments and repeats of the header.

    One that does not fit the header is an error.
    """
    width = header.width
    for line, cells in rows:
        if not any(map(str.strip, cells)) or cells == header.cells or (comment and cells[0].startswith(comment)):
            continue
        if len(cells) < width or any(map(str.strip, cells[len(header.cells) :])):
            cause = "cut short" if len(cells) < width else "split by an unquoted separator"
            raise InputError(
                f"{path}, {header.unit} {line}: expected {width} columns, found {len(cells)}. "
                f"The row may have been {cause}. Mend or remove it."
            )
        yield line, cells


def read_sheets(path: Path) -> list[list[list[str]]]:
    from openpyxl.reader.excel import ExcelReader

    require_small_archive(path)
    with path.open("rb") as file:
        try:
            _require_plain_parts(file, path)
            reader = ExcelReader(file, read_only=True, data_only=True)
            reader.read()
            parts = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
            tables = _cells(reader.wb.worksheets, path)
            for sheet, table in zip(reader.wb.worksheets, tables, strict=True):
                # openpyxl leaves out the merged cells of a sheet that it streams.
                _fill_merged(table, _MERGED.findall(reader.archive.read(parts[sheet.title])), path)
            return tables
        except (InputError, MemoryError):
            raise
        except Exception as error:  # openpyxl passes on whatever its XML and zip readers raise
            raise InputError(f"{path}: the workbook is damaged ({error}). Save it again.") from error


def sheet_rows(sheet: Sequence[list[str]], header: Header) -> Iterator[Row]:
    """Number a sheet's rows, and put back the empty cells that a workbook leaves off their ends."""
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


def _fill_merged(table: list[list[str]], ranges: Sequence[tuple[bytes, bytes, bytes]], path: Path) -> None:
    """Give a merged cell's value to each of its rows. Across columns it is a title or a note, and stays put."""
    from openpyxl.utils import column_index_from_string

    count = 0
    for letters, first, last in ranges:
        column = column_index_from_string(letters.decode()) - 1
        top, *below = table[int(first) - 1 : int(last)] or [[]]
        for row in below if column < len(top) else []:
            padding = [""] * (column + 1 - len(row))
            count += 1 + len(padding)
            require_at_most(count, MAX_SHEET_CELLS, path, "merged cells")
            row += padding
            row[column] = top[column]
