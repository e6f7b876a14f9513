"""Tables that must not pass in silence."""

import json

import numpy as np
import polars as pl
import pytest

import bioblind
from tests.support import sample_of

RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.random(300)
LABELS = np.where(NUMBERS > 0.87, "rare", "common").tolist()


def audited(records, folder, **options):
    (folder / "table.jsonl").write_text("\n".join(map(json.dumps, records)))
    return bioblind.audit_table(folder / "table.jsonl", folder, text="text", label="label", **options)


@pytest.mark.parametrize(
    "text",
    [
        [{"role": "user", "content": "Which gene?\nZQ53"}],
        {"messages": [{"content": [{"type": "text", "text": "Which?\tZQ53"}]}]},
        json.dumps([{"content": "Which?\nZQ53"}]),
        str([{"content": "Which?\nZQ53"}]),
        {"ZQ53": [[1, None]]},
    ],
)
@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_nested_text_is_scanned_as_a_model_would_read_it(tmp_path, text, form):
    table = pl.DataFrame([{"text": text, "label": label, "gene": "ZQ53"} for label in "ab"])
    (table.write_ndjson if form == "jsonl" else table.write_parquet)(tmp_path / "table")
    result = bioblind.audit_table(tmp_path / "table", tmp_path, text="text", label="label", identity="gene")
    assert result.report["leaks"]["identity"]["items"] == 2


@pytest.mark.parametrize(
    "names",
    ["ZQ53, Q53", "ZQ53/Q53", "ZQ53 Q53", "ZQ53 (Q53)", "['ZQ53', 'Q53']", ["ZQ53", "Q53"], "zorb protein, Q53"],
)
def test_a_list_of_names_is_read_in_any_usual_spelling(tmp_path, names):
    assert not audited([{"text": "Is Q53 a kinase?", "label": "a", "gene": names}], tmp_path, identity="gene").passed


@pytest.mark.parametrize("name", ["zorb protein, mitochondrial", "ADE5,7", "NA"])
def test_the_parts_of_one_name_are_no_names(tmp_path, name):
    record = {"text": "A mitochondrial protein with 7 helices, NA", "label": "a", "gene": name}
    assert audited([record], tmp_path, identity="gene").passed


def test_with_hgnc_an_alias_is_found_and_an_unknown_gene_is_named(tmp_path):
    records = [{"text": "It binds ZBKL1", "label": "a", "gene": gene} for gene in ("ZBK1", "ZBK2", "NOPE9")]
    assert audited(records, tmp_path, identity="gene").passed
    result = audited(records, tmp_path, identity="gene", hgnc=sample_of("cellage") / "hgnc_complete_set.txt")
    assert [leak["item_id"] for leak in result.report["leaks"]["identity"]["examples"]] == ["line 1"]
    assert "Aliases were not checked in 1 rows" in result.report["unchecked"][-1]


@pytest.mark.parametrize("missing", ["NA", "n/a", ".", "-", "NULL", "<0.01"])
@pytest.mark.parametrize("spelt", ["{:.5f}".format, lambda number: f"{10 ** (-90 * number):.3e}".replace(".", ",")])
def test_a_threshold_on_a_number_fails_the_table(tmp_path, missing, spelt):
    records = [
        {"text": "x", "label": label, "dose": spelt(number)} for number, label in zip(NUMBERS, LABELS, strict=True)
    ]
    records[0]["dose"] = missing
    assert "dose alone gives the label away" in audited(records, tmp_path, features="dose").failures[0]


def test_a_number_that_says_nothing_passes(tmp_path):
    records = [{"text": "x", "label": label, "dose": dose} for label, dose in zip(LABELS, NUMBERS[::-1], strict=True)]
    assert audited(records, tmp_path, features="dose").passed


def test_the_answer_in_the_question_fails_however_rare_its_class(tmp_path):
    organs = [f"organ{letter}{other}" for letter in "abcdef" for other in "ghijkl"]
    records = [
        {"text": f"Where is it? In the {organ}.", "label": organ}
        for organ in np.random.default_rng(0).permutation(organs * 2)
    ]
    assert audited(records, tmp_path).failures[0].startswith("label_in_text")
    assert audited([{"text": "Is it rare or common?", "label": label} for label in LABELS], tmp_path).passed


def test_one_and_one_point_zero_are_one_class(tmp_path):
    records = [{"text": "x", "label": label} for label in (0, 0.0, 1, 1.0, "1")]
    assert audited(records, tmp_path).report["splits"]["table"]["classes"] == {"0": 2, "1": 3}


@pytest.mark.parametrize(
    "content",
    [
        "[Draft] my table\ntext,label,id\nx,a,1\ny,b,2\n",
        '"text"\t"label"\t"id"\n"r1"\t"x"\t"a"\t1\n"r2"\t"y"\t"b"\t2\n',
        '{"text": "x", "label": "a", "_id": 0, "id": 1}\n{"text": "y", "label": "b", "_id": 0, "id": 2}\n',
    ],
)
def test_ordinary_oddities_are_read(tmp_path, content):
    (tmp_path / "table").write_text(content)
    result = bioblind.audit_table(tmp_path / "table", tmp_path, text="text", label="label", features="id")
    assert (result.report["splits"]["table"]["classes"], "id" in result.report["shortcuts"]) == ({"a": 1, "b": 1}, True)


@pytest.mark.parametrize(
    ("labels", "note"),
    [
        ("aaaaaa", "every row has the same label"),
        ("aaaaab", "No column was checked"),
        ("aaaaabbbbbc", "leave out 1 rows"),
    ],
)
def test_what_could_not_be_checked_is_said(tmp_path, labels, note):
    records = [{"text": "x", "label": label, "gene": "ZQ1" if label == "b" else None} for label in labels]
    unchecked = " ".join(
        audited([{**records[0], "gene": "ZQ1"}, *records[1:]], tmp_path, identity="gene").report["unchecked"]
    )
    assert note in unchecked
    assert "which give no name to look for" in unchecked


@pytest.mark.parametrize("seed", range(3))
def test_a_subset_of_a_table_of_classes_loses_its_leaks_and_its_order(tmp_path, seed):
    random = np.random.default_rng(seed)
    hinted = [
        {"text": f"kind {random.integers(7)}" + " sweet" * (label == "a" and n % 3 == 0), "label": label, "gene": "ZQ1"}
        for label in "ab"
        for n in range(150)
    ]
    records = [{**record, "text": f"{record['text']} {n:03}"} for n, record in enumerate(hinted)]
    records[0]["text"] += " ZQ1"
    assert not audited(records, tmp_path, identity="gene", keep=tmp_path / "kept.csv").passed
    again = bioblind.audit_table(tmp_path / "kept.csv", tmp_path, text="text", label="label", identity="gene")
    assert again.passed
    assert again.report["items"] > 180
    assert again.report["shortcuts"]["bag_of_words"]["balanced_accuracy"] == pytest.approx(0.5, abs=0.08)
