"""From screened items to the tables and the manifest of a release."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from bioblind import __version__
from bioblind._core.progress import log
from bioblind._core.threads import in_threads
from bioblind._dataset.conventions import ANSWERS, KEY_COLUMNS
from bioblind._dataset.declaration import Dataset, Draft, Inputs
from bioblind._dataset.tables import Config, Split, Tables
from bioblind._io.writing import write_frame
from bioblind._release import canonical
from bioblind._release.manifest import (
    DROPPED,
    NAMES,
    ORIGINALS,
    Funnel,
    Manifest,
    SourceRecord,
    SubsetRecord,
    combined_digest,
)
from bioblind._release.reader import Release
from bioblind._release.terms import under_current_terms
from bioblind._release.writer import Rows, write_key, write_questions
from bioblind._snapshots.pinning import Pin
from bioblind._sources import Source

_WRITERS = 4  # more than the cores, so that one works while another waits for polars or for Python's lock


def freeze(dataset: Dataset, inputs: Inputs[Any, Any], draft: Draft, version: str, folder: Path) -> Release:
    selection, tables, canary = draft.selection, draft.tables, canonical.canary(dataset.name)
    items = selection.kept
    configs = [config for config in tables.configs if _is_supported(config, items)]
    splits = [split for split in tables.splits if split.column in items and items[split.column].any()]
    left_out = _left_out(draft, configs, splits)
    for note in left_out:
        log.warning(note)

    log.info("Writing %d configs and the key", len(configs))
    rows = Rows(items, {split.name: split.column for split in splits})
    swapped_gene = dataset.task.columns.swapped_gene
    jobs = {config.name: partial(write_questions, folder, config, rows, canary, swapped_gene) for config in configs}
    key_columns = [name for name in (*KEY_COLUMNS, *tables.key) if name in items]
    jobs[ANSWERS] = partial(write_key, folder, ANSWERS, key_columns, rows)
    records = dict(zip(jobs, in_threads(jobs.values(), _WRITERS), strict=True))
    write_frame(selection.dropped.sort("source_id", "reason"), folder / DROPPED)
    write_frame(draft.names.unique().sort(pl.all()), folder / NAMES)
    write_frame(_originals(tables, items), folder / ORIGINALS)

    sources = {source.role: source for source in dataset.method.sources}
    manifest = Manifest(
        rules=inputs.rules.edition,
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
        task=dataset.task,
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
    """Upstream's text, where the main config shows another."""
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
