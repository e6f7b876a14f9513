import polars as pl
import pytest

from bioblind.builders import DATASETS, get_dataset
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
    "expect_column_values_to_match_regex": lambda table, column, **_: in_first_row(table, column, "cut off in"),
    "expect_column_list_lengths_to_be_between": lambda table, column, **_: in_first_row(table, column, ["one"]),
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
@pytest.mark.slow
def test_each_expectation_catches_a_planted_defect(built, dataset, kind, expectation):
    key, checks = rows(built(dataset), "answers"), get_dataset(dataset).checks
    config = "main_coarse" if "not_in" in expectation else expectation.get("only_in", ["main"])[0]
    clean = key if kind == "answers" else rows(built(dataset), "main")
    planted = DEFECTS[expectation["type"]](clean, **expectation["kwargs"])
    if kind == "answers":
        result = validate_answers(checks.answers, "test", planted.lazy(), key.height)
    else:
        result = validate_questions(checks.questions, config, "test", planted.lazy(), key["item_id"])
    assert f"Not met: {expectation['description']}" in result.failures


def test_an_empty_suite_fails():
    assert run([], pl.LazyFrame({"a": [1]}), {}) == ["The suite has no expectations"]


def failures(table, kind, **kwargs):
    return run([{"type": kind, "kwargs": kwargs, "description": "this"}], pl.LazyFrame(table), {})


def test_an_expectation_on_an_absent_column_fails():
    assert failures({"a": [1]}, "expect_column_values_to_not_be_null", column="absent") == ["Not met: this"]


@pytest.mark.parametrize(
    ("kind", "kwargs", "cause"),
    [
        ("expect_something_unknown", {}, "expect_something_unknown"),
        ("expect_column_values_to_not_be_null", {"column": "a", "mostyl": 0.5}, "mostyl"),
    ],
)
def test_an_expectation_that_cannot_be_built_fails_with_the_cause(kind, kwargs, cause):
    [failure] = failures({"a": [1]}, kind, **kwargs)
    assert failure.startswith("Cannot be run: this")
    assert cause in failure


@pytest.mark.parametrize(("option", "unmet"), [("none of the above", 1), ("tin", 0)])
def test_a_suite_sees_the_elements_of_a_list(option, unmet):
    table = {"options": [["zinc", option]]}
    assert len(failures(table, "expect_column_values_to_not_match_regex", column="options", regex="none")) == unmet


@pytest.mark.parametrize(("value", "unmet"), [("True", 1), ("tin", 0)])
def test_a_column_with_a_backslash_in_its_name_keeps_its_values(value, unmet):
    found = failures({"a\\b": ["tin"]}, "expect_column_values_to_be_in_set", column="a\\b", value_set=[value])
    assert len(found) == unmet


def test_an_author_s_own_expectation_is_run():
    from great_expectations.expectations.expectation import BatchExpectation

    class ExpectTableToHaveAnEvenHeight(BatchExpectation):
        metric_dependencies = ("table.row_count",)

        def _validate(self, metrics, *_, **__):
            return {"success": metrics["table.row_count"] % 2 == 0}

    assert failures({"a": [1, 2]}, "expect_table_to_have_an_even_height") == []
    assert failures({"a": [1]}, "expect_table_to_have_an_even_height") == ["Not met: this"]


@pytest.mark.parametrize(
    ("kind", "kwargs", "prompts", "unmet"),
    [
        ("expect_column_values_to_not_be_null", {}, ["a", "b", "c", "d", None], 1),
        ("expect_column_values_to_not_be_null", {"mostly": 0.7}, ["a", "b", "c", "d", None], 0),
        ("expect_column_values_to_be_unique", {}, ["a", "b", "c", "d", "a"], 1),
        ("expect_column_values_to_be_unique", {}, ["a", "b", "c", "d", "e"], 0),
    ],
)
def test_a_long_table_s_prompts_are_seen_by_the_expectations_that_name_them(monkeypatch, kind, kwargs, prompts, unmet):
    monkeypatch.setattr("bioblind.expectations.runner._LONG_TABLE_ROWS", 2)
    assert len(failures({"prompt": prompts}, kind, column="prompt", **kwargs)) == unmet
