"""Ids and digests. They are taken over values, so they do not depend on how Parquet stores them."""

import hashlib
import uuid
from collections.abc import Sequence

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from bioblind._core.hashing import hashed, text_hash
from bioblind._core.strings import Part, concatenated


def item_id(dataset: str) -> pl.Expr:
    # Ids start with a letter so that no spreadsheet takes one for a number.
    return "i" + hashed(dataset, "source_id")


def question_ids(config: str, head: str, prompts: pa.Array, item_ids: pa.Array) -> pa.Array:
    """The start of `text_hash(config, prompt, item_id)`. Every prompt starts with `head`, which is hashed once."""
    after_head = hashlib.sha256(f"{config}\n{head}".encode())
    tails = pc.binary_replace_slice(prompts.cast(pa.binary()), 0, len(head.encode()), "")
    digests = []
    for rest in pc.binary_join_element_wise(tails, item_ids.cast(pa.binary()), b"\n").to_pylist():
        state = after_head.copy()
        state.update(rest)
        digests.append(state.digest())
    return ("q" + pl.Series(digests, dtype=pl.Binary).bin.head(12).bin.encode("hex")).to_arrow().cast(pa.string())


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
        cells = [part for column in batch.columns for part in (*_cell(_as_text(column)), "\t")]
        lines = concatenated([*cells[:-1], "\n"], batch.num_rows)
        if batch.num_rows:
            self._state.update(memoryview(lines.buffers()[2])[: pc.sum(pc.binary_length(lines)).as_py()])
        self.rows += batch.num_rows

    def hexdigest(self) -> str:
        return self._state.hexdigest()


def _cell(text: pa.Array) -> list[Part]:
    """Ids, masks and empty fields have one length in every row, which is written out once."""
    shortest, longest = (bound.as_py() for bound in pc.min_max(pc.binary_length(text)).values())
    if shortest != longest or text.null_count:
        return [_length(text), "\t", text]
    return [f"{longest}\t", text if longest else ""]


def _as_text(column: pa.Array) -> pa.Array:
    if not pa.types.is_list(column.type):
        return column.cast(pa.string())
    elements = _as_text(column.values)
    prefixed = pc.binary_join_element_wise(_length(elements), elements, ":")
    joined = pc.binary_join(pa.ListArray.from_arrays(column.offsets, prefixed), ",")
    return pc.if_else(column.is_valid(), joined, None)


def _length(text: pa.Array) -> pa.Array:
    return pc.binary_length(text).cast(pa.string())
