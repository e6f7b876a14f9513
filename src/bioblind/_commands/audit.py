"""Auditing a release, or someone else's table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bioblind._commands.table_input import AS_CLASS, NamedColumns, table_items
from bioblind._core.errors import InputError, listing
from bioblind._core.progress import log
from bioblind._io.foreign import file_or_dataset, read_file, read_whole
from bioblind._io.in_memory import TableArgument, path_or_frame
from bioblind._io.text import read_lines
from bioblind._io.writing import TABLE_SUFFIXES, staged_files, write_rows
from bioblind._release.folder import require_outside_a_release
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import NAMES, ORIGINALS, REVIEWS, tables
from bioblind._snapshots.pinning import PathArgument
from bioblind.qc.leaks.lexicon import Lexicon
from bioblind.qc.release_audit import audit_release, scanner_for
from bioblind.qc.report.page import write_report
from bioblind.qc.report.records import Report
from bioblind.qc.spotcheck.reviews import open_faults
from bioblind.qc.tables.checks import check_table
from bioblind.qc.tables.subset import kept_subset

DEFAULT_FOLDER = "bioblind-audit"


@dataclass(frozen=True, kw_only=True)
class Audit:
    passed: bool
    failures: list[str]
    page: Path
    report: dict[str, Any]
    """The content of report.json."""

    def __repr__(self) -> str:
        verdict = f"{'Passed' if self.passed else 'Failed'}. Report: {self.page}"
        return "\n".join([verdict, *(f"{failure}." for failure in self.failures), *self.report["unchecked"]])


def audit(release: PathArgument, out: PathArgument = DEFAULT_FOLDER) -> Audit:
    """Check a release's rows afresh.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        out: The folder for report.json and report.html.
    """
    if Path(release).is_file():
        raise InputError(f"{release} is a file, not a release. To audit it as a table, give --text and --label.")
    require_outside_a_release(Path(out))
    opened = open_release(release)
    manifest = opened.manifest
    needed = [NAMES, ORIGINALS, *(table.path for *_, table in tables(manifest.configs))]
    opened.require_intact(opened.unreadable(needed))
    scanner = scanner_for(opened.read(NAMES), manifest.task, manifest.checks)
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
    table: TableArgument,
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
    choices: str | Sequence[str] = (),
    answer_as: str | None = None,
    hgnc: PathArgument | None = None,
    keep: PathArgument | None = None,
) -> Audit:
    """Look for leaks and shortcuts in a table of questions.

    Args:
        table: A frame, a CSV, spreadsheet, JSON or Parquet file, or a Hub dataset as OWNER/NAME[@REVISION].
        out: The folder for report.json and report.html.
        text: The columns that a model reads.
        label: The column with the answer.
        identity: Columns whose values must not occur in the texts.
        features: Columns to score as shortcuts.
        group: A column that keeps related rows in one fold.
        lexicon: A file of label language.
        config: A Hub dataset's config.
        split: A Hub dataset's split.
        choices: The options of multiple choice. If `label` is among them, the others are its distractors.
        answer_as: How the label names an option, where that is ambiguous. "class" says that it names none.
        hgnc: HGNC's complete set, so that aliases count as identity too.
        keep: A new file for the rows on which the shortcuts are at chance.
    """
    require_outside_a_release(Path(out))
    named = NamedColumns(
        texts=_listed(text),
        label=label,
        choices=_listed(choices),
        identities=_listed(identity),
        features=_listed(features),
        group=group,
    )
    if not named.texts:
        raise InputError("Name at least one column of text, with --text.")
    if hgnc is not None and not named.identities:
        raise InputError("--hgnc needs --identity.")
    if answer_as == AS_CLASS and named.choices:
        raise InputError(f"--answer-as {AS_CLASS} says that there are no options. Leave out either that or --choices.")
    if keep is not None:
        _require_new_table(Path(keep))
    words = _lexicon(lexicon)
    origin = file_or_dataset(path_or_frame(table, "the table"), config, split)
    read = read_file(origin, named.layout)
    items, unchecked = table_items(read, named, origin, answer_as, None if hgnc is None else Path(hgnc))
    if answer_as not in (None, AS_CLASS) and not items.has_options:
        raise InputError("--answer-as needs --choices, or marked options in the text that the labels name.")
    log.info("Auditing %s rows", f"{read.height:,}")
    report = check_table(Path(origin.name).name, items, words)
    report = report.model_copy(update={"unchecked": [*report.unchecked, *unchecked]})
    if keep is not None:
        log.info("Looking for a subset on which the shortcuts are at chance")
        kept, positions = kept_subset(items, words)
        report = report.model_copy(update={"kept": kept})
        if kept.passed:
            headers, rows = read_whole(origin, named.layout)
            with staged_files(Path(keep).parent) as folder:
                write_rows(headers, [rows[at] for at in positions], folder / Path(keep).name)
    return _written(report, Path(out))


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _require_new_table(path: Path) -> None:
    require_outside_a_release(path.parent)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path}: expected a name that ends in one of {listing(TABLE_SUFFIXES)}.")
    if path.exists():
        raise InputError(f"{path} exists, and is never overwritten. Choose another name for --keep.")


def _lexicon(path: PathArgument | None) -> Lexicon:
    if path is None:
        return Lexicon()
    words = Lexicon.parse(read_lines(Path(path)))
    if not words.entries:
        raise InputError(f"{path}: expected a word or phrase on each line, found none.")
    return words


def _written(report: Report, out: Path) -> Audit:
    with staged_files(out) as scratch:
        write_report(report, scratch)
    return Audit(
        passed=report.passed, failures=report.failures, page=out / "report.html", report=report.model_dump(mode="json")
    )
