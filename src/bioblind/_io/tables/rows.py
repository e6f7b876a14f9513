"""From a file to numbered rows of cells, below a header."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self

from bioblind._core.errors import InputError
from bioblind._core.limits import MAX_LINE_BYTES
from bioblind._core.threads import made_ahead
from bioblind._io.text import lines_of, text_blocks

HEADER_WITHIN_LINES = 50

_BLOCKS_AHEAD = 3

Row = tuple[int, Sequence[str]]
Unit = Literal["line", "row"]


def _own_csv_reader() -> Any:
    """A second instance of the module behind `csv`, so that our limit on a cell's length is not the process's."""
    spec = find_spec("_csv")
    assert spec is not None
    assert spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE_BYTES)
    return module


_CSV = _own_csv_reader()


class MisfitError(InputError):
    """A row has more or fewer cells than the header."""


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


@dataclass(frozen=True)
class Text:
    """A file whose first lines have been read, to look for the header."""

    top: Sequence[str]
    rest: Iterator[bytes]

    @classmethod
    def open(cls, path: Path) -> Self:
        blocks = made_ahead(text_blocks(path), _BLOCKS_AHEAD)
        *top, rest = next(blocks, b"").split(b"\n", HEADER_WITHIN_LINES)
        return cls([line.decode() for line in top], chain([rest], blocks))

    def below(self, header: Header) -> Iterator[bytes]:
        return chain(["".join(f"{line}\n" for line in self.top[header.line :]).encode() + next(self.rest)], self.rest)


def width_of(cells: Sequence[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1].strip()), 0)


def separator_of(lines: Sequence[str], fit: Callable[[list[str]], int], among: str = "\t;,") -> str:
    """The separator under which the lines best fit what the table should hold. Of equals, the first."""

    def best_fits(mark: str) -> list[int]:
        return sorted((fit(split(line, mark)) for line in lines), reverse=True)

    return max(among, key=best_fits)


def has_row_names(header_line: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """R writes a name before each row, and no heading for it. It quotes the header, or else numbers the rows."""
    rows = [cells for cells in rows if any(cells)]
    if len(rows) < 2 or any(len(cells) != len(header) + 1 for cells in rows) or not any(cells[-1] for cells in rows):
        return False
    names = {cells[0] for cells in rows}
    return len(names) == len(rows) and (header_line.startswith('"') or all(map(str.isdigit, names)))


def split(line: str, delimiter: str) -> list[str]:
    if delimiter != "\t":
        return next(_CSV.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    # Upstream does not quote, so a quote never joins cells or lines. A spreadsheet quotes whole cells.
    return [
        cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
        for cell in line.split("\t")
    ]


def quoted_rows(blocks: Iterable[bytes], header: Header, path: Path) -> Iterator[Row]:
    lines = (line + "\n" for block in blocks for line in lines_of(block))
    reader = _CSV.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, cells
            line = line + 1 if header.unit == "row" else header.line + reader.line_num + 1
    except _CSV.Error as error:
        raise InputError(f"{path}, {header.unit} {line}: a quoted value is not closed properly ({error}).") from error


def fitting(rows: Iterable[Row], header: Header, path: Path, comment: str | None = None) -> Iterator[Row]:
    """The rows less empty ones, comments and repeats of the header. One that does not fit the header is an error."""
    width = header.width
    for line, cells in rows:
        if not any(map(str.strip, cells)) or cells == header.cells or (comment and cells[0].startswith(comment)):
            continue
        if len(cells) < width or any(map(str.strip, cells[len(header.cells) :])):
            cause = "cut short" if len(cells) < width else "split by an unquoted separator"
            raise MisfitError(
                f"{path}, {header.unit} {line}: expected {width} columns, found {len(cells)}. "
                f"The row may have been {cause}. Mend or remove it."
            )
        yield line, cells
