"""Tables with a whole vector in one cell, as people join it and as Python, NumPy, PyTorch and R print it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import mode

from bioblind._core.errors import InputError
from bioblind._io.files import is_workbook
from bioblind._io.tables.matrix import SEPARATORS, Grid, is_missing, is_number, numbers_in
from bioblind._io.tables.rows import HEADER_WITHIN_LINES, Header, Row, fitting, quoted_rows, read_sheets, width_of
from bioblind._io.text import read_lines

Reading = Callable[[], Iterator[Row]]

_SAMPLED_ROWS = 3

_OPENING = re.compile(r"\s*(?:[\w.]*\(\[|[\[{]|c?\()")
_IN_BRACKETS = re.compile(r"(?:[\w.]*\()?[\[{]+([^\[\]{}]*)[\]}]+(?:,.*)?\)?|c?\(([^()]*)\)", re.DOTALL)
_WRAPPED_NUMBER = re.compile(r"(?:np\.\w+|tensor)\(([^()\[\]]*)\)")
_ELLIPSIS = re.compile(r"\.\.\.|\u2026")
_HALF_A_NUMBER = re.compile(r"0\d+")
_UNQUOTED = re.compile(
    r'(?<![^\t;, \n])(?:[\w.]+\(\[+[^"\[\]]*\]+[^"()]*\)|\[+[^"\[\]]*\]+|c?\([^"()]*\))(?![^\t;, \n])'
)


def grid_of_vectors(path: Path) -> Grid | None:
    """Read a table with each vector spread over columns. None if the numbers have columns of their own."""
    readings = _sheets(path) if is_workbook(path) else _ways_to_split(path)
    samples = [(reading, cells) for reading in readings for cells in _sample(reading())]
    in_columns = max((numbers_in(cells) for _, cells in samples if _is_fully_split(cells)), default=0)
    candidates = [
        (weight, reading, column)
        for reading, cells in samples
        if len(cells) > 1 and _is_fully_split(cells)
        for column, weight in enumerate(map(_weight, cells))
        if weight > in_columns
    ]
    if not candidates:
        return None
    if is_workbook(path) and (sheets := len({reading for _, reading, _ in candidates})) > 1:
        raise InputError(f"{path}: {sheets} sheets hold vectors. Keep only one of them.")
    _, reading, column = max(candidates, key=lambda candidate: candidate[0])
    return _spread(reading(), column, path)


def _sheets(path: Path) -> list[Reading]:
    def rows(sheet: Sequence[list[str]]) -> Iterator[Row]:
        width = max(map(len, sheet[:HEADER_WITHIN_LINES]), default=0)
        return enumerate((cells + [""] * (width - len(cells)) for cells in sheet), start=1)

    return [partial(rows, sheet) for sheet in read_sheets(path)]


def _ways_to_split(path: Path) -> list[Reading]:
    lines = read_lines(path)

    def rows(separator: str, quotes_lists: bool) -> Iterator[Row]:
        return quoted_rows(with_lists_quoted(lines) if quotes_lists else lines, Header(0, [], separator), path)

    start = "\n".join(lines[:HEADER_WITHIN_LINES])
    quoting = (False, True) if "[" in start or "(" in start else (False,)
    marks = [mark for mark in SEPARATORS if mark in start]
    return [partial(rows, separator, quotes_lists) for quotes_lists in quoting for separator in marks]


def _sample(rows: Iterator[Row]) -> list[Sequence[str]]:
    """Take rows from below any title and header. There are none if the file cannot be read in this way."""
    try:
        filled = [cells for _, cells in islice(rows, HEADER_WITHIN_LINES) if any(map(str.strip, cells))]
    except InputError:
        return []
    return filled[-_SAMPLED_ROWS:]


def _is_fully_split(cells: Sequence[str]) -> bool:
    """Tell whether a line was split at the right separator. If not, its name ends in another."""
    return not cells[0].endswith(("\t", ";", ","))


def _weight(cell: str) -> int:
    """Weigh a cell as a vector. Brackets outweigh a reading that takes them for cells."""
    return numbers_in_vector(cell) * (2 if is_bracketed(cell) else 1)


def _spread(rows: Iterator[Row], column: int, path: Path) -> Grid:
    """Spread the vectors of one column over columns of their own.

    The header, if there is one, is the last row above the vectors that has a word in their column.
    """
    top = list(islice(rows, HEADER_WITHIN_LINES))
    column_cells = [cells[column] if len(cells) > column else "" for _, cells in top]
    filled = [at for at, cell in enumerate(column_cells) if numbers_in_vector(cell)]
    width = max(width_of(top[at][1]) for at in filled)
    length = mode(len(entries_of(column_cells[at], f"{path}, line {top[at][0]}")) for at in filled)
    headings = [at for at, cell in enumerate(column_cells[: filled[0]]) if not (is_missing(cell) or is_bracketed(cell))]
    if headings and width_of(top[headings[-1]][1]) >= width:
        header, first = Header(0, top[headings[-1]][1], ""), headings[-1] + 1
        names = header.cells[: header.width]
    else:
        header, first, names = Header(0, ["?"] * width, ""), filled[0], [""] * width

    def spread_rows() -> Iterator[Row]:
        for line, cells in fitting(chain(top[first:], rows), header, path):
            entries = [] if is_missing(cells[column]) else entries_of(cells[column], f"{path}, line {line}")
            if len(entries) != length:
                raise InputError(f"{path}, line {line}: expected {length} numbers, found {len(entries)}.")
            yield line, [*cells[:column], *entries, *cells[column + 1 : len(names)]]

    dimensions = [f"dimension {at}" for at in range(length)]
    return Grid(path, [*names[:column], *dimensions, *names[column + 1 :]], spread_rows())


def entries_of(cell: str, place: str) -> list[str]:
    """Extract the numbers of a vector, still as text."""
    if _ELLIPSIS.search(cell):
        raise InputError(
            f"{place}: the vector has '...' in place of most of its numbers, as NumPy and PyTorch print a long one. "
            "Save it again from vector.tolist(), or as Parquet."
        )
    if is_bracketed(cell) and not cell.rstrip().endswith(("]", ")", "}")):
        raise InputError(
            f"{place}: the vector has no closing bracket, so it was cut short. A spreadsheet's cell holds at most "
            "32,767 characters. Save it again as CSV or Parquet."
        )
    entries = _split(cell)
    if "." not in cell and any(map(_HALF_A_NUMBER.fullmatch, entries)):
        raise InputError(f"{place}: the comma seems to be both separator and decimal mark. Save with decimal points.")
    return entries


def numbers_in_vector(cell: str) -> int:
    """Count the numbers of the vector that a cell spells, if it spells one."""
    entries = [] if is_number(cell) else _split(cell)
    numbers = numbers_in(entries)
    return numbers if numbers > 1 and 2 * numbers > len(entries) else 0


def is_bracketed(cell: str) -> bool:
    return bool(_OPENING.match(cell))


def with_lists_quoted(lines: Iterable[str]) -> Iterator[str]:
    """Quote each list that was printed into a file, so that it keeps its commas and line breaks to itself."""
    pending: list[str] = []
    is_open = False
    for line in lines:
        pending.append(line)
        opened, closed = line.rfind("["), line.rfind("]")
        is_open = opened > closed or (is_open and closed < 0)
        awaits_type = line.endswith("],") and "([" in pending[0]  # NumPy may put the dtype on a line of its own
        if not (is_open or awaits_type):
            yield from _UNQUOTED.sub(r'"\g<0>"', "\n".join(pending)).split("\n")
            pending = []
    yield from pending


def _split(cell: str) -> list[str]:
    text = _WRAPPED_NUMBER.sub(r"\1", cell.strip())
    if listed := _IN_BRACKETS.fullmatch(text):
        text = listed[1] or listed[2] or ""
    text = text.strip(",;| \n")
    # Beside another separator, a comma is the decimal mark.
    separator = next((mark for mark in (r"[;|]", r",\s+", r"\s+") if re.search(mark, text)), ",")
    return re.split(separator, text) if text else []
