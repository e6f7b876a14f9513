"""Spot checks. The verdicts here are the tests' own, under invented names, and none is shipped."""

import csv
import json
import os
import shutil
import subprocess
from collections import Counter

import openpyxl
import polars as pl
import pytest

import bioblind
from bioblind._pipeline import seal
from bioblind._release.reader import Release
from tests.support import GENAGE_SAMPLE, cli, contents, edited, in_own_process, keyed, manifest, program, rows


def exported(release, path, **options):
    bioblind.spotcheck_export(release, path, **options)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def filled(sheet, path, verdicts, reviewer="Tester A", note=""):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(sheet[0]))
        writer.writeheader()
        writer.writerows(
            row | {"verdict": verdict, "reviewer": reviewer, "note": note}
            for row, verdict in zip(sheet, verdicts, strict=False)
        )
    return path


def card(release):
    return (release / "README.md").read_text()


@pytest.fixture
def sheet(release, tmp_path):
    return exported(release, tmp_path / "empty.csv", n=10)


def test_the_sample_is_seeded_stratified_and_favours_masks(real_genage, tmp_path):
    sheet = exported(real_genage, tmp_path / "a.csv", n=300)
    assert sheet == exported(real_genage, tmp_path / "b.csv", n=300)
    assert sheet != exported(real_genage, tmp_path / "c.csv", n=300, seed=1)
    items = keyed(real_genage, "counterfactual", "matched").with_columns(
        masked=pl.col("description").str.contains("GENE-X")
    )
    chosen = items.filter(pl.col("item_id").is_in([row["item_id"] for row in sheet]))
    assert Counter(chosen["label"]) == {"pro_longevity": 150, "anti_longevity": 150}
    assert chosen["masked"].mean() > items["masked"].mean() + 0.04
    assert not any("_longevity" in cell for row in sheet for cell in row.values())


def test_a_row_shows_both_texts_and_what_was_removed(release, tmp_path):
    row = next(row for row in exported(release, tmp_path / "all.csv", n=999) if "Vex3b" in row["main"])
    assert "gene: GENE-X" in row["blinded"]
    assert row["removed"].startswith("\u201cVex3b\u201d, \u201c3B\u201d, \u201cVEX")


def test_the_workbook_is_formatted_and_all_text(release, tmp_path):
    assert cli("spotcheck", "export", release, "--out", tmp_path / "sheet.xlsx", "-n", 5).exit_code == 0
    sheet, instructions = openpyxl.load_workbook(tmp_path / "sheet.xlsx").worksheets
    assert (sheet.max_row, sheet.freeze_panes, sheet["B2"].alignment.wrap_text) == (6, "B2", True)
    assert "names_gene" in sheet.data_validations.dataValidation[0].formula1
    assert {cell.number_format for row in sheet.rows for cell in row} == {"@"}
    assert "choose a verdict" in instructions["A1"].value


def test_no_cell_is_a_formula_or_a_date(tmp_path):
    table = edited(
        GENAGE_SAMPLE / "genage_models.csv", tmp_path / "table.csv", (",Vex3b,", ",=1+1,"), (",FZZ1,", ",SEPT2,")
    )
    release = bioblind.build("genage", tmp_path / "out", snapshot=GENAGE_SAMPLE, sources={"genage": table}).path
    cells = [cell for row in exported(release, tmp_path / "all.csv", n=999) for cell in row.values()]
    assert all(any(f"gene: {symbol}\n" in cell for cell in cells) for symbol in ("=1+1", "SEPT2"))
    assert not any(cell.startswith(("=", "+", "-", "@", "SEPT2")) for cell in cells)


def test_an_export_never_overwrites_a_sheet(release, sheet, tmp_path):
    with pytest.raises(bioblind.InputError, match="may hold someone's verdicts"):
        bioblind.spotcheck_export(release, tmp_path / "empty.csv")


@pytest.mark.parametrize("form", ["xlsx", "csv:Text - txt - csv (StarCalc):59,34,76"])
def test_a_sheet_that_libreoffice_saved_imports(real_genage, tmp_path, form):
    release = shutil.copytree(real_genage, tmp_path / "release")
    book = openpyxl.load_workbook(bioblind.spotcheck_export(release, tmp_path / "sheet.xlsx").path)
    sheet = book.worksheets[0]
    headers, *filled = sheet.values
    for number, row in enumerate(sorted(filled, reverse=True), start=2):
        cells = dict(zip(headers, row, strict=True)) | {"verdict": "OK", "reviewer": "Tester Ä"}
        for column, value in enumerate(cells.values(), start=1):
            sheet.cell(number, column).value = value
    book.save(tmp_path / "sheet.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", form, "--outdir", "saved", "sheet.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    assert "not spot-checked" in card(release)
    result = bioblind.spotcheck_import(release, next((tmp_path / "saved").iterdir()))
    assert (result.reviewers, result.items, result.faults) == (["Tester Ä"], 30, 0)
    assert "the rate is below 9.5%" in card(release)
    assert "not spot-checked" not in card(release)
    assert bioblind.verify(release).passed
    assert manifest(release)["digest"] == manifest(real_genage)["digest"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"verdict": "fine"}, "row 4: found the verdict 'fine'"),
        ({"release": "sha256:0"}, "row 4: the sheet is of the release sha256:0"),
        ({"item_id": "i0"}, "row 4: this release has no item"),
        ({"verdict": "accepted"}, "row 4: an accepted fault needs a note"),
    ],
)
def test_a_bad_row_is_refused_by_its_number(release, sheet, tmp_path, change, message):
    before = contents(release)
    sheet[2] |= change
    path = filled(sheet, tmp_path / "bad.csv", ["ok", "ok", change.get("verdict", "ok")])
    with pytest.raises(bioblind.InputError, match=message):
        bioblind.spotcheck_import(release, path)
    assert contents(release) == before


def test_a_sheet_of_another_release_is_refused(release, built, tmp_path):
    other = filled(exported(built("clinvar"), tmp_path / "other.csv"), tmp_path / "done.csv", ["ok"])
    result = cli("spotcheck", "import", release, other)
    assert result.exit_code == 2
    assert "row 2: the sheet is of the release" in result.stderr


def test_two_reviewers_give_a_kappa(release, sheet, tmp_path):
    first, second = ["names_gene"] * 2 + ["ok"] * 8, ["names_gene"] + ["ok"] * 9
    bioblind.spotcheck_import(release, filled(sheet, tmp_path / "a.csv", first))
    bioblind.spotcheck_import(release, filled(sheet, tmp_path / "b.csv", second, "Tester B"))
    assert "kappa for fault or no fault is 0.62" in card(release)  # (0.9 - 0.74) / (1 - 0.74)


def test_a_fault_blocks_publishing_until_it_is_accepted(release, sheet, hub, tmp_path):
    bioblind.spotcheck_import(release, filled(sheet, tmp_path / "a.csv", ["names_gene", "ok"]))
    bioblind.spotcheck_import(release, filled(sheet, tmp_path / "b.csv", ["ok"], "Tester B"))
    bioblind.build("genage", release, snapshot=GENAGE_SAMPLE)
    with pytest.raises(bioblind.CheckError, match=sheet[0]["item_id"]):
        bioblind.publish(release, "lab/faulty")
    bioblind.spotcheck_import(release, filled(sheet, tmp_path / "c.csv", ["accepted"], note="A *family* name."))
    assert r"A \*family\* name." in card(release)
    assert bioblind.publish(release, "lab/faulty").uploads


def test_a_new_build_without_the_item_lifts_the_block_and_keeps_the_review(release, sheet, hub, tmp_path):
    bioblind.spotcheck_import(release, filled(sheet, tmp_path / "a.csv", ["names_gene"]))
    reviews = (release / "qc/reviews.json").read_bytes()
    faulty = rows(release, "answers").filter(item_id=sheet[0]["item_id"])["source_id"].item()
    lines = (GENAGE_SAMPLE / "genage_models.csv").read_text().splitlines()
    (tmp_path / "less.csv").write_text("\n".join(line for line in lines if not line.startswith(f"{faulty},")))
    bioblind.build("genage", release, snapshot=GENAGE_SAMPLE, sources={"genage": tmp_path / "less.csv"})
    assert (release / "qc/reviews.json").read_bytes() == reviews
    assert bioblind.publish(release, "lab/mended").uploads


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_an_export_without_room_gives_one_line_and_leaves_nothing(release, tmp_path, name):
    resource = pytest.importorskip("resource")
    folder = tmp_path / "sheets"
    folder.mkdir()
    done = in_own_process(
        *("spotcheck", "export", release, "--out", folder / name),
        env=os.environ | {"TMPDIR": str(folder), "PYTHONDONTWRITEBYTECODE": "1", "OPENPYXL_LXML": "False"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert {"sheet.csv": "sheet.csv: File too large", "sheet.xlsx": "Free some space"}[name] in done.stderr
    assert list(folder.iterdir()) == []


CONTROLS = "\x1b\x07\x08\x9b\u202e\u200f"


def shown_anywhere(release, done):
    texts = [(release / name).read_text() for name in ("README.md", "qc/report.html", "qc/report.json")]
    return set(CONTROLS) & set("".join([*texts, done.stdout, done.stderr]))


def test_control_characters_in_a_name_or_a_note_become_spaces(release, sheet, tmp_path):
    file = filled(sheet, tmp_path / "s.csv", ["accepted"], f"Zoë{CONTROLS}T", f"It is{CONTROLS}\nfine")
    assert not shown_anywhere(release, cli("spotcheck", "import", release, file))
    assert "Accepted by Zoë T" in card(release)
    assert "It is fine" in card(release)
    nameless = filled(sheet, tmp_path / "t.csv", ["ok"], "")
    assert bioblind.spotcheck_import(release, nameless, reviewer=f"Zoë T{CONTROLS}").reviewers == ["Zoë T"]
    with pytest.raises(bioblind.InputError, match="no reviewer is named"):
        bioblind.spotcheck_import(release, nameless, reviewer=CONTROLS)


def test_control_characters_in_stored_reviews_go_no_further(release, sheet, tmp_path):
    bioblind.spotcheck_import(release, filled(sheet, tmp_path / "s.csv", ["accepted"], "Tester A", "It is fine"))
    reviews, escaped = release / "qc/reviews.json", json.dumps(CONTROLS).strip('"')
    edited(reviews, reviews, ("Tester A", f"Tester{escaped}A"), ("is fine", f"is{escaped}fine"))
    seal(Release.open(release))
    done = cli("spotcheck", "import", release, filled(sheet, tmp_path / "t.csv", ["ok"], "Tester B"))
    assert not shown_anywhere(release, done)
    assert "Tester A, Tester B checked" in done.stdout
    assert "It is fine" in card(release)


@pytest.mark.parametrize(
    ("header", "cells"),
    [("verdict Ann,note Ann", "names_gene,seen"), ("Ann", "names gene"), ("verdict,reviewer", "names_gene,Ann")],
)
def test_a_second_reviewer_in_columns_of_her_own_counts(release, sheet, tmp_path, header, cells):
    lines = [
        f"item_id,release,verdict,reviewer,{header}",
        f"{sheet[0]['item_id']},{sheet[0]['release']},ok,Tester A,{cells}",
    ]
    (tmp_path / "two.csv").write_text("\n".join(lines))
    result = bioblind.spotcheck_import(release, tmp_path / "two.csv")
    assert (result.reviewers, result.blocking) == (["Ann", "Tester A"], [sheet[0]["item_id"]])


def test_a_second_reviewer_without_a_name_is_refused(release, sheet, tmp_path):
    file = filled([row | {"verdict 2": "names_gene"} for row in sheet], tmp_path / "two.csv", ["ok"])
    with pytest.raises(bioblind.InputError, match="a header such as 'verdict Ann'"):
        bioblind.spotcheck_import(release, file)


@pytest.mark.slow
def test_a_wrong_label_is_reported_exported_and_mended(release, tmp_path):
    sheet = exported(release, tmp_path / "empty.csv", n=10, labels=True)
    wrong = next(row for row in sheet if row["label"] == "pro_longevity")
    wrong["right_label"] = "Anti-Longevity"
    verdicts = ["wrong_label" if row is wrong else "ok" for row in sheet]
    bioblind.spotcheck_import(release, filled(sheet, tmp_path / "done.csv", verdicts, note="=1+1"))
    assert cli("spotcheck", "errata", release, "--out", tmp_path / "errata.csv").exit_code == 0
    bioblind.build("genage", release, snapshot=GENAGE_SAMPLE, errata=tmp_path / "errata.csv")
    assert rows(release, "answers").filter(item_id=wrong["item_id"])["label"].item() == "anti_longevity"
    assert "checked 10 items and found a fault in 1 (10.0%), of which 1 since mended" in card(release)
    assert bioblind.audit(release, tmp_path / "audit").passed
