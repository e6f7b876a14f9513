"""Edits to a release, and the commands that must see them."""

import json

import polars as pl
import pytest

import bioblind
from tests.support import cli, data_file, edited, keyed, manifest, report, rows


def with_manifest(release, change):
    stored = manifest(release)
    change(stored)
    (release / "manifest.json").write_text(json.dumps(stored))


@pytest.fixture
def predictions(release, tmp_path):
    keyed(release, "main", "matched").select("id", prediction="label").write_csv(tmp_path / "predictions.csv")
    return tmp_path / "predictions.csv"


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored.update(version="9.9.9"),
        lambda stored: stored.update(dataset="clinvar"),
        lambda stored: stored.update(format=1),
        lambda stored: stored.pop("seal"),
        lambda stored: stored["sources"].pop(),
        lambda stored: stored["policy"]["label_language"]["terms"].pop(),
        lambda stored: stored["configs"]["main"].update(prompt="Another prompt"),
        lambda stored: stored["task"]["labels"].append("another"),
        lambda stored: stored["checks"]["lexicon"].clear(),
        lambda stored: stored["files"].pop("README.md"),
    ],
)
def test_an_edited_manifest_is_seen(release, predictions, change):
    with_manifest(release, change)
    assert "manifest.json" in bioblind.verify(release).faults
    with pytest.raises(bioblind.CheckError, match="seal"):
        bioblind.score(release, predictions)


def test_a_manifest_that_was_only_formatted_anew_is_intact(release):
    with_manifest(release, lambda _: None)
    assert bioblind.verify(release).passed


def test_reviews_that_nobody_imported_are_seen(release, tmp_path):
    (release / "qc/reviews.json").write_text('{"sheets": []}')
    assert list(bioblind.verify(release).faults) == ["qc/reviews.json"]
    assert not bioblind.audit(release, tmp_path / "audit").passed


@pytest.mark.parametrize("config", ["main", "answers"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda file: pl.read_parquet(file).with_columns(gene=pl.lit("edited")).write_parquet(file),
        lambda file: pl.read_parquet(file).head(3).write_parquet(file),
        lambda file: file.write_bytes(file.read_bytes()[:100]),
    ],
    ids=["edited", "shortened", "truncated"],
)
def test_score_checks_the_tables_of_the_split(release, predictions, tmp_path, config, edit):
    edit(data_file(release, config, "matched"))
    result = cli("score", release, predictions, "--out", tmp_path / "scores")
    assert result.exit_code == 1
    assert f"data/{config}/matched-" in result.stderr


def test_a_table_in_other_bytes_is_refused_unread(release, predictions):
    rows(release, "main", "matched").write_parquet(data_file(release, "main", "matched"))
    with pytest.raises(bioblind.CheckError, match="has changed: expected SHA-256"):
        bioblind.score(release, predictions)


@pytest.mark.parametrize("file", ["qc/originals.parquet", "data/main"])
def test_a_sheet_is_not_made_from_damaged_tables(release, tmp_path, file):
    (data_file(release, "main") if file == "data/main" else release / file).write_bytes(b"PAR1")
    assert cli("spotcheck", "export", release, "--out", tmp_path / "sheet.csv").exit_code == 1


def test_a_fault_found_by_a_person_fails_the_report_until_it_is_accepted(release, tmp_path, monkeypatch):
    item, mark = rows(release, "answers")["item_id"][0], f"sha256:{manifest(release)['digest']}"
    (tmp_path / "sheet.csv").write_text(
        f"item_id,verdict,note,reviewer,release\n{item},names_gene,why,A model,{mark}\n"
    )
    monkeypatch.chdir(release)
    assert cli("spotcheck", "import", ".", tmp_path / "sheet.csv").exit_code == 0
    monkeypatch.chdir(tmp_path)
    assert f"A spot check found faults in {item}" in (release / "qc/report.html").read_text()
    assert not report(release)["passed"]
    assert not bioblind.audit(release, tmp_path / "audit").passed

    bioblind.spotcheck_import(
        release, edited(tmp_path / "sheet.csv", tmp_path / "next.csv", ("names_gene", "accepted"))
    )
    assert (report(release)["passed"], bioblind.verify(release).passed) == (True, True)
