"""Which columns to read, and finding their header below any title."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bioblind._core.errors import InputError, listing, nearest
from bioblind._core.progress import log
from bioblind._io.tables.rows import Header, Unit, has_row_names, separator_of, split, width_of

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
    is_bulk: bool = False
    """Whether upstream gives it as a large tab-separated file, which is streamed."""
    is_bounded: bool = False
    """Whether it is a table to audit or to build from, whose limits `read_file` enforces as it reads."""
    unit: Unit = "line"
    """What `LINE` counts. A spreadsheet's row takes several lines if a cell has line breaks."""
    asked_by: Mapping[str, str] = field(default_factory=dict)
    """For a column that a user has named, the key or option with which they did."""
    reads_all: bool = False
    """Whether the other columns are read too. Then each is called "<position> <header>"."""
    keeps_structure: bool = False
    """Whether a nested value becomes JSON, and not its parts joined by "; "."""
    if_absent: Mapping[str, str] = field(default_factory=dict)
    """For an optional column that changes the result, what happens without it. It ends a warning, after "so"."""
    mend_short_row: Callable[[Sequence[str], Sequence[str]], Sequence[str]] | None = None
    """Given the header and a row with too few cells, puts back any that upstream is known to leave out."""

    @property
    def columns(self) -> dict[str, Sequence[str]]:
        return {**self.required, **self.optional}

    def lacking(self, names: Sequence[str], headers: Sequence[str]) -> str:
        """Describe missing columns for a message, with who asked for each and what may have been meant."""

        def described(name: str) -> str:
            wanted = self.required[name][0]
            if name not in self.asked_by:
                return repr(wanted)
            meant = nearest(wanted, headers)
            suggestion = f"; the nearest is {meant!r:.60}" if meant else ""
            return f"{wanted!r} (a column named by {self.asked_by[name]}{suggestion})"

        return listing(map(described, names))

    def warn_of_absent(self, found: Container[str], path: Path) -> None:
        absent = {name: effect for name, effect in self.if_absent.items() if name not in found}
        for effect in dict.fromkeys(absent.values()):
            headers = (repr(self.optional[name][0]) for name in absent if absent[name] == effect)
            log.warning("%s has no column %s, so %s.", path, " or ".join(headers), effect)


def column_positions(headers: Sequence[str], layout: Layout, origin: str | None = None) -> dict[str, int]:
    """Find where the layout's columns are, whatever the case and punctuation. With `origin`, one must not repeat."""
    keys, positions = [header_key(header) for header in headers], {}
    for name, spellings in layout.columns.items():
        if key := next((header_key(s) for s in spellings if header_key(s) in keys), None):
            alike = [at for at, other in enumerate(keys) if other == key]
            # `id` and `_id` are two columns to someone who asks for one of them.
            asked = {spelling.casefold() for spelling in spellings}
            meant = [at for at in alike if headers[at].strip().casefold() in asked] or alike
            positions[name] = meant[0]
            if origin and len(meant) > 1:
                raise InputError(f"{origin}: two columns are named {headers[meant[0]]!r}. Keep one.")
    return positions


def header_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()


@dataclass(frozen=True, kw_only=True)
class FoundHeader(Header):
    positions: Mapping[str, int]
    layout: Layout


def find_header(
    candidates: Iterable[tuple[int, str, Sequence[str]]], layout: Layout, path: Path, *, by_number: bool
) -> FoundHeader:
    """Find the first line that names every required column. It may stand below a title or comments."""
    closest: tuple[int, Sequence[str], list[str]] | None = None
    for line, delimiter, cells in candidates:
        if by_number and _numbered_columns_in(layout, cells) == len(layout.required):
            numbers = [str(number) for number in range(_first_number(layout), _first_number(layout) + len(cells))]
            return _header_at(line - 1, delimiter, numbers, layout, path)
        positions = column_positions(cells, layout)
        missing = [name for name in layout.required if name not in positions]
        if not missing:
            return _header_at(line, delimiter, cells, layout, path)
        if any(map(str.strip, cells)) and (closest is None or len(missing) < len(closest[2])):
            closest = (line, cells, missing)
    if closest is None:
        raise InputError(f"{path}: expected {layout.what}, found an empty file.")
    line, cells, missing = closest
    raise InputError(
        f"{path}, line {line}: expected {layout.what}, but the header lacks {layout.lacking(missing, cells)}. "
        f"Found {listing(f'{cell!r:.60}' for cell in cells)}. {layout.advice}"
    )


def goes_by_number(layout: Layout, top: Iterable[Sequence[str]]) -> bool:
    """Tell whether the columns are asked for by number, and no header has those numbers."""
    if not all(name.isdecimal() for name, *_ in layout.columns.values()):
        return False
    return not any(_named_columns_in(layout, cells) == len(layout.columns) for cells in top)


def _header_at(line: int, delimiter: str, cells: Sequence[str], layout: Layout, path: Path) -> FoundHeader:
    positions = column_positions(cells, layout, f"{path}, line {line}")
    if layout.reads_all:
        positions |= {f"{at} {header}": at for at, header in enumerate(cells[: width_of(cells)])}
    return FoundHeader(line, cells, delimiter, layout.unit, positions=positions, layout=layout)


def _named_columns_in(layout: Layout, cells: Sequence[str]) -> int:
    return len(column_positions(cells, layout))


def _numbered_columns_in(layout: Layout, cells: Sequence[str]) -> int:
    return sum(int(number) - _first_number(layout) < len(cells) for number, *_ in layout.required.values())


def _first_number(layout: Layout) -> int:
    """Give the number of the first column: 1, unless one is called 0."""
    return min(1, *(int(number) for number, *_ in layout.required.values()))


def header_of_text(top: Sequence[str], layout: Layout, path: Path) -> FoundHeader:
    if layout.fixed_header:
        return _header_at(0, "\t", layout.fixed_header, layout, path)
    lines = [line[:_LONGEST_HEADER] for line in top]
    by_number = goes_by_number(layout, (split(line, mark) for line in lines for mark in "\t;,"))
    delimiter = separator_of(lines, partial(_numbered_columns_in if by_number else _named_columns_in, layout))
    rows = [split(line, delimiter) for line in lines]
    candidates = ((number, delimiter, cells) for number, cells in enumerate(rows, start=1))
    header = find_header(candidates, layout, path, by_number=by_number)
    if not by_number and has_row_names(lines[header.line - 1], header.cells, rows[header.line :]):
        return _header_at(header.line, delimiter, ["", *header.cells], layout, path)
    return header
