"""Writing files and folders so that they appear whole or not at all."""

import csv
import ctypes
import glob
import io
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout
from pydantic import BaseModel

from bioblind._io.foreign import as_cell

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")

FILE_BROWSER_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


def write_record(record: BaseModel, path: Path) -> None:
    write_text(record.model_dump_json(indent=2) + "\n", path)


def write_text(text: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())  # the same bytes on every platform


def write_frame(rows: pl.DataFrame, path: Path) -> None:
    """Write Parquet through memory, because polars would report a full disk as a fault in the data."""
    buffer = io.BytesIO()
    rows.write_parquet(buffer)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(buffer.getbuffer())


def write_json(data: object, path: Path) -> None:
    write_text(json.dumps(data, indent=2) + "\n", path)


def write_rows(headers: Sequence[str], rows: Sequence[Sequence[Any]], path: Path) -> None:
    """Write rows in the form that the name's ending asks for. In CSV and TSV, a nested value is JSON."""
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


@contextmanager
def staged(out: Path, check_replaceable: Callable[[Path], None]) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `out` if the block ends without an error.

    `check_replaceable` raises if `out` holds something that must not be lost. It runs before the work, to fail
    early, and again after it.
    """
    out = out.resolve()
    _clear_abandoned(out)
    check_replaceable(out)
    with _workspace(out) as new:
        yield new
        _flush(new)
        check_replaceable(out)
        _put_in_place(new, out, new.with_name("old"))


@contextmanager
def staged_files(out: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `out` once all are written. Other files there stay."""
    placeholder = out / "files"
    _clear_abandoned(placeholder)
    with _workspace(placeholder) as new:
        yield new
        for file in new.iterdir():
            file.replace(out / file.name)


@contextmanager
def _workspace(out: Path) -> Iterator[Path]:
    """Yield an empty folder in a hidden one beside `out`, which is locked while in use and removed afterwards."""
    out.parent.mkdir(parents=True, exist_ok=True)
    workspace = Path(tempfile.mkdtemp(prefix=_prefix(out), dir=out.parent))
    try:
        with FileLock(workspace / "lock"):
            (workspace / "new").mkdir()
            yield workspace / "new"
    finally:
        _remove(workspace, out)


def _prefix(out: Path) -> str:
    return f".{out.name}.unfinished-"


def is_vacant(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and {path.name for path in folder.iterdir()} <= FILE_BROWSER_LITTER)


def _clear_abandoned(out: Path) -> None:
    """Remove what killed processes left. A workspace whose lock is held belongs to a running one."""
    for folder in out.parent.glob(f"{glob.escape(_prefix(out))}*/new"):
        try:
            with FileLock(folder.parent / "lock", timeout=0):
                pass
        except (Timeout, OSError):
            continue
        _remove(folder.parent, out)


def _remove(workspace: Path, out: Path) -> None:
    if (workspace / "old").exists() and not out.exists():
        (workspace / "old").rename(out)  # stopped between the two renames
    shutil.rmtree(workspace, ignore_errors=True)


def _flush(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _put_in_place(new: Path, out: Path, old: Path) -> None:
    if not out.exists():
        try:
            new.rename(out)
            return
        except OSError:
            if not out.exists():  # otherwise another process was quicker, and its folder is replaced
                raise
    if not _exchange(new, out):
        out.rename(old)
        new.rename(out)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return rename is not None and not rename(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE)
