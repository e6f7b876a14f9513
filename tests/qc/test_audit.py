"""Audits of someone else's table, and the page."""

import json

import polars as pl
import pytest

import bioblind
from bioblind.builders import DATASETS
from tests.support import cli, contents, report

MARKUP = "<img src=x onerror=alert(1)>"
TABLE = pl.DataFrame(
    {
        "symbol": [f"ZZ{n}" for n in range(120)],
        "text": [f"an invented protein of kind {n % 7}" for n in range(120)],
        "label": ["up" if n * n % 11 < 4 else "down" for n in range(120)],
    }
)


def audited(table, folder, **options):
    table.write_csv(folder / "table.csv")
    return bioblind.audit_table(folder / "table.csv", folder, text="text", label="label", **options)


def with_text(row, text):
    return TABLE.with_columns(TABLE["text"].scatter(row, text))


def test_a_clean_table_passes_and_says_what_was_not_checked(tmp_path):
    result = audited(TABLE, tmp_path, identity="symbol")
    assert result.passed
    assert result.report["unchecked"] == ["Label language was not checked: no --lexicon was given."]


@pytest.mark.parametrize("write", ["write_csv", "write_ndjson", "write_parquet"])
def test_a_leak_exits_one_in_any_format(tmp_path, write):
    getattr(with_text(5, "it binds Zz5p"), write)(tmp_path / "table")
    columns = ("--text", "text", "--label", "label", "--identity", "symbol")
    result = cli("audit", tmp_path / "table", *columns, "--out", tmp_path, "--json")
    leaks = json.loads(result.stdout)["leaks"]["identity"]
    assert (result.exit_code, leaks["items"], leaks["examples"][0]["matches"]) == (1, 1, ["Zz5p"])


def test_a_lexicon_finds_label_language(tmp_path):
    (tmp_path / "words.txt").write_text("upregulated\n")
    result = audited(with_text(3, "it is upregulatd"), tmp_path, lexicon=tmp_path / "words.txt")
    assert result.failures == ["1 items leak label terms, such as 'upregulatd' in table"]


@pytest.mark.parametrize(
    ("table", "failure"),
    [
        (TABLE.sort("label"), "row_position should carry no signal"),
        (TABLE.with_columns(label=pl.Series(["up", "down"] * 60)), "row_cycle should carry no signal"),
        (TABLE.with_columns(symbol=pl.col("label").str.len_chars()), "symbol alone gives the label away"),
    ],
)
def test_a_shortcut_fails_a_table(tmp_path, table, failure):
    assert failure in audited(table, tmp_path, features="symbol").failures[0]


def test_a_dataset_on_the_hub_is_audited(release, hub, tmp_path):
    bioblind.publish(release, "lab/audited")
    options = {"text": "gene", "label": "label", "identity": "gene", "config": "answers"}
    result = bioblind.audit_table("lab/audited@v1.0.0", tmp_path / "audit", **options)
    assert result.report["items"] == report(release)["items"]
    assert not result.passed


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"identity": "gene"}, "lacks 'gene'"),
        (TABLE.with_columns(TABLE["label"].scatter(2, None)), {}, "line 4: label is empty"),
        (TABLE.with_columns(symbol=None), {"identity": "symbol"}, "empty in every row"),
        (TABLE.with_columns(label="symbol"), {}, "expected classes"),
        (TABLE.head(0), {}, "no rows"),
    ],
)
def test_a_table_that_cannot_be_audited_is_refused(tmp_path, table, options, message):
    with pytest.raises(bioblind.InputError, match=message):
        audited(table, tmp_path, **options)


def test_an_audit_never_writes_into_a_release(release):
    before = contents(release)
    assert cli("audit", release, "--out", release / "qc").exit_code == 2
    assert contents(release) == before


@pytest.mark.parametrize("dataset", DATASETS)
def test_the_page_opens_with_its_verdict_and_has_every_config(built, open_page, dataset):
    page = open_page(built(dataset) / "qc/report.html")
    assert page.locator(".verdict").inner_text().startswith("Passed.")
    assert page.locator(".verdict").bounding_box()["y"] < 200
    assert set(report(built(dataset))["configs"]) <= set(page.locator("h2").all_inner_texts())
    assert page.locator(".bars span").first.bounding_box()["width"] > 50
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_markup_in_a_gene_name_shows_as_text(tmp_path, open_page):
    table = with_text(0, f"it is {MARKUP} here").with_columns(TABLE["symbol"].scatter(0, MARKUP))
    page = open_page(audited(table, tmp_path, identity="symbol").page)
    assert page.locator(".verdict").inner_text().startswith("Failed.")
    assert f"it is {MARKUP} here" in page.locator("body").inner_text()
    assert page.locator("mark.leak").all_inner_texts() == [MARKUP.strip("<>)")]
    assert page.locator("img").count() == 0


def test_a_colour_code_does_not_hide_a_name(tmp_path):
    assert not audited(with_text(5, "\x1b[32mZZ5\x1b[0m binds tin"), tmp_path, identity="symbol").passed
