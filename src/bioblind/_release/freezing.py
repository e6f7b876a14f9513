"""From screened items to the manifest and the Parquet tables of a release, written a batch at a time."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from bioblind import __version__
from bioblind._core.progress import log
from bioblind._dataset import ANSWERS, KEY_COLUMNS, TEST
from bioblind._dataset.declaration import Config, Dataset, Draft, Inputs, Split, Tables
from bioblind._dataset.prompts import render
from bioblind._io.writing import write_frame
from bioblind._release import canonical
from bioblind._release.canonical import TableDigest, question_ids
from bioblind._release.manifest import (
    DROPPED,
    NAMES,
    ORIGINALS,
    ConfigRecord,
    Funnel,
    Manifest,
    SourceRecord,
    SubsetRecord,
    Table,
    combined_digest,
)
from bioblind._release.reader import Release
from bioblind._release.terms import under_current_terms
from bioblind._snapshots.pinning import Pin
from bioblind._sources import Source

BATCH_ROWS = 8192

_WRITERS = 2  # each holds a batch of prompts in memory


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
        asked_where=config.asked_where,
        identity=list(config.identity),
        swapped_fields=[name for name, field in config.fields.items() if swapped_gene in field.meta.root_names()],
        fields=list(config.fields),
        prompt=config.prompt,
        splits=tables,
    )


def write_key(folder: Path, name: str, columns: Sequence[str], rows: Rows) -> ConfigRecord:
    tables = _write(folder, name, rows, lambda batch: as_arrow(batch.select(columns)))
    return ConfigRecord(purpose="key", fields=list(columns[1:]), prompt=None, splits=tables)


def render_texts(items: pl.DataFrame, config: Config) -> pa.Array:
    """Render the items' prompts, or where there are none, their fields one below the other."""
    return _render(items.select("item_id", **config.fields), config)[1]


def _render(fields: pl.DataFrame, config: Config) -> tuple[pa.RecordBatch, pa.Array]:
    (rows,) = as_arrow(fields).combine_chunks().to_batches()
    if config.prompt:
        return rows, render(config.prompt, rows)
    joined = pl.concat_str(*config.fields, separator="\n").fill_null("")
    return rows, as_arrow(fields.select(joined))[0].combine_chunks()


def _questions(items: pl.DataFrame, config: Config, canary: str) -> pa.Table:
    """Render a batch of questions. A null field is a builder's defect, and is left for the suites to name."""
    rows, texts = _render(items.select("item_id", **config.fields), config)
    ids = question_ids(config.name, texts, rows["item_id"])
    table = pa.table(rows).add_column(0, "id", ids).append_column("canary", pa.repeat(canary, rows.num_rows))
    return table.add_column(2, "prompt", texts) if config.prompt else table


def _write(folder: Path, config: str, rows: Rows, rendered: Callable[[pl.DataFrame], pa.Table]) -> dict[str, Table]:
    """Write a config's splits. Each row is rendered once, whatever splits it is in."""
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
    """Convert rows to the types that users get. Left to polars, every string would load as `large_string`."""
    return rows.to_arrow().cast(pa.schema((name, _plain_type(dtype)) for name, dtype in rows.schema.items()))


def _plain_type(dtype: object) -> pa.DataType:
    if isinstance(dtype, pl.List):
        return pa.list_(_plain_type(dtype.inner))
    return {"String": pa.string(), "Int64": pa.int64(), "Boolean": pa.bool_()}[str(dtype)]


def freeze(dataset: Dataset, inputs: Inputs[Any, Any], draft: Draft, version: str, folder: Path) -> Release:
    selection, tables, canary = draft.selection, draft.tables, canonical.canary(dataset.name)
    items = selection.kept
    configs = [config for config in tables.configs if _is_supported(config, items)]
    splits = [split for split in tables.splits if split.column in items and items[split.column].any()]
    left_out = _left_out(draft, configs, splits)

    log.info("Writing %d configs and the key", len(configs))
    rows = Rows(items, {split.name: split.column for split in splits})
    swapped_gene = dataset.task.columns.swapped_gene
    key_columns = [name for name in (*KEY_COLUMNS, *tables.key) if name in items]
    # Hashing and compressing release Python's lock, so two configs are written in the time of one.
    with ThreadPoolExecutor(_WRITERS) as pool:
        written = pool.map(lambda config: write_questions(folder, config, rows, canary, swapped_gene), configs)
        records = {config.name: record for config, record in zip(configs, written, strict=True)}
    records[ANSWERS] = write_key(folder, ANSWERS, key_columns, rows)
    write_frame(selection.dropped.sort("source_id", "reason"), folder / DROPPED)
    write_frame(draft.names.unique().sort(pl.all()), folder / NAMES)
    write_frame(_originals(tables, items), folder / ORIGINALS)

    sources = {source.role: source for source in dataset.method.sources}
    manifest = Manifest(
        dataset=dataset.name,
        version=version,
        bioblind_version=__version__,
        digest=combined_digest(records),
        key_digest=combined_digest(records, only=[ANSWERS]),
        canary=canary,
        synthetic=inputs.snapshot.synthetic,
        sources=[_source_record(pin, sources[pin.role]) for pin in inputs.snapshot.pins],
        funnel=Funnel(read=selection.read, kept=items.height, dropped=dict(selection.counts)),
        facts=dict(draft.facts),
        left_out=left_out,
        task=dataset.task.model_copy(update={"labels": dataset.task.labels or draft.labels}),
        name_test=dataset.task.recall.steps(records) if dataset.task.recall else [],
        configs=records,
        subsets={split.name: _subset_record(split) for split in splits},
        files={},
        options=inputs.options.model_dump(mode="json"),
        policy=inputs.policy.model_dump(mode="json"),
        checks=dataset.checks,
    )
    return Release(folder, under_current_terms(manifest))


def _is_supported(config: Config, items: pl.DataFrame) -> bool:
    return config.needs is None or not any(items.select(**config.fields).null_count().row(0))


def _left_out(draft: Draft, configs: Sequence[Config], splits: Sequence[Split]) -> list[str]:
    needs = {
        **{f"The config {config.name}": config.needs for config in draft.tables.configs if config not in configs},
        **{f"The split {split.name}": split.needs for split in draft.tables.splits if split not in splits},
        **draft.left_out,
    }
    return [f"{part} is left out: it needs {needed}." for part, needed in needs.items()]


def _originals(tables: Tables, items: pl.DataFrame) -> pl.DataFrame:
    """Collect upstream's text, where the main config shows another."""
    shown = next(config for config in tables.configs if config.purpose == "main").fields
    changed = {name: pl.when(pl.col(column) != shown[name]).then(column) for name, column in tables.originals.items()}
    has_changed = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in changed))
    return items.select("item_id", **changed).filter(has_changed)


def _subset_record(split: Split) -> SubsetRecord:
    return SubsetRecord(description=split.description, matched_on=list(split.matched_on), recommended=split.recommended)


def _source_record(pin: Pin, source: Source) -> SourceRecord:
    return SourceRecord(
        role=pin.role,
        file=pin.file,
        sha256=pin.sha256,
        released=pin.released,
        url=pin.public_url,
        title=source.title,
        homepage=source.homepage,
        licence=source.licence,
        hub_licence=source.hub_licence,
        citation=source.citation,
        redistributable=source.redistributable,
    )
