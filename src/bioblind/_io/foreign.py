"""Reading named columns from someone else's table: a spreadsheet, JSON Lines, Parquet or a Hub dataset."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._io.bounds import require_workable_file, within_limits
from bioblind._io.files import is_parquet
from bioblind._io.in_memory import Frame
from bioblind._io.json_tables import Placed, an_object, is_json, json_records, json_rows
from bioblind._io.parquet import read_parquet
from bioblind._io.tables import read_batches
from bioblind._io.tables.cells import LINE, tidied
from bioblind._io.tables.cells import PLACE as PLACE
from bioblind._io.tables.layout import Layout, column_positions

_ON_THE_HUB = re.compile(r"([\w.-]+/[\w.-]+)(?:@(.+))?")
_FILE_ENDING = re.compile(r"\.(?:csv|tsv|txt|xlsx|jsonl?|parquet|gz|zip)$", re.IGNORECASE)
_BATCH_ROWS = 10_000


def read_file(path: Path | Frame, layout: Layout) -> pl.DataFrame:
    """Read `PLACE`, and as text those of the layout's columns that the file has. Lists are joined by "; "."""
    if isinstance(path, Frame):
        return _chosen(path.rows, layout, path.name)
    if is_parquet(path):
        return _chosen(read_parquet(path, layout), layout, str(path))
    if layout.is_bounded:
        require_workable_file(path)
    if is_json(path):
        return read_json(json_records(path), path, layout)
    return _joined(_placed_batches(path, layout), layout, path)


def _placed_batches(path: Path, layout: Layout) -> Iterator[pl.DataFrame]:
    for batch in read_batches(path, layout, absent_as_null=False):
        yield batch.with_columns(pl.format(f"{layout.unit} {{}}", LINE).alias(PLACE)).drop(LINE)


def _joined(batches: Iterable[pl.DataFrame], layout: Layout, origin: object) -> pl.DataFrame:
    return tidied(pl.concat(within_limits(batches, origin) if layout.is_bounded else batches, how="diagonal"))


def read_json(records: Iterator[Placed], path: Path, layout: Layout) -> pl.DataFrame:
    """Do as `read_file` does, with the records of a JSON file that is open already."""
    return _joined(_record_batches(json_rows(records, path, layout), layout, path), layout, path)


def file_or_dataset(given: Path | Frame, config: str | None, split: str | None) -> Path | Frame:
    """Load the dataset that a folder holds, or that OWNER/NAME[@REVISION] names. A file or a frame stays as it is."""
    if isinstance(given, Path):
        name = given.as_posix()
        on_hub = None if given.exists() or _FILE_ENDING.search(name) else _ON_THE_HUB.fullmatch(name)
        if on_hub or given.is_dir():
            source, revision = on_hub.groups() if on_hub else (name, None)
            return Frame(_dataset(source, revision, config, split), name)
    if config or split:
        raise InputError(f"{given} is one table, so it has no configs or splits. Leave out --config and --split.")
    return given


def read_whole(path: Path | Frame, layout: Layout, most: int | None = None) -> tuple[list[str], list[list[Any]]]:
    """Read the headers and the rows with every column, in the order in which `read_file` gives them.

    The headers are numbers if the file has none. With `most`, only so many rows are read.
    """
    if isinstance(path, Frame) or is_parquet(path):
        frame = path.rows if isinstance(path, Frame) else read_parquet(path)
        return frame.columns, [list(row) for row in frame.slice(0, most).iter_rows()]
    if is_json(path):
        records = [record for _, record in islice(json_rows(json_records(path), path, layout), most)]
        headers = list(dict.fromkeys(chain.from_iterable(records)))
        return headers, [[record.get(header) for header in headers] for record in records]
    columns: list[str] = []
    rows: list[list[Any]] = []
    for batch in read_batches(path, replace(layout, reads_all=True), absent_as_null=False):
        frame = tidied(batch.slice(0, most)).drop(LINE, *layout.columns)
        columns = frame.columns
        rows += map(list, frame.iter_rows())
        if most and len(rows) >= most:
            break
    return [column.partition(" ")[2] for column in columns], rows[:most]


def read_records(records: Sequence[object], layout: Layout, path: Path) -> pl.DataFrame:
    """Read `PLACE` and the layout's columns, from objects that leave out their empty values.

    Lists are joined by "|".
    """
    objects = dict(an_object(record, path, f"row {number}") for number, record in enumerate(records, start=1))
    keys = _spellings(list(dict.fromkeys(chain.from_iterable(objects.values()))), layout, str(path))
    layout.warn_of_absent(keys, path)

    def joined(value: object) -> str | None:
        return "|".join(plain(part) or "" for part in value) if isinstance(value, list) else plain(value)

    texts = {name: [joined(record.get(keys.get(name, ""))) for record in objects.values()] for name in layout.columns}
    return tidied(pl.DataFrame({**texts, PLACE: list(objects)}, schema=dict.fromkeys([*texts, PLACE], pl.String)))


def as_text(rows: pl.DataFrame) -> pl.DataFrame:
    def text(name: str, dtype: pl.DataType) -> pl.Expr:
        if dtype == pl.Struct:
            return pl.col(name).struct.json_encode()
        return (
            pl.col(name).cast(pl.List(pl.String)).list.join("; ") if dtype == pl.List else pl.col(name).cast(pl.String)
        )

    return rows.select(text(name, dtype) for name, dtype in rows.schema.items())


def plain(value: object) -> str | None:
    """Write a JSON value as a cell would hold it."""
    if value is None or (isinstance(value, str) and value.isascii()):
        return value
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, list):
        return "; ".join(
            [text for part in value if (text := _as_json(part) if isinstance(part, list) else plain(part))]
        )
    # JSON can escape half of a surrogate pair, as when a reply is cut short. UTF-8 cannot hold one.
    return value.encode(errors="replace").decode() if isinstance(value, str) else _as_json(value)


def as_cell(value: object) -> str | None:
    """Write a JSON value as `plain` does, but keep a list's structure."""
    return _as_json(value) if isinstance(value, list) else plain(value)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace").decode()


def _spellings(names: Sequence[str], layout: Layout, origin: str) -> dict[str, str]:
    positions = column_positions(names, layout, origin)
    if missing := [name for name in layout.required if name not in positions]:
        raise InputError(
            f"{origin}: expected {layout.what}, but it lacks {layout.lacking(missing, names)}. "
            f"Found {listing(map(repr, names), 30) or 'no column'}. {layout.advice}"
        )
    return {name: names[at] for name, at in positions.items()}


def _chosen(rows: pl.DataFrame, layout: Layout, origin: str) -> pl.DataFrame:
    chosen = rows.select(
        pl.lit(rows[found]).alias(name) for name, found in _spellings(rows.columns, layout, origin).items()
    )

    def as_cells(start: int) -> pl.DataFrame:
        batch = chosen.slice(start, _BATCH_ROWS)
        nested = [column for column in batch if layout.keeps_structure and column.dtype.is_nested()]
        return as_text(batch.with_columns(pl.Series(c.name, map(as_cell, c.to_list()), pl.String) for c in nested))

    try:
        cells = _joined(map(as_cells, range(0, chosen.height or 1, _BATCH_ROWS)), layout, origin)
        return cells.with_columns(pl.format("row {}", pl.int_range(1, pl.len() + 1)).alias(PLACE))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{origin}: expected text, numbers or lists of them, found {dict(chosen.schema)}.") from error


def _record_batches(records: Iterable[Placed], layout: Layout, path: Path) -> Iterator[pl.DataFrame]:
    records = iter(records)
    to_text = as_cell if layout.keeps_structure else plain
    if not (batch := dict(islice(records, _BATCH_ROWS))):
        raise InputError(f"{path}: expected {layout.what}, found no rows.")
    while batch:
        keys = _spellings(list(dict.fromkeys(chain.from_iterable(batch.values()))), layout, str(path))
        texts = {name: [to_text(record.get(key)) for record in batch.values()] for name, key in keys.items()}
        yield pl.DataFrame({**texts, PLACE: list(batch)}, schema=dict.fromkeys([*texts, PLACE], pl.String))
        batch = dict(islice(records, _BATCH_ROWS))


def _dataset(name: str, revision: str | None, config: str | None, split: str | None) -> pl.DataFrame:
    from datasets import load_dataset

    try:
        splits = load_dataset(name, config, revision=revision or (None if Path(name).is_dir() else "main"))
    except Exception as error:  # `datasets` has no common base for what it raises
        raise InputError(f"{name} is neither a file nor a dataset that can be loaded: {error}") from error
    chosen = split or ("test" if "test" in splits else next(iter(splits)) if len(splits) == 1 else None)
    if chosen not in splits:
        raise InputError(f"{name} has the splits {listing(splits)}. Choose one with --split.")
    return pl.DataFrame(splits[chosen].data.table)
