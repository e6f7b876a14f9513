"""The path that every dataset takes: draft, screen, freeze, check, document."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from bioblind._core.errors import CheckError, InputError
from bioblind._core.hashing import file_hash
from bioblind._core.progress import log
from bioblind._dataset.declaration import Dataset, Draft, Inputs, require_consistent
from bioblind._io.writing import write_text
from bioblind._release import canonical
from bioblind._release.freezing import freeze
from bioblind._release.manifest import CARD, CROISSANT, REPORT, Manifest, write_manifest
from bioblind._release.reader import Release
from bioblind.cards.croissant import render_croissant
from bioblind.cards.render import render_card
from bioblind.qc.leaks.scan import screen
from bioblind.qc.release_audit import audit_release, scanner_for
from bioblind.qc.report.page import write_report
from bioblind.qc.spotcheck.reviews import open_faults, summarise


def run_pipeline(dataset: Dataset, inputs: Inputs[Any, Any], version: str, folder: Path) -> Manifest:
    """Fill an empty folder with a release."""
    log.info("Selecting and redacting")
    draft = dataset.method.draft(inputs)
    dataset = replace(dataset, task=draft.task or dataset.task)
    scanner = scanner_for(draft.names, dataset.task, dataset.checks)
    draft = _in_order(dataset, draft)
    log.info("Scanning %s items for leaks", f"{draft.selection.kept.height:,}")
    draft = replace(draft, selection=screen(draft, dataset.task.columns.gene, scanner))
    release = freeze(dataset, inputs, draft, version, folder)
    del draft  # the checks read the written rows, and at full size both would not fit in memory
    pa.default_memory_pool().release_unused()

    log.info("Checking the written rows")
    report = audit_release(release, scanner)
    if not report.passed:
        raise CheckError(f"The release failed its checks and was not written. {'. '.join(report.failures)}.")

    write_report(report.with_open_faults(open_faults(release)), (folder / REPORT).parent)
    write_text(render_card(release, dataset, report, summarise(release)), folder / CARD)
    return seal(release).manifest


def seal(release: Release) -> Release:
    """Write the Croissant file, and last the manifest with every file's hash."""
    release = release.with_file_hashes()
    write_text(render_croissant(release), release.folder / CROISSANT)
    release = release.with_files({**release.manifest.files, CROISSANT: file_hash(release.folder / CROISSANT)})
    write_manifest(release.manifest, release.folder)
    return release


def _in_order(dataset: Dataset, draft: Draft) -> Draft:
    selection = draft.selection
    if selection.kept.is_empty():
        raise InputError(
            f"No rows are left of the {selection.read:,} that were read. Dropped: {selection.losses}. "
            "Check that the sources belong together, and the policy and options."
        )
    require_consistent(dataset, draft)
    items = selection.kept.with_columns(item_id=canonical.item_id(dataset.name)).sort("item_id")
    return replace(draft, selection=selection.with_rows(items))
