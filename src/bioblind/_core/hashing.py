"""SHA-256, the source of every id, order, fold and sample. Random generators differ between versions."""

import hashlib
from pathlib import Path

import polars as pl


def text_hash(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hashed(purpose: str, key: str | pl.Expr, digits: int = 16) -> pl.Expr:
    """The start of `text_hash(purpose, key)` for each row. Sorting by it is a stable shuffle."""
    prefix = f"{purpose}\n".encode()

    def hash_batch(keys: pl.Series) -> pl.Series:
        hashes = [hashlib.sha256(prefix + key).hexdigest()[:digits] for key in keys.cast(pl.Binary).to_list()]
        return pl.Series(hashes, dtype=pl.String)

    column = pl.col(key) if isinstance(key, str) else key
    return column.cast(pl.String).map_batches(hash_batch, return_dtype=pl.String, is_elementwise=True)
