"""Finding the rows in a JSON file, however it is laid out."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from bioblind._core.errors import InputError, listing
from bioblind._io.files import is_parquet, is_workbook
from bioblind._io.tables.layout import Layout, column_positions
from bioblind._io.text import read_text, start_of

_JSON_START = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[{\[\]])')
_NOT_SPACE = re.compile(r"\S")
_DEEPEST_TABLE = 3
Placed = tuple[str, dict[str, Any]]
"""A JSON object, after the words that say where it is."""


def is_json(path: Path) -> bool:
    """Tell whether a file is JSON Lines or a list of objects. A title such as "[Table 1]" is neither."""
    if is_parquet(path) or is_workbook(path):
        return False
    return bool(_JSON_START.match(start_of(path)))


def json_records(path: Path) -> Iterator[Placed]:
    """Yield each object with its place: those of JSON Lines or of a list, or one that spans several lines."""
    text = read_text(path)
    decoder, position, line = json.JSONDecoder(), 0, 1
    while start := _NOT_SPACE.search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: expected JSON, with one object for each row ({error}).") from error
        if isinstance(value, list):
            yield from (an_object(record, path, f"row {number}") for number, record in enumerate(value, start=1))
        else:
            yield an_object(value, path, f"line {line}")
        line += text.count("\n", start.start(), position)


def json_rows(records: Iterator[Placed], path: Path, layout: Layout) -> Iterable[Placed]:
    """List a JSON table's rows. A file of one object may hold them by id, by column, or under some key."""
    first_two = list(islice(records, 2))
    if len(first_two) != 1:
        return chain(first_two, records)
    tables = dict(_tables_within(first_two[0][1], layout, ()))
    fitting = {keys: rows for keys, rows in tables.items() if any(_has_columns(row, layout) for _, row in rows)}
    if () in fitting:
        return fitting[()]
    if len(fitting) > 1:
        keys = listing(repr(".".join(keys)) for keys in fitting)
        raise InputError(f"{path}: there is {layout.what} under each of {keys}. Keep only one of them.")
    if _has_columns(first_two[0][1], layout):
        return first_two
    return max((fitting or tables).values(), key=len, default=first_two)  # if none fits, a message names its columns


def _tables_within(
    value: object, layout: Layout, keys: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], list[Placed]]]:
    """Yield each part of a JSON value that can be a table, with the keys that lead to it."""
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        yield keys, [(f"row {number}", row) for number, row in enumerate(value, start=1)]
    if not isinstance(value, dict) or not value:
        return
    parts = list(value.values())
    if _has_columns(value, layout):
        if all(isinstance(part, list | dict) and len(part) == len(parts[0]) for part in parts):
            yield keys, _rows_of_columns(value)
    elif all(isinstance(part, dict) for part in parts) and any(_is_a_row(part, layout) for part in parts):
        yield keys, [(f"key {key!r:.40}", {"id": key, **row}) for key, row in value.items()]
    elif len(keys) < _DEEPEST_TABLE:
        for key, part in value.items():
            yield from _tables_within(part, layout, (*keys, key))


def _has_columns(record: Mapping[str, Any], layout: Layout) -> bool:
    return layout.required.keys() <= column_positions(list(record), layout).keys()


def _is_a_row(record: Mapping[str, Any], layout: Layout) -> bool:
    """Tell a row from a table of columns, or from the object that holds one."""
    found = column_positions(list(record), layout).values()
    return any(not isinstance(value, list | dict) for at, value in enumerate(record.values()) if at in found)


def _rows_of_columns(columns: Mapping[str, list[Any] | dict[str, Any]]) -> list[Placed]:
    rows: dict[object, dict[str, Any]] = {}
    for name, cells in columns.items():
        for index, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            rows.setdefault(str(index), {})[name] = cell
    return [(f"row {number}", row) for number, row in enumerate(rows.values(), start=1)]


def json_document(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: expected JSON ({error}).") from error


def an_object(record: object, path: Path, place: str) -> Placed:
    if not isinstance(record, dict):
        raise InputError(f"{path}, {place}: expected a JSON object, found {record!r:.60}.")
    return place, record
