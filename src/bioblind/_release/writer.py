"""Rendering configs and writing them as Parquet, a batch at a time."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from bioblind._dataset.conventions import TEST
from bioblind._dataset.prompts import render
from bioblind._dataset.tables import Config
from bioblind._release.canonical import TableDigest, question_ids
from bioblind._release.manifest import ConfigRecord, Table

BATCH_ROWS = 16_384


@dataclass(frozen=True)
class Rows:
    items: pl.DataFrame
    subsets: Mapping[str, str]
    """For each split but `test`, the column that is true of its items."""


def write_questions(folder: Path, config: Config, rows: Rows, canary: str, swapped_gene: str | None) -> ConfigRecord:
    tables = _write(folder, config.name, rows, lambda batch: _questions(batch, config, canary))
    return ConfigRecord(
        purpose=config.purpose,
        description=config.description,
        hides_full_name=config.hides_full_name,
        crowd=config.crowd,
        swapped_fields=[name for name, field in config.fields.items() if swapped_gene in field.meta.root_names()],
        fields=list(config.fields),
        prompt=config.prompt,
        splits=tables,
    )


def write_key(folder: Path, name: str, columns: Sequence[str], rows: Rows) -> ConfigRecord:
    tables = _write(folder, name, rows, lambda batch: as_arrow(batch.select(columns)))
    return ConfigRecord(purpose="key", fields=list(columns[1:]), prompt=None, splits=tables)


def _questions(items: pl.DataFrame, config: Config, canary: str) -> pa.Table:
    """A null field is a builder's defect. It is written as it is, for the suites to name."""
    fields = items.select("item_id", **config.fields)
    (rows,) = as_arrow(fields).combine_chunks().to_batches()
    if config.prompt:
        texts = render(config.prompt, rows)
    else:
        joined = pl.concat_str(*config.fields, separator="\n").fill_null("")
        texts = as_arrow(fields.select(joined))[0].combine_chunks()
    ids = question_ids(config.name, texts, rows["item_id"])
    table = pa.table(rows).add_column(0, "id", ids).append_column("canary", pa.repeat(canary, rows.num_rows))
    return table.add_column(2, "prompt", texts) if config.prompt else table


def _write(folder: Path, config: str, rows: Rows, rendered: Callable[[pl.DataFrame], pa.Table]) -> dict[str, Table]:
    """Each row is rendered once, whatever splits it is in."""
    (folder / "data" / config).mkdir(parents=True)
    schema = rendered(rows.items.head(1)).schema
    with ExitStack() as stack:
        files = {
            split: stack.enter_context(closing(_SplitFile(folder, config, split, schema)))
            for split in (TEST, *rows.subsets)
        }
        for batch in rows.items.iter_slices(BATCH_ROWS):
            whole = rendered(batch)
            files[TEST].add(whole)
            for split, column in rows.subsets.items():
                files[split].add(whole.filter(batch[column].to_arrow()))
        return {split: file.finish() for split, file in files.items()}


class _SplitFile:
    """A small split gets few rows from each batch, so rows wait until they fill one."""

    def __init__(self, folder: Path, config: str, split: str, schema: pa.Schema) -> None:
        self._folder, self._unnamed = folder, f"data/{config}/{split}"
        self._file = pq.ParquetWriter(folder / self._unnamed, schema, **_encoding(schema.names))
        self._digest = TableDigest(schema.names)
        self._waiting = pa.Table.from_batches([], schema)

    def add(self, rows: pa.Table) -> None:
        self._waiting = pa.concat_tables([self._waiting, rows])
        if self._waiting.num_rows >= BATCH_ROWS:
            self._write_waiting()

    def finish(self) -> Table:
        self._write_waiting()
        self.close()
        # `datasets` caches a folder by its name and card, so new content needs a new file name.
        path = f"{self._unnamed}-{self._digest.hexdigest()[:16]}.parquet"
        (self._folder / self._unnamed).rename(self._folder / path)
        return Table(path=path, rows=self._digest.rows, digest=self._digest.hexdigest())

    def close(self) -> None:
        self._file.close()

    def _write_waiting(self) -> None:
        for batch in self._waiting.combine_chunks().to_batches():
            self._digest.update(batch)
            self._file.write_batch(batch)
        self._waiting = pa.Table.from_batches([], self._waiting.schema)


def _encoding(columns: Sequence[str]) -> dict[str, object]:
    return {
        "compression": "zstd",
        "use_dictionary": [name for name in columns if name not in ("id", "item_id", "prompt")],
        "write_statistics": False,
    }


def as_arrow(rows: pl.DataFrame) -> pa.Table:
    """The rows in the types that users get. Left to polars, every string would load as `large_string`."""
    return rows.to_arrow().cast(pa.schema((name, _plain_type(dtype)) for name, dtype in rows.schema.items()))


def _plain_type(dtype: object) -> pa.DataType:
    if isinstance(dtype, pl.List):
        return pa.list_(_plain_type(dtype.inner))
    return {"String": pa.string(), "Int64": pa.int64(), "Boolean": pa.bool_()}[str(dtype)]
