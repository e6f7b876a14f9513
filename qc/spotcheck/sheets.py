"""Spot-check sheets: choosing items, writing them for a person, and reading back what their spreadsheet saved."""

from pathlib import Path

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import hashed
from bioblind._dataset import ANSWERS
from bioblind._io.foreign import as_text
from bioblind._io.rendering import one_line
from bioblind._io.tables import read_table
from bioblind._io.tables.cells import LINE
from bioblind._io.tables.layout import Layout
from bioblind._release.manifest import ORIGINALS
from bioblind._release.reader import Release
from bioblind.qc.leaks.masks import MASK, removed
from bioblind.qc.spotcheck.reviews import ACCEPTED, VERDICTS, Sheet, Verdict, question_ids
from bioblind.qc.spotcheck.workbook import Column, Form, as_choice

FORM = Form(
    "Spot check",
    {
        "item_id": Column(20),
        "main": Column(58),
        "blinded": Column(58),
        "removed": Column(26),
        "verdict": Column(15, list(VERDICTS)),
        "note": Column(28),
        "reviewer": Column(14),
        "release": Column(14, wraps=False),
    },
    [
        "Read each item's main and blinded text, and choose a verdict. The label is hidden on purpose.",
        "Write your name under reviewer, once or on every row. Rows without a verdict count as not checked.",
        "You may sort the rows. Leave item_id and release as they are, and save as .xlsx or .csv.",
        *(f"{name}: {meaning}" for name, meaning in VERDICTS.items()),
    ],
)
_LAYOUT = Layout(
    "a spot-check sheet",
    {name: [name] for name in ("item_id", "verdict", "release")},
    {name: [name] for name in ("note", "reviewer")},
    advice="Make one with `bioblind spotcheck export`.",
    unit="row",
)

_DIGITS = 12


def sheet_rows(release: Release, count: int, seed: int) -> list[list[str]]:
    item_ids = sample_items(release, count, seed)
    texts = side_by_side(release, item_ids)
    return [[item_id, *cells, "", "", "", _mark(release)] for item_id, cells in zip(item_ids, texts, strict=True)]


def read_sheet(path: Path, release: Release, reviewer: str | None) -> Sheet:
    rows = read_table(path, _LAYOUT).to_dicts()
    for row in rows:
        row |= {name: one_line(row[name] or "") for name in ("reviewer", "note", "release")}
    questions = question_ids(release, [row["item_id"] for row in rows if row["item_id"]])
    names = sorted({row["reviewer"] for row in rows if row["reviewer"]})
    only_reviewer = one_line(reviewer or "") or (names[0] if len(names) == 1 else None)
    verdicts: dict[tuple[str, str], Verdict] = {}
    for row in rows:
        place, item_id, name = f"{path}, row {row[LINE]}", row["item_id"], row["reviewer"] or only_reviewer
        verdict = as_choice(row["verdict"])
        if row["release"] != _mark(release):
            raise InputError(
                f"{place}: the sheet is of the release {row['release'] or None}, but this is {_mark(release)}. "
                "Import it into the release that it was exported from, or export a new one."
            )
        if item_id not in questions:
            raise InputError(f"{place}: this release has no item {item_id!r}. Restore the cell.")
        if not verdict:
            continue
        if verdict not in VERDICTS:
            raise InputError(f"{place}: found the verdict {row['verdict']!r}, expected one of {listing(VERDICTS)}.")
        if verdict == ACCEPTED and not row["note"]:
            raise InputError(f"{place}: an accepted fault needs a note that says why. The card prints it.")
        if not name:
            raise InputError(f"{place}: no reviewer is named. Fill in the column reviewer, or give --reviewer.")
        if (item_id, name) in verdicts:
            raise InputError(f"{place}: {name} has judged {item_id} in an earlier row. Keep one.")
        verdicts[item_id, name] = Verdict(
            item_id=item_id, question_ids=questions[item_id], reviewer=name, verdict=verdict, note=row["note"]
        )
    if not verdicts:
        raise InputError(f"{path}: no row has a verdict. Fill in the column verdict, and save the sheet.")
    return Sheet(digest=release.manifest.digest, verdicts=[verdicts[key] for key in sorted(verdicts)])


def _mark(release: Release) -> str:
    return f"sha256:{release.manifest.digest}"


def sample_items(release: Release, count: int, seed: int) -> list[str]:
    """Draw the items for a sheet.

    The labels take turns. Within a label, each mask adds to an item's chance as much as the item itself has.
    """
    config = release.manifest.headline_configs[-1]
    shown = as_text(release.checked_rows(config, columns=release.manifest.configs[config].fields))
    inside_text = (pl.col(name).str.replace(f"^(?:{MASK})$", "").str.count_matches(MASK) for name in shown.columns)
    uniform = (hashed(f"spot check {seed}", "item_id", _DIGITS).str.to_integer(base=16) + 1) / 16**_DIGITS
    return (
        release.checked_rows(ANSWERS, columns=["item_id", "label"])
        .with_columns(weight=shown.select(1 + pl.sum_horizontal(inside_text)).to_series())
        .sort(-uniform.log() / pl.col("weight"))  # weighted sampling, after Efraimidis and Spirakis
        .sort(pl.int_range(pl.len()).over("label"), maintain_order=True)
        .head(count)
        .sort(hashed(f"sheet order {seed}", "item_id"))["item_id"]  # so that a row's place says nothing of its label
        .to_list()
    )


def side_by_side(release: Release, item_ids: list[str]) -> list[tuple[str, str, str]]:
    """Give each item's main text, its blinded text and what was removed.

    Each starts with a field's name or a quotation mark, so no spreadsheet takes it for a formula or a date.
    """

    def chosen(rows: pl.DataFrame) -> dict[str, dict[str, str | None]]:
        texts = as_text(rows.filter(pl.col("item_id").is_in(item_ids)))
        return {row.pop("item_id"): row for row in texts.iter_rows(named=True)}

    manifest = release.manifest
    views = [
        chosen(release.rows(name, columns=["item_id", *manifest.configs[name].fields]))
        for name in manifest.headline_configs
    ]
    originals = chosen(release.read(ORIGINALS))
    cells = []
    for item_id in item_ids:
        main, blinded = views[0][item_id], views[-1][item_id]
        upstream = main | {name: text for name, text in originals.get(item_id, {}).items() if text is not None}
        gone = [
            part for name, text in upstream.items() for part in removed(text or "", blinded.get(name) or "") if part
        ]
        cells.append((_lines(main), _lines(blinded), ", ".join(f"\u201c{part}\u201d" for part in dict.fromkeys(gone))))
    return cells


def _lines(fields: dict[str, str | None]) -> str:
    return "\n".join(f"{name}: {text}" for name, text in fields.items() if text)
