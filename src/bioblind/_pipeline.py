"""The path that every dataset takes: draft, screen, freeze, check, document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import pyarrow as pa

from bioblind._core.errors import CheckError, InputError, listing
from bioblind._core.hashing import file_hash
from bioblind._core.progress import log
from bioblind._dataset import JOINT
from bioblind._dataset.declaration import Dataset, Draft, Inputs, require_consistent
from bioblind._dataset.selection import Selection
from bioblind._io.writing import write_text
from bioblind._release import canonical
from bioblind._release.changes import with_history
from bioblind._release.errata import apply_errata
from bioblind._release.freezing import freeze, render_texts
from bioblind._release.holdout import is_held_out, part_of
from bioblind._release.manifest import (
    CARD,
    CROISSANT,
    LICENCE,
    MANIFEST,
    REPORT,
    About,
    Change,
    Erratum,
    Manifest,
    Part,
    Side,
    read_manifest,
    write_manifest,
)
from bioblind._release.reader import Release
from bioblind._release.terms import licence_text
from bioblind.cards.croissant import render_croissant
from bioblind.cards.render import render_card
from bioblind.qc.leaks.scan import IDENTITY, LABEL_TERMS, Scanner, first_findings
from bioblind.qc.release_audit import audit_release, scanner_for
from bioblind.qc.report.page import write_report
from bioblind.qc.report.records import Report
from bioblind.qc.spotcheck.reviews import carry_reviews, open_faults, summarise

MAX_FLAGGED_SHARE = 0.02


class GateError(CheckError):
    """A release has failed its checks. `report` has the evidence."""

    def __init__(self, report: Report) -> None:
        super().__init__(f"The release failed its checks and was not written. {'. '.join(report.failures)}.")
        self.report = report


@dataclass(frozen=True, kw_only=True)
class Edition:
    """What a maintainer adds to the sources."""

    version: str | None
    """If None, it follows from `previous`, or is the first."""
    errata: Sequence[Erratum] = ()
    about: About = field(default_factory=About)
    previous: Release | None = None
    history: Sequence[Change] = ()
    """Stands as it is, where there is no `previous`."""
    holdout_share: float | None = None

    def require_no_loss(self, out: Path, side: Side) -> None:
        """Refuse to replace a release whose errata or history this edition lacks."""
        if not (out / MANIFEST).is_file():
            return
        there, carried = read_manifest(out), {erratum.source_id for erratum in self.errata}
        if there.holdout and there.holdout.side != side:
            raise InputError(f"{out} holds the other of the two parts, so it is left alone. Check the folders.")
        history = self.previous.manifest.history if self.previous else self.history
        # The last step is written anew, when the same version is built again from the one before.
        older_steps = there.history[1:] if self.previous else there.history
        lost = {
            "errata": any(carried.isdisjoint([old.source_id, old.source_id.split(JOINT)[-1]]) for old in there.errata),
            "division into two parts": there.holdout is not None and there.holdout_share != self.holdout_share,
            "history": any(change not in history for change in older_steps),
        }
        if any(lost.values()):
            raise InputError(
                f"Replacing {out} would lose its {' and '.join(what for what in lost if lost[what])}. "
                f"Give --previous {out} to carry them on, or choose another folder."
            )


def run_pipeline(
    dataset: Dataset, inputs: Inputs[Any, Any], edition: Edition, folders: Mapping[Side, Path]
) -> Manifest:
    """Fill an empty folder with a release, or one for each part that is wanted. Give the first one's manifest."""
    log.info("Selecting and redacting")
    draft = dataset.method.draft(inputs)
    scanner = scanner_for(draft.names, dataset.task, dataset.checks)
    candidates = draft.selection.kept.select(
        pl.selectors.by_name("source_id", dataset.task.columns.unit or "", require_all=False)
    )
    draft, errata = _correct_and_sort(dataset, draft, edition.errata)
    edition = replace(edition, errata=errata)
    log.info("Scanning %s items for leaks", f"{draft.selection.kept.height:,}")
    draft = replace(draft, selection=_screen(draft, dataset.task.columns.gene, scanner))
    if edition.holdout_share:
        return _write_parts(dataset, inputs, draft, candidates, edition, scanner, folders)
    release = freeze(dataset, inputs, draft, edition.version or "1.0.0", folders["published"])
    _warn_of_left_out(release.manifest)
    del draft  # the checks read the written rows, and at full size both would not fit in memory
    pa.default_memory_pool().release_unused()
    return _finish(_with_edition(release, edition), dataset, scanner)


def preview_prompts(dataset: Dataset, inputs: Inputs[Any, Any], count: int) -> list[dict[str, str]]:
    """Render some items in the main and the first blinded config, with their labels. Nothing is checked or written."""
    draft, _ = _correct_and_sort(dataset, dataset.method.draft(replace(inputs, previewed=count)), ())
    items = draft.selection.kept
    items = items.sort(pl.int_range(pl.len()).over("label"), maintain_order=True).head(count)
    first = {config.purpose: config for config in reversed(draft.tables.configs)}
    shown = [first[purpose] for purpose in ("main", "blinded") if purpose in first]
    prompts = [pl.Series(config.name, render_texts(items, config)) for config in shown]
    return items.select("source_id", "label").hstack(prompts).to_dicts()


def _write_parts(
    dataset: Dataset,
    inputs: Inputs[Any, Any],
    draft: Draft,
    candidates: pl.DataFrame,
    edition: Edition,
    scanner: Scanner,
    folders: Mapping[Side, Path],
) -> Manifest:
    """Check the whole, in which the splits and crowds are complete, and then write and check each part."""
    columns, share, version = dataset.task.columns, edition.holdout_share or 0, edition.version or "1.0.0"
    is_held = is_held_out(columns, share)
    published_ids, held_ids = (candidates.filter(side)["source_id"] for side in (~is_held, is_held))
    first_side, first_folder = next(iter(folders.items()))
    with TemporaryDirectory(dir=first_folder.parent) as scratch:
        whole = freeze(dataset, inputs, draft, version, Path(scratch, "whole"))
        _warn_of_left_out(whole.manifest)
        _check(whole, scanner)

        def frozen(side: Side, is_member: pl.Expr, others: pl.Series) -> Release:
            part = part_of(draft, is_member, columns.gene, others)
            return freeze(dataset, inputs, part, version, folders.get(side, Path(scratch, side)))

        published, held = frozen("published", ~is_held, held_ids), frozen("held_out", is_held, held_ids.clear())
        own_ids = set(published_ids)
        own_errata = [erratum for erratum in edition.errata if erratum.source_id in own_ids]
        published = _with_edition(published, replace(edition, errata=own_errata))
        withheld = len(edition.errata) - len(own_errata)
        parts = {
            "published": published.updated(
                holdout=Part(side="published", share=share, other_digest=held.manifest.digest, other_errata=withheld)
            ),
            "held_out": _with_edition(
                held, replace(edition, previous=None, history=published.manifest.history)
            ).updated(
                holdout=Part(side="held_out", share=share, other_digest=published.manifest.digest),
                version=published.manifest.version,
            ),
        }
        return {side: _finish(parts[side], dataset, scanner) for side in folders}[first_side]


def _warn_of_left_out(manifest: Manifest) -> None:
    for note in manifest.left_out:
        log.warning(note)


def _with_edition(release: Release, edition: Edition) -> Release:
    release = release.updated(errata=list(edition.errata), about=edition.about, history=list(edition.history))
    if edition.previous:
        release = with_history(release, edition.previous, edition.version)
        carry_reviews(edition.previous, release)
    return release


def _check(release: Release, scanner: Scanner) -> Report:
    log.info("Checking the written rows")
    report = audit_release(release, scanner, is_fresh=True)
    if not report.passed:
        raise GateError(report)
    return report


def _finish(release: Release, dataset: Dataset, scanner: Scanner) -> Manifest:
    """Check a release's rows, and write its report, card and manifest."""
    report = _check(release, scanner)
    write_report(report.with_open_faults(open_faults(release)), (release.folder / REPORT).parent)
    write_text(render_card(release, dataset, report, summarise(release)), release.folder / CARD)
    return seal(release).manifest


def seal(release: Release) -> Release:
    """Write the licence and the Croissant file, and last the manifest with every file's hash."""
    write_text(licence_text(release.manifest), release.folder / LICENCE)
    release = release.with_file_hashes()
    write_text(render_croissant(release), release.folder / CROISSANT)
    release = release.with_files({**release.manifest.files, CROISSANT: file_hash(release.folder / CROISSANT)})
    write_manifest(release.manifest, release.folder)
    return release


def _correct_and_sort(dataset: Dataset, draft: Draft, errata: Sequence[Erratum]) -> tuple[Draft, list[Erratum]]:
    """Check a draft, apply the errata, and sort the items by their ids."""
    selection = draft.selection
    if selection.kept.is_empty():
        raise InputError(
            f"No rows are left of the {selection.read:,} that were read. Dropped: {selection.losses}. "
            "Check that the sources belong together, and the policy and options."
        )
    require_consistent(dataset, draft)
    task = dataset.task.model_copy(update={"labels": dataset.task.labels or draft.labels})
    selection, outcomes = apply_errata(selection, errata, task)
    if selection.kept.is_empty():
        raise InputError("The errata drop every item.")
    items = selection.kept.with_columns(item_id=canonical.item_id(dataset.name)).sort("item_id")
    return replace(draft, selection=selection.with_rows(items)), outcomes


def _screen(draft: Draft, gene: str | None, scanner: Scanner) -> Selection:
    """Arrange the items, and drop from every config those that the scan flags. Too many of them stop the build."""
    selection = draft.selection
    candidates = selection.kept.height
    flagged: list[str] = []
    while True:
        # Removing an item can change the others, as when its symbol was swapped into one. So scan again.
        items = draft.arrange(selection.kept)
        findings = first_findings(items, draft.tables.configs, gene, scanner)
        for kind in (IDENTITY, LABEL_TERMS):
            details = findings.filter(kind=kind)
            selection = selection.drop(
                f"scan_{kind}",
                pl.col("item_id").is_in(details["item_id"].implode()),
                pl.col("item_id").replace_strict(details["item_id"], details["detail"], default=None),
            )
        if findings.is_empty():
            return selection.with_rows(items)
        flagged += [f"{source_id} ({detail})" for source_id, detail in findings["source_id", "detail"].rows()]
        if len(flagged) > MAX_FLAGGED_SHARE * candidates:
            raise CheckError(
                f"The leak scan flagged {len(flagged):,} of {candidates:,} items, more than the "
                f"{MAX_FLAGGED_SHARE:.0%} that may be dropped. By source id: {listing(flagged)}. "
                "Extend the policy so that these are redacted."
            )
