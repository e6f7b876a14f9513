"""Spot-check sheets: writing them for a person, and reading back what their spreadsheet saved."""

import re
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._io.rendering import for_spreadsheet, one_line
from bioblind._io.tables import read_table
from bioblind._io.tables.cells import LINE
from bioblind._io.tables.layout import Layout, header_key
from bioblind._release.errata import label_among
from bioblind._release.reader import Release
from bioblind.qc.spotcheck.reviews import ACCEPTED, VERDICTS, WRONG_LABEL, Sheet, Verdict, labels_of, question_ids
from bioblind.qc.spotcheck.sampling import name_test_steps, other_halves, sample_items, side_by_side
from bioblind.qc.spotcheck.workbook import Column, Form, as_choice

_COLUMNS = {
    "item_id": Column(20),
    "main": Column(58),
    "blinded": Column(58),
    "removed": Column(26),
    "steps": Column(40),
    "other_half": Column(58),
    "verdict": Column(15, list(VERDICTS)),
    "note": Column(28),
    "reviewer": Column(14),
    "label": Column(18),
    "right_label": Column(18),
    "release": Column(14, wraps=False),
}
_INSTRUCTIONS = [
    "Write your name under reviewer, once or on every row. Rows without a verdict count as not checked.",
    "A second reviewer may add columns such as 'verdict Ann' and 'note Ann'.",
    "You may sort the rows. Leave item_id and release as they are, and save as .xlsx or .csv.",
    *(f"{name}: {meaning}" for name, meaning in VERDICTS.items()),
]
_LAYOUT = Layout(
    "a spot-check sheet",
    {name: [name] for name in ("item_id", "release")},
    advice="Make one with `bioblind spotcheck export`.",
    unit="row",
    reads_all=True,
)
_PARTS = {"verdict": "verdict", "right_label": r"right[ _]?label", "note": "notes?|comments?", "reviewer": "reviewer"}

Row = Mapping[str, Any]


def blank_sheet(
    release: Release, count: int, seed: int, split: str | None, *, with_labels: bool
) -> tuple[Form, list[list[str]]]:
    item_ids = sample_items(release, count, seed, split)
    main, blinded, gone = zip(*side_by_side(release, item_ids), strict=True)
    cells: dict[str, Sequence[str]] = {"item_id": item_ids, "main": main, "blinded": blinded, "removed": gone}
    cells |= {"steps": name_test_steps(release, item_ids), "other_half": other_halves(release, item_ids)}
    cells["release"] = [_mark(release)] * len(item_ids)
    hint, unused = "The label is hidden on purpose.", {"label", "right_label"}
    if with_labels:
        labels = labels_of(release, item_ids)
        cells["label"] = [for_spreadsheet(labels[item_id]) for item_id in item_ids]
        hint, unused = "Check its label too.", set()
    unused |= {name for name in ("steps", "other_half") if not any(cells[name])}
    columns = {name: column for name, column in _COLUMNS.items() if name not in unused}
    rows = [[cells[name][at] if name in cells else "" for name in columns] for at in range(len(item_ids))]
    return Form("Spot check", columns, [f"Read each item's texts, and choose a verdict. {hint}", *_INSTRUCTIONS]), rows


def read_sheet(path: Path, release: Release, reviewer: str | None) -> Sheet:
    table = read_table(path, _LAYOUT)
    rows = [
        {name: one_line(cell or "") if name != LINE else cell for name, cell in row.items()}
        for row in table.iter_rows(named=True)
    ]
    item_ids = [row["item_id"] for row in rows]
    questions, labels = question_ids(release, item_ids), labels_of(release, item_ids)
    for row in rows:
        _require_of_release(row, questions, release, f"{path}, row {row[LINE]}")

    verdicts: dict[tuple[str, str], Verdict] = {}
    for tag, columns in _columns_by_reviewer(table, path).items():
        for entry in _entries(rows, columns, tag, reviewer):
            place, item_id = f"{path}, row {entry[LINE]}", entry["item_id"]
            verdict = _verdict(entry, questions[item_id], labels[item_id], release, place)
            if (item_id, verdict.reviewer) in verdicts:
                raise InputError(f"{place}: {verdict.reviewer} has judged {item_id} in an earlier row. Keep one.")
            verdicts[item_id, verdict.reviewer] = verdict
    if not verdicts:
        raise InputError(f"{path}: no row has a verdict. Fill in the column verdict, and save the sheet.")
    return Sheet(digest=release.manifest.digest, verdicts=[verdicts[key] for key in sorted(verdicts)])


def _columns_by_reviewer(table: pl.DataFrame, path: Path) -> dict[str, dict[str, str]]:
    """Group the columns that people fill in by what else their headers say: nothing, or such as "2" or "Ann"."""
    groups: dict[str, dict[str, str]] = {}
    for column in table.drop(LINE, *_LAYOUT.columns):
        header = one_line(column.name.partition(" ")[2])
        part = next((part for part, words in _PARTS.items() if re.search(words, header, re.IGNORECASE)), None)
        if part is None and header_key(header) != "label" and any(as_choice(cell) in VERDICTS for cell in column):
            part = "verdict"
        if part is not None:
            tag = re.sub(rf"(?i)(?:'s )?(?:{_PARTS[part]})", "", header).strip(" _-.:()[]")
            while part in groups.get(tag, {}):  # the same headers again
                tag += "+"
            groups.setdefault(tag, {})[part] = column.name
    if not any("verdict" in columns for columns in groups.values()):
        raise InputError(f"{path}: expected a spot-check sheet, but the header lacks 'verdict'. {_LAYOUT.advice}")
    return groups


def _entries(rows: Sequence[Row], columns: Mapping[str, str], tag: str, reviewer: str | None) -> list[Row]:
    """Read the rows that have a verdict in one group of columns.

    A row that names nobody is by `reviewer` if the group has no tag, or else by the group's one name, or by its tag.
    """
    entries = [
        {part: row[columns[part]] if part in columns else "" for part in _PARTS}
        | {LINE: row[LINE], "item_id": row["item_id"]}
        for row in rows
    ]
    names = {entry["reviewer"] for entry in entries} - {""}
    given = "" if tag else one_line(reviewer or "")
    by_header = tag if any(map(str.isalpha, tag)) else ""
    usual = given or (names.pop() if len(names) == 1 else by_header)
    return [entry | {"reviewer": entry["reviewer"] or usual} for entry in entries if entry["verdict"]]


def _require_of_release(row: Row, items: Container[str], release: Release, place: str) -> None:
    if row["release"] != _mark(release):
        raise InputError(
            f"{place}: the sheet is of the release {row['release'] or None}, but this is {_mark(release)}. "
            "Import it into the release that it was exported from, or export a new one."
        )
    if row["item_id"] not in items:
        raise InputError(f"{place}: this release has no item {row['item_id']!r}. Restore the cell.")


def _verdict(entry: Row, questions: list[str], label: str, release: Release, place: str) -> Verdict:
    verdict, labels = as_choice(entry["verdict"]), release.manifest.task.labels
    right_label = label_among(entry["right_label"], labels) if entry["right_label"] else None
    if verdict not in VERDICTS:
        raise InputError(f"{place}: found the verdict {entry['verdict']!r}, expected one of {listing(VERDICTS)}.")
    if verdict == ACCEPTED and not entry["note"]:
        raise InputError(f"{place}: an accepted fault needs a note that says why. The card prints it.")
    if entry["right_label"] and (verdict != WRONG_LABEL or right_label in (None, label)):
        raise InputError(
            f"{place}: a right_label needs the verdict {WRONG_LABEL}, and must be another of {listing(labels)}."
        )
    if not entry["reviewer"]:
        raise InputError(
            f"{place}: no reviewer is named. Fill in the column reviewer, or give --reviewer. A second reviewer's "
            "verdicts need a header such as 'verdict Ann'."
        )
    return Verdict(
        item_id=entry["item_id"],
        question_ids=questions,
        reviewer=entry["reviewer"],
        verdict=verdict,
        note=entry["note"],
        label=label if verdict == WRONG_LABEL else None,
        right_label=right_label,
    )


def _mark(release: Release) -> str:
    return f"sha256:{release.manifest.digest}"
