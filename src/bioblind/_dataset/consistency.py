"""Mistakes in a dataset's declaration that would otherwise turn a check off, or fail far from their cause."""

import re
from collections.abc import Iterator

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._dataset.conventions import KEY_COLUMNS
from bioblind._dataset.declaration import Dataset, Draft


def require_consistent(dataset: Dataset, draft: Draft) -> None:
    if fault := next(_faults(dataset, draft), None):
        raise InputError(f"The dataset {dataset.name!r} is declared wrongly: {fault}.")


def _faults(dataset: Dataset, draft: Draft) -> Iterator[str]:
    task, tables, items = dataset.task, draft.tables, draft.selection.kept
    if not re.fullmatch(r"\w[\w.-]*", dataset.name):
        yield "its name may have only letters, digits, dots, hyphens and underscores"
    if absent := [name for name in ("source_id", "label", "group") if items.schema.get(name) != pl.String]:
        yield f"its items need text in the columns {listing(absent)}"
    mains = [config for config in tables.configs if config.purpose == "main"]
    if len(mains) != 1:
        yield f"it needs one config with the purpose main, and has {len(mains)}"
    if task.labels and (unknown := set(items["label"].unique()) - set(task.labels)):
        yield f"its items have the labels {listing(sorted(map(repr, unknown)))}, not {listing(task.labels)}"

    key, columns = {*KEY_COLUMNS, *tables.key}, task.columns
    declared = [columns.gene, columns.kind, columns.swapped_gene, columns.choice_sizes, *columns.slices]
    matched_on = [name for split in tables.splits for name in split.matched_on]
    if absent := [name for name in [*declared, *matched_on] if name is not None and name not in key]:
        yield f"the key lacks the columns {listing(absent)}"
    if absent := [name for name in dataset.checks.baselines if name not in {*key, *mains[0].fields}]:
        yield f"the baselines {listing(absent)} are neither in the key nor in the main config"

    if any(config.purpose == "blinded" for config in tables.configs):
        if columns.gene is None:
            yield "it has a blinded config, so its task must say which column holds the gene"
        elif columns.gene in items:
            genes = items.select(gene=pl.col(columns.gene).unique())
            if (nameless := genes.join(draft.names, on="gene", how="anti")["gene"].sort()).len():
                yield f"the scan would have no names to look for, for the genes {listing(nameless)}"
