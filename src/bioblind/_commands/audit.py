"""Auditing a release, or someone else's table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from bioblind._core.errors import InputError
from bioblind._core.progress import log
from bioblind._dataset.rules import Rules
from bioblind._io.foreign import PLACE, read_file_or_dataset
from bioblind._io.staging import staged_files
from bioblind._io.tables import Layout
from bioblind._io.tables.cells import spelt_alike
from bioblind._io.text import lines_of, text_blocks
from bioblind._release.folder import require_outside_a_release
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import NAMES, ORIGINALS, REVIEWS, tables
from bioblind._snapshots.pinning import PathArgument
from bioblind.qc import table_audit
from bioblind.qc.inspection import MOST_CLASSES
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.release_audit import audit_release, scanner_for
from bioblind.qc.report.page import write_report
from bioblind.qc.report.records import Report
from bioblind.qc.spotcheck.reviews import open_faults
from bioblind.qc.table_audit import TableColumns

DEFAULT_FOLDER = "bioblind-audit"


@dataclass(frozen=True, kw_only=True)
class Audit:
    passed: bool
    failures: list[str]
    page: Path
    report: dict[str, Any]
    """The content of report.json."""


def audit(release: PathArgument, out: PathArgument = DEFAULT_FOLDER) -> Audit:
    """Check a release's rows afresh, and write report.json and report.html into the folder `out`."""
    if Path(release).is_file():
        raise InputError(f"{release} is a file, not a release. To audit it as a table, give --text and --label.")
    require_outside_a_release(Path(out))
    opened = open_release(release)
    manifest = opened.manifest
    needed = [NAMES, ORIGINALS, *(table.path for *_, table in tables(manifest.configs))]
    opened.require_intact(opened.unreadable(needed))
    scanner = scanner_for(opened.read(NAMES), manifest.task, manifest.checks, Rules.of(manifest.rules))
    report = audit_release(opened, scanner).with_open_faults(open_faults(opened))
    reviewed = [REVIEWS] if REVIEWS in manifest.files or (opened.folder / REVIEWS).exists() else []
    # An edited release is still audited, since its rows are what people would load.
    if edited := [
        f"{name} {fault}"
        for name, fault in (opened.manifest_faults() | opened.file_faults([*needed, *reviewed])).items()
    ]:
        report = report.model_copy(update={"passed": False, "failures": [*report.failures, *edited]})
    return _written(report, Path(out))


def audit_table(
    table: PathArgument,
    out: PathArgument = DEFAULT_FOLDER,
    *,
    text: str | Sequence[str],
    label: str,
    identity: str | Sequence[str] = (),
    features: str | Sequence[str] = (),
    group: str | None = None,
    lexicon: PathArgument | None = None,
    config: str | None = None,
    split: str | None = None,
) -> Audit:
    """Audit a CSV, spreadsheet, JSON Lines or Parquet file, or a Hub dataset given as OWNER/NAME[@REVISION].

    `text` names the columns that a model reads, and `identity` those whose values must not occur in them. Each of
    `features` is scored as a shortcut. `group` keeps related rows in one fold. `lexicon` is a file of label language.
    """
    require_outside_a_release(Path(out))
    texts, identities, shortcuts = (
        [n] if isinstance(n, str) else list(dict.fromkeys(n)) for n in (text, identity, features)
    )
    if not texts:
        raise InputError("Name at least one column of text, with --text.")
    words = Lexicon()
    if lexicon is not None:
        words = Lexicon.parse(line for block in text_blocks(Path(lexicon)) for line in lines_of(block))
        if not words.entries:
            raise InputError(f"{lexicon}: expected a word or phrase on each line, found none.")
    columns = list(dict.fromkeys([*texts, label, *identities, *shortcuts, *filter(None, [group])]))
    # Numbered, because the table may have a column with one of our own names.
    layout = Layout("a table", {str(n): [name] for n, name in enumerate(columns)}, advice="Check the names given.")
    read = read_file_or_dataset(str(table), layout, config, split)
    rows, places = pl.DataFrame({name: read[str(n)] for n, name in enumerate(columns)}), read[PLACE]
    if rows.is_empty():
        raise InputError(f"{table}: the table has no rows.")
    if (unlabelled := places.filter(rows[label].is_null())).len():
        raise InputError(
            f"{table}, {unlabelled[0]}: {label} is empty, in {unlabelled.len():,} rows. Fill or remove them."
        )
    if empty := [name for name in [*texts, *identities] if rows[name].null_count() == rows.height]:
        raise InputError(f"{table}: the column {empty[0]!r} is empty in every row, so nothing could be found with it.")
    # Labels that differ only in case are one class, under its first spelling.
    rows = rows.with_columns(pl.col(label).first().over(pl.col(label).str.to_lowercase()))
    rows = rows.with_columns(
        spelt_alike(rows[name]) for name in {*shortcuts, group or label} - {label, *texts, *identities}
    )
    if (classes := rows[label].n_unique()) > MOST_CLASSES:
        raise InputError(f"{table}: expected classes in {label!r}, found {classes:,} values. Is it the right column?")
    log.info("Auditing %s rows", f"{rows.height:,}")
    parts = TableColumns(texts=texts, label=label, identities=identities, features=shortcuts, group=group)
    report = table_audit.audit_table(Path(table).name, rows, places, parts, words)
    return _written(report, Path(out))


def _written(report: Report, out: Path) -> Audit:
    with staged_files(out) as scratch:
        write_report(report, scratch)
    return Audit(
        passed=report.passed, failures=report.failures, page=out / "report.html", report=report.model_dump(mode="json")
    )
