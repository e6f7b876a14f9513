"""Benchmarks as they are published, and guessers that apply to some rows only. All questions are invented."""

import json

import numpy as np
import openpyxl
import polars as pl
import pytest

import bioblind
from bioblind.qc.tables.marks import options_within
from tests.qc.tables.test_choices import WORDS, audited, lengthened, questions

WRONG = pl.col("options").list.gather(
    pl.int_ranges(pl.col("options").list.len()).list.set_difference(pl.concat_list("right"))
)


@pytest.mark.parametrize("as_columns", [False, True])
@pytest.mark.parametrize("share", [0, 0.6])
def test_an_answer_with_distractors_has_no_position_but_may_have_a_shortcut(tmp_path, as_columns, share):
    table = questions(marked=lengthened, share=share).select("question", "text", wrong=WRONG)
    if as_columns:
        table = table.select(
            "question", "text", *(pl.col("wrong").list.get(at, null_on_oob=True).alias(f"w{at}") for at in range(4))
        )
    audit = bioblind.audit_table(table, tmp_path, text="question", label="text", choices=table.columns[1:])
    assert (audit.passed, "option_position" in audit.report["shortcuts"]) == (not share, False)
    assert audit.report["shortcuts"]["longest_option"]["chance"] == pytest.approx(0.26, abs=0.02)


@pytest.mark.parametrize(
    "text",
    [
        "Which?\nA. tin\nB. B. subtilis\nC. zinc",
        "Which? (A) tin (B) B. subtilis (C) zinc",
        "Which?\n  a) tin\n  b) B. subtilis\n  c) zinc",
        "Which?\nA: tin\nB: B. subtilis\nC: zinc",
    ],
)
def test_options_are_found_in_a_question(text):
    assert options_within(text)[:3] == ("Which?", list("abc"), ["tin", "B. subtilis", "zinc"])
    assert options_within(f"{text}\nAnswer:")[0] == "Which?\nAnswer:"


@pytest.mark.parametrize("question", ["Which?", "It needs vitamin A. Which?"])
@pytest.mark.parametrize(
    "options", [["A. thaliana", "tin", "in C. elegans", "not E. coli"], ["vitamin A. Yes", "(i) tin (ii) zinc", "or"]]
)
def test_letters_within_options_start_no_option(question, options):
    lines = [f"{letter}. {option}" for letter, option in zip("ABCD", options, strict=False)]
    found = options_within("\n".join([question, *lines]))
    assert (found.question, found.options) == (question, options)


def test_a_shortcut_among_options_in_the_question_fails_and_a_mere_list_does_not(tmp_path):
    table = questions(marked=lengthened, share=0.6)
    written = [
        "\n".join([question, *(f"{letter}. {option}" for letter, option in zip("ABCDE", options, strict=False))])
        for question, options in table["question", "options"].rows()
    ]
    table = table.with_columns(question=pl.Series(["Answer blindly.", *written[1:]]))
    audit = bioblind.audit_table(table, tmp_path, text="question", label="letter")
    assert any(failure.startswith("longest_option") for failure in audit.failures)
    assert "In 1 rows no options were found in question." in audit.report["unchecked"]
    classes = table.select("question", letter=pl.Series(np.random.default_rng(0).random(table.height) < 0.2).cast(int))
    audit = bioblind.audit_table(classes, tmp_path, text="question", label="letter")
    assert (audit.passed, "was not checked as options" in audit.report["unchecked"][-1]) == (True, True)


@pytest.mark.parametrize(
    "shaped",
    [
        lambda rows: {f"id{at}": row for at, row in enumerate(rows)},
        lambda rows: {"version": 2, "authors": [{"name": "?"}], "data": rows},
        lambda rows: {"set": {"test": {f"id{at}": row for at, row in enumerate(rows)}}},
        lambda rows: {name: [row[name] for row in rows] for name in rows[0]},
        lambda rows: {name: {at: row[name] for at, row in enumerate(rows)} for name in rows[0]},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_gives_its_rows_however_they_are_nested(tmp_path, shaped, indent):
    table = questions(count=30)
    (tmp_path / "t.json").write_text(json.dumps(shaped(table.to_dicts()), indent=indent))
    audit = bioblind.audit_table(tmp_path / "t.json", tmp_path, text="question", label="letter", choices="options")
    assert audit.report["shortcuts"] == audited(table, tmp_path).report["shortcuts"]


def test_json_with_two_tables_or_other_columns_is_refused_by_name(tmp_path):
    rows = questions(count=3).to_dicts()
    for document, label, message in [
        ({"train": rows, "test": rows}, "letter", "'train', 'test'"),
        ({"data": rows}, "leter", "nearest is 'letter'"),
    ]:
        (tmp_path / "t.json").write_text(json.dumps(document))
        with pytest.raises(bioblind.InputError, match=message):
            bioblind.audit_table(tmp_path / "t.json", tmp_path, text="question", label=label)


def test_a_merged_cell_holds_for_all_its_rows_but_a_title_stays_a_title(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["My table"],
        ["question", "answer", "symbol"],
        *([f"ZQA1 binds {word}", word[0]] for word in WORDS[:10]),
    ]:
        book.active.append(row)
    book.active["C3"] = "ZQA1"
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("C3:C11")
    book.save(tmp_path / "t.xlsx")
    audit = bioblind.audit_table(tmp_path / "t.xlsx", tmp_path, text="question", label="answer", identity="symbol")
    assert audit.report["leaks"]["identity"]["items"] == 9


def numeric(count, share, written="{}".format):
    """In a share of these questions, the second largest number is right."""
    random, rows = np.random.default_rng(1), []
    for number in range(count):
        values = random.choice(np.arange(1000, 9999), 4, replace=False)
        right = np.argsort(values)[2] if random.random() < share else random.integers(4)
        rows.append(
            {
                "question": f"How many {number}?",
                "options": [written(value) for value in values],
                "letter": "ABCD"[right],
            }
        )
    return pl.DataFrame(rows)


@pytest.mark.parametrize(
    "written",
    [
        "{}".format,
        "{:,} bp".format,
        "{:.3e}".format,
        "{}/9999".format,
        "~{}%".format,
        lambda value: f"{value:_}".replace("_", "\u202f"),
        lambda value: f"{value / 1000} x 10^3",
    ],
)
@pytest.mark.slow
def test_a_numeric_subset_cannot_hide_in_a_large_table(tmp_path, written):
    audit = audited(
        pl.concat([questions(count=1500)["question", "options", "letter"], numeric(160, 0.33, written)]), tmp_path
    )
    found = audit.report["shortcuts"]["number_rank"]
    assert (found["where_it_applies"]["items"], found["accuracy"]) == (160, pytest.approx(0.5, abs=0.08))
    assert [failure.split()[0] for failure in audit.failures] == ["number_rank"]


def test_fair_numbers_pass_as_numpy_prints_them(tmp_path):
    table = numeric(160, 0, int)
    for printed in (lambda values: str(np.array(values) / 8), lambda values: str(list(np.array(values)))):
        audit = audited(table.with_columns(options=pl.Series(map(printed, table["options"].to_list()))), tmp_path)
        assert (audit.passed, audit.report["shortcuts"]["number_rank"]["chance"]) == (True, 0.25)


@pytest.mark.parametrize(("right", "passes"), [(25, False), (8, True)])
def test_all_of_the_above_is_judged_where_it_is_offered(tmp_path, right, passes):
    offering = [
        {
            "question": f"{at}?",
            "options": [*WORDS[at % 20 :][:3], "All of the above."],
            "letter": "D" if at < right else "ABC"[at % 3],
        }
        for at in range(32)
    ]
    table = pl.concat([questions(count=1500)["question", "options", "letter"], pl.DataFrame(offering)])
    audit = audited(table, tmp_path, keep=tmp_path / "kept.csv")
    assert audit.report["shortcuts"]["all_of_the_above"]["accuracy"] == right / 32
    assert (audit.passed, audit.report["kept"]["passed"]) == (passes, True)


def test_keep_says_why_nothing_is_left(tmp_path):
    hopeless = audited(questions(marked=lengthened), tmp_path, keep=tmp_path / "kept.csv")
    assert "on which longest_option" in hopeless.report["kept"]["failures"][0].replace("option_length_rank, ", "")
    leaking = audited(questions(), tmp_path, identity="question", keep=tmp_path / "kept.csv")
    assert "150 rows leak" in leaking.report["kept"]["failures"][0]
