import polars as pl
import pytest

from bioblind._core.partner import PARTNER
from bioblind.builders import DATASETS, get_dataset
from bioblind.expectations.library import load
from bioblind.expectations.runner import bundled_suite, run, validate_answers, validate_questions
from tests.support import rows


def in_first_row(table, column, value):
    planted = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(value, table.schema[column])).otherwise(column)
    return table.with_columns(planted.alias(column))


# For each type of expectation, a defect that it must catch.
DEFECTS = {
    "expect_table_row_count_to_be_between": lambda table, **_: table.clear(),
    "expect_table_row_count_to_equal": lambda table, **_: table.head(-1),
    "expect_table_columns_to_match_ordered_list": lambda table, **_: table.with_columns(extra=1),
    "expect_table_columns_to_match_set": lambda table, column_set, **_: table.drop(column_set[-1]),
    "expect_table_to_lack_columns": lambda table, **_: table.with_columns(label=pl.lit("x")),
    "expect_column_pair_values_to_be_equal": lambda table, **_: in_first_row(table, "item_id", "another"),
    "expect_column_values_to_not_be_null": lambda table, column: in_first_row(table, column, None),
    "expect_column_values_to_be_unique": lambda table, column: in_first_row(table, column, table[column][1]),
    "expect_column_value_lengths_to_be_between": lambda table, column, **_: in_first_row(table, column, ""),
    "expect_column_values_to_be_between": lambda table, column, **_: in_first_row(table, column, ["one"]),
    "expect_column_distinct_values_to_be_in_set": lambda table, column, **_: in_first_row(table, column, 99),
}


def cases():
    first = next(iter(DATASETS))
    for kind in ("questions", "answers"):
        suites = {name: getattr(get_dataset(name).checks, kind) for name in DATASETS}
        for dataset, suite in [(first, bundled_suite(f"{kind}.json")), *suites.items()]:
            for expectation in suite:
                yield pytest.param(dataset, kind, expectation, id=f"{dataset} {kind}: {expectation['description']}")


@pytest.mark.parametrize(("dataset", "kind", "expectation"), list(cases()))
def test_each_expectation_catches_a_planted_defect(built, dataset, kind, expectation):
    key, checks = rows(built(dataset), "answers"), get_dataset(dataset).checks
    config = expectation.get("only_in", ["main"])[0]
    clean = key if kind == "answers" else rows(built(dataset), "main")
    planted = DEFECTS[expectation["type"]](clean, **expectation["kwargs"])
    if kind == "answers":
        result = validate_answers(checks.answers, "test", planted, key.height)
    else:
        result = validate_questions(checks.questions, config, "test", planted, key["item_id"])
    assert f"Not met: {expectation['description']}" in result.failures


def test_an_empty_suite_fails():
    assert run([], pl.DataFrame({"a": [1]}), {}) == ["The suite has no expectations"]


@pytest.mark.parametrize(
    "expectation",
    [
        {"type": "expect_something_unknown", "kwargs": {}},
        {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "absent"}},
    ],
)
def test_an_expectation_that_cannot_run_fails(expectation):
    assert run([{**expectation, "description": "this"}], pl.DataFrame({"a": [1]}), {}) == ["Not met: this"]


@pytest.mark.parametrize(("values", "failures"), [("abab", []), ("aaab", ["Not met: even"])])
def test_an_expectation_that_needs_scipy_stats_gets_it(values, failures):
    PARTNER.stop()
    PARTNER.prepare(load)
    even = {"column": "a", "partition_object": {"values": ["a", "b"], "weights": [0.5, 0.5]}, "threshold": 0.01}
    expectation = {"type": "expect_column_kl_divergence_to_be_less_than", "kwargs": even, "description": "even"}
    assert run([expectation], pl.DataFrame({"a": list(values)}), {}) == failures


EQUAL = {"type": "expect_column_pair_values_to_be_equal", "kwargs": {"column_A": "left", "column_B": "right"}}
UNIQUE = {"type": "expect_column_values_to_be_unique", "kwargs": {"column": "left"}}
LETTERS = {"type": "expect_column_values_to_match_regex", "kwargs": {"column": "left", "regex": "^[a-z]$"}}
UNIQUE_IF_X = {**UNIQUE, "kwargs": {"column": "left", "row_condition": 'right == "x"', "condition_parser": "pandas"}}


@pytest.mark.parametrize(
    ("suite", "left", "right", "unmet"),
    [
        ([EQUAL, UNIQUE], ["a", "b"], ["a", "b"], []),
        ([EQUAL, UNIQUE], ["a", "a"], ["a", "A"], [0, 1]),
        ([UNIQUE], ["a", None, None], ["x", "x", "x"], []),
        ([EQUAL, UNIQUE, LETTERS], ["a", "b"], ["a", "b"], []),
        ([EQUAL, UNIQUE, LETTERS], ["a", "1"], ["a", "1"], [2]),
        ([EQUAL], [1, 2], [1.0, 2.0], []),
        ([UNIQUE_IF_X], ["a", "a"], ["x", "y"], []),
        ([UNIQUE_IF_X], ["a", "a"], ["x", "x"], [0]),
    ],
)
def test_a_stand_in_for_a_column_changes_no_verdict(suite, left, right, unmet):
    numbered = [{**expectation, "description": number} for number, expectation in enumerate(suite)]
    assert run(numbered, pl.DataFrame({"left": left, "right": right}), {}) == [f"Not met: {n}" for n in unmet]


NOT_NULL = {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "left"}}
NOT_NULL_IF_X = {**NOT_NULL, "kwargs": UNIQUE_IF_X["kwargs"]}


@pytest.mark.parametrize(
    ("expectation", "sound", "broken"),
    [
        (NOT_NULL, {"left": ["a", "b"]}, {"left": ["a", None]}),
        (NOT_NULL, {"left": ["a", "b"]}, {"other": ["a", "b"]}),
        (EQUAL, {"left": ["a", "b"], "right": ["a", "b"]}, {"left": ["a", "b"], "right": ["b", "a"]}),
        (NOT_NULL_IF_X, {"left": ["a", None], "right": ["x", "y"]}, {"left": ["a", None], "right": ["y", "x"]}),
    ],
)
def test_an_expectation_met_by_one_table_still_fails_on_a_like_one_each_time(expectation, sound, broken):
    suite = [{**expectation, "description": "this"}]
    verdicts = [run(suite, pl.DataFrame(table), {}) for table in (sound, broken, sound, broken)]
    assert verdicts == [[], ["Not met: this"]] * 2
