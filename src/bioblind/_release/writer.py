"""Rendering configs and writing them as Parquet, a batch at a time."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from bioblind._core.strings import concatenated
from bioblind._dataset.conventions import TEST
from bioblind._dataset.prompts import fixed_head, render
from bioblind._dataset.tables import Config
from bioblind._release.canonical import TableDigest, question_ids
from bioblind._release.manifest import ConfigRecord, Table

BATCH_ROWS = 16_384
_DIGEST_ROWS = 8192  # the lines of a whole batch would get fresh pages each time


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
        head = fixed_head(config.prompt)
        tails = render(config.prompt.removeprefix(head), rows)
    else:
        joined = pl.concat_str(*config.fields, separator="\n").fill_null("")
        head, tails = "", as_arrow(fields.select(joined))[0].combine_chunks()
    ids = question_ids(config.name, head, tails, rows["item_id"])
    table = pa.table(rows).add_column(0, "id", ids).append_column("canary", pa.repeat(canary, rows.num_rows))
    return table.add_column(2, "prompt", concatenated([head, tails], rows.num_rows)) if config.prompt else table


def _write(folder: Path, config: str, rows: Rows, rendered: Callable[[pl.DataFrame], pa.Table]) -> dict[str, Table]:
    """Each row is rendered once, whatever splits it is in."""
    (folder / "data" / config).mkdir(parents=True)
    schema = rendered(rows.items.head(1)).schema
    digests = {split: TableDigest(schema.names) for split in (TEST, *rows.subsets)}
    unnamed = {split: folder / "data" / config / split for split in digests}
    with ExitStack() as stack:
        opened = partial(pq.ParquetWriter, schema=schema, **_encoding(schema.names))
        files = {split: stack.enter_context(opened(path)) for split, path in unnamed.items()}
        for batch in rows.items.iter_slices(BATCH_ROWS):
            whole = rendered(batch)
            parts = {split: whole.filter(batch[column].to_arrow()) for split, column in rows.subsets.items()}
            for split, part in {TEST: whole, **parts}.items():
                for stretch in part.to_batches(_DIGEST_ROWS):
                    digests[split].update(stretch)
                if part.num_rows:
                    files[split].write_table(part)

    tables = {}
    for split, digest in digests.items():
        # `datasets` caches a folder by its name and card, so new content needs a new file name.
        path = f"data/{config}/{split}-{digest.hexdigest()[:16]}.parquet"
        unnamed[split].rename(folder / path)
        tables[split] = Table(path=path, rows=digest.rows, digest=digest.hexdigest())
    return tables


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
