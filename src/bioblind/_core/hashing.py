"""SHA-256, the source of every id, order, fold and sample. Random generators differ between versions."""

import hashlib
from pathlib import Path

import polars as pl
import polars_hash


def text_hash(*parts: str) -> str:
    """Compute the hexadecimal SHA-256 of the parts, joined by line feeds.

    Args:
        parts: The texts.
    """
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hashed(purpose: str, key: str | pl.Expr, digits: int = 16) -> pl.Expr:
    """Compute the start of `text_hash(purpose, key)` for each row. Sorting by it is a stable shuffle.

    Args:
        purpose: Any word. Each gives another order.
        key: A column or an expression.
        digits: How many hexadecimal digits to keep.
    """
    column = pl.col(key) if isinstance(key, str) else key
    return hex_hash(f"{purpose}\n" + column.cast(pl.String), digits)


def hex_hash(text: pl.Expr, digits: int) -> pl.Expr:
    """Compute the start of `text_hash(text)` for each row."""
    return polars_hash.concat_str(text).chash.sha2_256().str.head(digits)
