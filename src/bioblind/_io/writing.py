"""Writing text, records and frames into files."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from bioblind._io.foreign import as_cell


def write_record(record: BaseModel, path: Path) -> None:
    write_text(record.model_dump_json(indent=2) + "\n", path)


def write_text(text: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())  # the same bytes on every platform


def write_frame(rows: pl.DataFrame, path: Path) -> None:
    """Through memory, because polars would report a full disk as a fault in the data."""
    buffer = io.BytesIO()
    rows.write_parquet(buffer)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(buffer.getbuffer())


def write_json(data: object, path: Path) -> None:
    write_text(json.dumps(data, indent=2) + "\n", path)


TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")


def write_rows(headers: Sequence[str], rows: Sequence[Sequence[Any]], path: Path) -> None:
    """In the form that the name's ending asks for. In CSV and TSV, a nested value is JSON."""
    suffix = path.suffix.lower()
    if suffix == ".jsonl":
        write_text("".join(json.dumps(dict(zip(headers, row, strict=True)), default=str) + "\n" for row in rows), path)
    elif suffix == ".parquet":
        columns = (pl.Series(name, values, strict=False) for name, *values in zip(headers, *rows, strict=True))
        write_frame(pl.DataFrame(list(columns)), path)
    else:
        text = io.StringIO()
        writer = csv.writer(text, delimiter="," if suffix == ".csv" else "\t", lineterminator="\n")
        writer.writerows([headers, *(map(as_cell, row) for row in rows)])
        write_text(text.getvalue(), path)
