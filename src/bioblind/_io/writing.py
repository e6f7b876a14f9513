"""Writing text, records and frames into files."""

import io
import json
from pathlib import Path

import polars as pl
from pydantic import BaseModel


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
