"""Spot checks: a sheet for a person, and their verdicts on the card."""

from dataclasses import dataclass
from pathlib import Path

from bioblind._commands.score import read_against
from bioblind._core.errors import InputError
from bioblind._core.settings import parse_json
from bioblind._dataset import ANSWERS
from bioblind._evaluation.scoring import advisor
from bioblind._evaluation.scoring.scores import parse_predictions
from bioblind._io.rendering import for_spreadsheet
from bioblind._io.writing import staged_files, write_record, write_rows, write_text
from bioblind._pipeline import seal
from bioblind._release import errata
from bioblind._release.folder import staged_release
from bioblind._release.hub.opening import open_release
from bioblind._release.integrity import faults_of
from bioblind._release.manifest import CARD, ORIGINALS, REPORT, REVIEWS
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument
from bioblind.cards.render import with_spot_checks
from bioblind.qc.report.page import write_report
from bioblind.qc.report.records import Report
from bioblind.qc.spotcheck import sheets
from bioblind.qc.spotcheck.reviews import Verdict, open_faults, read_reviews, summarise


@dataclass(frozen=True, kw_only=True)
class SpotCheckSheet:
    path: Path
    items: int
    instructions: list[str]


@dataclass(frozen=True, kw_only=True)
class SpotCheck:
    """All the verdicts that hold for a release, after an import."""

    reviewers: list[str]
    items: int
    faults: int
    fault_rate_ci90: tuple[float, float]
    blocking: list[str]
    """The items whose faults stop `publish`."""


def spotcheck_export(
    release: PathArgument,
    out: PathArgument,
    *,
    n: int = 30,
    seed: int = 0,
    advisor_log: PathArgument | None = None,
    labels: bool = False,
    split: str | None = None,
) -> SpotCheckSheet:
    """Write a sample of items for a person to check.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        out: A new .xlsx or .csv file.
        n: The number of items.
        seed: Another seed gives another sample.
        advisor_log: Sample the replies that an advisor graded in this log instead, without its grades.
        labels: Show the labels, so that a wrong one can be reported.
        split: Sample only this split. By default, those that `run` asks.
    """
    path = Path(out)
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"{path}: expected a name that ends in .xlsx or .csv.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's verdicts. Choose another name.")
    if n < 1:
        raise InputError(f"Expected a sample of at least 1 item, found {n}.")
    opened = open_release(release)
    if advisor_log is None:
        opened.require_intact_tables(opened.manifest.default_configs)
        opened.require_intact(opened.file_faults([ORIGINALS]))
        form, rows = sheets.blank_sheet(opened, n, seed, split, with_labels=labels)
    else:
        replies = parse_predictions(read_against(opened, advisor_log, None), opened, opened.checked_rows(ANSWERS)).rows
        form, rows = advisor.FORM, advisor.sheet_rows(replies, opened, n, seed)
    content = form.as_file(rows, path.suffix.lower())
    try:
        with staged_files(path.parent) as folder:
            (folder / path.name).write_bytes(content)
    except OSError as error:
        error.filename = str(path)  # in place of none, or of the hidden folder
        raise
    return SpotCheckSheet(path=path, items=len(rows), instructions=list(form.instructions))


def spotcheck_import(release: PathArgument, sheet: PathArgument, *, reviewer: str | None = None) -> SpotCheck:
    """Record a sheet's verdicts in a release, and put them on its card. The digest does not change.

    Args:
        release: A release's folder.
        sheet: The sheet, filled in. One that was imported before changes nothing.
        reviewer: Stands for the rows that name none.
    """
    place = Path(release).resolve()  # the working directory may be in it, and is then replaced with it
    opened = Release.open(place)
    opened.require_intact(faults_of(opened))
    if opened.manifest.key_repository:
        raise InputError(f"{release} is a copy without its key. Import the sheet into the whole release.")
    verdicts, reviews = sheets.read_sheet(Path(sheet), opened, reviewer), read_reviews(opened)
    if verdicts not in reviews.sheets:
        with staged_release(place, opened.manifest.dataset, replaces=opened.manifest) as folder:
            opened.copy_to(folder, opened.manifest.files)
            write_record(reviews.model_copy(update={"sheets": [*reviews.sheets, verdicts]}), folder / REVIEWS)
            _record_reviews(Release(folder, opened.manifest))
    summary = summarise(Release.open(place))
    assert summary is not None  # the sheet has at least one verdict on this release
    return SpotCheck(
        reviewers=summary.reviewers,
        items=summary.items,
        faults=summary.faults,
        fault_rate_ci90=summary.interval,
        blocking=[fault.item_id for fault in summary.open_faults],
    )


def spotcheck_errata(release: PathArgument, out: PathArgument) -> SpotCheckSheet:
    """Write a release's open faults as errata for `build`.

    A wrong label is corrected if the reviewer gave the right one. Every other item is dropped.

    Args:
        release: A release's folder, or OWNER/NAME@VERSION on the Hugging Face Hub.
        out: A new .csv file.
    """
    path, opened = Path(out), open_release(release)
    if path.suffix.lower() != ".csv" or path.exists():
        raise InputError(f"{path}: expected the name of a new file, ending in .csv.")
    key, summary = opened.checked_rows(ANSWERS, columns=["item_id", "source_id"]), summarise(opened)
    if not (summary and summary.open_faults):
        raise InputError(f"{release} has no open fault. Import a sheet with one first.")
    source_ids = dict(key.rows())
    rows = [
        list(map(for_spreadsheet, [source_ids[fault.item_id], fault.right_label or "", _reason(fault)]))
        for fault in summary.open_faults
    ]
    with staged_files(path.parent) as folder:
        write_rows(errata.COLUMNS, rows, folder / path.name)
    return SpotCheckSheet(
        path=path, items=len(rows), instructions=["Read them, and give the file to `build` as --errata."]
    )


def _reason(fault: Verdict) -> str:
    return f"Spot check, {fault.verdict.replace('_', ' ')}" + (f": {fault.note}" if fault.note else "")


def _record_reviews(release: Release) -> None:
    """Bring the card, the report and the manifest up to date with the verdicts in the folder."""
    card = (release.folder / CARD).read_text(encoding="utf-8")
    write_text(with_spot_checks(card, summarise(release)), release.folder / CARD)
    report = parse_json(release.folder / REPORT, Report)
    write_report(report.with_open_faults(open_faults(release)), (release.folder / REPORT).parent)
    seal(release)
