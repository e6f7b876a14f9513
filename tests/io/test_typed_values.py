"""A table's values reach the prompts as typed, whatever its columns are called."""

import json

import polars as pl
import pytest

import bioblind
from bioblind._io.tables.cells import as_classes, as_id
from tests.support import keyed

OUR_NAMES = ["line", "place", "item_id", "key_item_id", "scanned_gene", "options", "row_position", "shared_line"]


def write_table(folder, columns):
    table = {"drug": ["Zorbin", "Quellat", "Mivar", "Texap"], "works": ["yes", "no"] * 2, **columns}
    pl.DataFrame(table).write_csv(folder / "table.csv")
    return folder / "table.csv"


def build(folder, columns, **keys):
    recipe = {"name": "a", "question": "Does it?", "entity": "compound", "gene": "drug", "label": "works"}
    recipe |= {"aliases": [], **keys}
    (folder / "recipe.toml").write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in recipe.items()))
    built = bioblind.build(folder / "recipe.toml", folder / "out", sources={"table": write_table(folder, columns)})
    return keyed(built.path, "main")


def test_context_and_texts_are_shown_as_typed(tmp_path):
    columns = {"dose": ["1,000", "1", "2.50", "3.0"], "note": ["(1,000)", "[1.50]", "0.10", "[2, 3]"]}
    rows = build(tmp_path, columns, context="dose", text="note")
    assert {name: set(rows[name]) for name in columns} == {name: set(cells) for name, cells in columns.items()}


def test_an_id_is_spelt_by_its_own_cell(tmp_path):
    rows = build(tmp_path, {"key": ["1.1", "1.10", "1,000", "7.0"], "note": list("abcd")}, id="key", text="note")
    assert set(rows["source_id"].str.split(" | ").list.last()) == {"1.1", "1.10", "1,000", "7"}


def test_a_mark_between_thousands_is_no_decimal_mark():
    assert as_classes(pl.Series(["1", "1,000", "10,000"])).to_list() == ["1", "1,000", "10,000"]
    typed = pl.Series(["1,000", "2.50", "2,5", "3.0", "100", "high"])
    assert pl.select(as_id(pl.lit(typed))).to_series().to_list() == ["1,000", "2.5", "2.5", "3", "100", "high"]


@pytest.mark.parametrize("key", ["context", "text"])
def test_a_recipe_may_name_columns_as_we_do(tmp_path, key):
    assert build(tmp_path, dict.fromkeys(OUR_NAMES, ["tin"] * 4), **{key: OUR_NAMES}).height == 4


def test_an_audit_may_name_columns_as_we_do(tmp_path):
    table = write_table(tmp_path, dict.fromkeys(OUR_NAMES, ["tin"] * 4))
    options = {"text": OUR_NAMES, "label": "works", "identity": "drug", "group": "line"}
    assert bioblind.audit_table(table, tmp_path / "audit", **options).passed
