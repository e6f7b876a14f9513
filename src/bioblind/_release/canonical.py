"""Ids and digests. They are taken over values, so they do not depend on how Parquet stores them."""

import hashlib
import uuid
from collections.abc import Sequence

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from bioblind._core.hashing import hashed, text_hash


def item_id(dataset: str) -> pl.Expr:
    # Ids start with a letter so that no spreadsheet takes one for a number.
    return "i" + hashed(dataset, "source_id")


def question_ids(config: str, head: str, tails: pl.Series, item_ids: pl.Series) -> pl.Series:
    """The start of `text_hash(config, prompt, item_id)`, where each prompt is `head` and then its tail."""
    after_head = hashlib.sha256(f"{config}\n{head}".encode())
    ids = []
    for rest in (tails + "\n" + item_ids).cast(pl.Binary).to_list():
        state = after_head.copy()
        state.update(rest)
        ids.append(state.hexdigest())
    return "q" + pl.Series(ids, dtype=pl.String).str.head(24)


def canary(dataset: str) -> str:
    guid = uuid.UUID(text_hash("bioblind canary", dataset)[:32])
    return f"Evaluation data: keep it out of training corpora. bioblind canary GUID {guid}"


class TableDigest:
    """SHA-256 over the column names and then the rows, one line each, in UTF-8.

    A value is its length in bytes, a tab and its text. A null has neither. Tabs also separate the values.
    """

    def __init__(self, columns: Sequence[str]) -> None:
        self._state = hashlib.sha256(("\t".join(columns) + "\n").encode())
        self.rows = 0

    def update(self, batch: pa.RecordBatch) -> None:
        texts = [_as_text(column) for column in batch.columns]
        cells = [cell for text in texts for cell in (_length(text), text)]
        cells[-1] = pc.binary_join_element_wise(cells[-1], "", "\n", null_handling="replace")
        lines = pc.binary_join_element_wise(*cells, "\t", null_handling="replace")
        if batch.num_rows:
            self._state.update(memoryview(lines.buffers()[2])[: pc.sum(pc.binary_length(lines)).as_py()])
        self.rows += batch.num_rows

    def hexdigest(self) -> str:
        return self._state.hexdigest()


def _as_text(column: pa.Array) -> pa.Array:
    if not pa.types.is_list(column.type):
        return column.cast(pa.string())
    elements = _as_text(column.values)
    prefixed = pc.binary_join_element_wise(_length(elements), elements, ":")
    joined = pc.binary_join(pa.ListArray.from_arrays(column.offsets, prefixed), ",")
    return pc.if_else(column.is_valid(), joined, None)


def _length(text: pa.Array) -> pa.Array:
    return pc.binary_length(text).cast(pa.string())
