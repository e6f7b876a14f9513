"""Tables of numbers whose columns have no fixed names, such as embeddings. The header may be absent."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bioblind._core.errors import InputError
from bioblind._io.files import is_workbook
from bioblind._io.tables.cells import LINE, MISSING, as_numbers, tidied
from bioblind._io.tables.rows import (
    HEADER_WITHIN_LINES,
    Header,
    Row,
    fitting,
    quoted_rows,
    read_sheets,
    separator_of,
    sheet_rows,
    split,
    width_of,
)
from bioblind._io.text import read_lines

SEPARATORS = "\t;, "

_NUMBER = re.compile(r"\s*[-+\u2212]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?\s*")
_BATCH_CELLS = 500_000


@dataclass(frozen=True)
class Grid:
    path: Path
    names: Sequence[str]
    """One for each column. Empty where the file names none."""
    rows: Iterator[Row]

    def read(self, texts: Sequence[int], numbers: Sequence[int]) -> tuple[pl.DataFrame, NDArray[np.float64]]:
        """Read `LINE` with the text columns under their positions, and the numbers. A missing one is NaN."""
        labels: list[list[int | str]] = []
        blocks = [np.empty((0, len(numbers)))]
        while batch := list(islice(self.rows, _BATCH_CELLS // len(self.names) + 1)):
            labels += ([line, *(cells[at] for at in texts)] for line, cells in batch)
            typed = pl.Series([cells[at] for _, cells in batch for at in numbers], dtype=pl.String).str.strip_chars()
            values = as_numbers(typed)
            if (faults := (values.is_null() & ~typed.str.to_lowercase().is_in(MISSING)).arg_true()).len():
                row, column = divmod(faults[0], len(numbers))
                raise InputError(
                    f"{self.path}, line {batch[row][0]}: found {typed[faults[0]]!r:.60} in column "
                    f"{numbers[column] + 1}, expected a number."
                )
            blocks.append(values.to_numpy().reshape(len(batch), len(numbers)))
        schema = {LINE: pl.Int64, **dict.fromkeys(map(str, texts), pl.String)}
        return tidied(pl.DataFrame(labels, schema=schema, orient="row")), np.concatenate(blocks)


def open_grid(path: Path, what: str) -> Grid:
    if is_workbook(path):
        sheets = [sheet for sheet in read_sheets(path) if any(map(numbers_in, sheet[:HEADER_WITHIN_LINES]))]
        if len(sheets) != 1:
            raise InputError(f"{path}: expected one sheet with {what}, found {len(sheets)} with numbers.")
        header, names = _header(sheets[0][:HEADER_WITHIN_LINES], "", path, what)
        return Grid(path, names, fitting(sheet_rows(sheets[0], header), header, path))
    lines = read_lines(path)
    top = lines[:HEADER_WITHIN_LINES]
    last = [line for line in top if line.strip()][-3:]
    # The right separator leaves the most numbers, even where the comma is also the decimal mark.
    delimiter = separator_of(last, numbers_in, among=SEPARATORS)
    header, names = _header([split(line, delimiter) for line in top], delimiter, path, what)
    return Grid(path, names, fitting(quoted_rows(lines[header.line :], header, path), header, path))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def counts_up(cells: Iterable[str]) -> bool:
    """Tell whether these are 0, 1, 2... or 1, 2, 3... in any order, as programs number columns and rows."""
    wholes = [re.fullmatch(r"\s*(\d{1,9})(?:[.,]0)?\s*", cell) for cell in cells]
    numbers = sorted(int(whole[1]) for whole in wholes if whole)
    return any(numbers == list(range(first, first + len(wholes))) for first in (0, 1))


def numbers_in(cells: Sequence[str]) -> int:
    return sum(map(is_number, cells))


def _is_a_name_and_numbers(cells: Sequence[str]) -> bool:
    """Tell whether a line is a name and several numbers. word2vec's first line has two numbers alone."""
    width = width_of(cells)
    return width > 2 and numbers_in(cells) >= width - 1


def _holds_values(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Tell whether a first line holds values, and is no header.

    A header's numbers count the columns. So do ranks, but they are out of order and the next row has them too.
    """
    numbers = [cell.strip() for cell in cells if is_number(cell)]
    if not counts_up(numbers):
        return True
    is_shuffled = numbers != sorted(numbers, key=lambda number: (len(number), number))
    return is_shuffled and any(counts_up(filter(is_number, row)) for row in below[:1] if numbers_in(row))


def _header(top: Sequence[Sequence[str]], delimiter: str, path: Path, what: str) -> tuple[Header, list[str]]:
    """Find the header: the first full line, unless it holds values. Shorter lines above it are a title."""
    filled = {line: sum(bool(cell.strip()) for cell in cells) for line, cells in enumerate(top, start=1)}
    widths = Counter(len(top[line - 1]) for line, count in filled.items() if count > 1)
    if not widths or not any(map(numbers_in, top)):
        raise InputError(f"{path}: expected {what}, found no rows with a name and numbers.")
    width = max(widths, key=lambda found: (widths[found], found))
    line, cells = next(
        (line, list(cells))
        for line, cells in enumerate(top, start=1)
        if filled[line] > 1 and (len(cells) >= width - 1 or _is_a_name_and_numbers(cells))
    )
    if _holds_values(cells, top[line:]):
        last = max(at for row in top[line - 1 :] if len(row) == width for at, cell in enumerate(row) if cell.strip())
        return Header(line - 1, ["?"] * (last + 1), delimiter), [""] * (last + 1)
    header = Header(line, [""] * (width - len(cells)) + cells, delimiter)  # R gives the row names no heading
    return header, [cell.strip() for cell in header.cells[: header.width]]
