"""Ids and digests. They are taken over values, so they do not depend on how Parquet stores them."""

import hashlib
import uuid
from collections.abc import Sequence

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from bioblind._core.frames import Part, concatenated, concatenated_bytes
from bioblind._core.hashing import hashed, hex_hash, text_hash


def item_id(dataset: str) -> pl.Expr:
    # Ids start with a letter so that no spreadsheet takes one for a number.
    return "i" + hashed(dataset, "source_id")


def question_ids(config: str, prompts: pa.Array, item_ids: pa.Array) -> pa.Array:
    """Compute the start of `text_hash(config, prompt, item_id)`."""
    # As a literal, the texts would live as long as the expression, which is until Python next collects garbage.
    texts = pl.DataFrame({"text": concatenated([config, "\n", prompts, "\n", item_ids], len(prompts))})
    return texts.select("q" + hex_hash(pl.col("text"), 24)).to_series().to_arrow().cast(pa.string())


def canary(dataset: str) -> str:
    guid = uuid.UUID(text_hash("bioblind canary", dataset)[:32])
    return f"Evaluation data: keep it out of training corpora. bioblind canary GUID {guid}"


class TableDigest:
    """A running SHA-256 over the column names and then the rows, one line each, in UTF-8.

    A value is its length in bytes, a tab and its text. A null has neither. Tabs also separate the values.
    """

    def __init__(self, columns: Sequence[str]) -> None:
        self._state = hashlib.sha256(("\t".join(columns) + "\n").encode())
        self.rows = 0

    def update(self, batch: pa.RecordBatch) -> None:
        cells = (part for n, column in enumerate(batch.columns) for part in _cell(_as_text(column), "\t" if n else ""))
        for lines in concatenated_bytes([*cells, "\n"], batch.num_rows):
            self._state.update(lines)
        self.rows += batch.num_rows

    def hexdigest(self) -> str:
        return self._state.hexdigest()


def _cell(text: pa.Array, separator: str) -> list[Part]:
    """Give a column's canonical form, as parts to join.

    Each distinct length is written out once. Ids, masks and empty fields have only one.
    """
    lengths = pc.binary_length(text).dictionary_encode(null_encoding="encode")
    distinct = lengths.dictionary.to_pylist()
    openings = [f"{separator}{'' if length is None else length}\t" for length in distinct]
    if len(distinct) == 1:
        return [openings[0], text if distinct[0] else ""]
    return [pa.array(openings, pa.string()).take(lengths.indices), text]


def _as_text(column: pa.Array) -> pa.Array:
    if not pa.types.is_list(column.type):
        return column.cast(pa.string())
    elements = _as_text(column.values)
    prefixed = pc.binary_join_element_wise(pc.binary_length(elements).cast(pa.string()), elements, ":")
    joined = pc.binary_join(pa.ListArray.from_arrays(column.offsets, prefixed), ",")
    return pc.if_else(column.is_valid(), joined, None)
