"""Running Great Expectations' suites on a release's tables.

The library passes an empty suite and skips an expectation that it cannot build. Here both count as failures.
"""

import gc
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl

from bioblind._dataset import ANSWERS
from bioblind._dataset.task import Expectation
from bioblind._io.rendering import one_line
from bioblind._release.manifest import Record

KEY_ITEM_ID = "key_item_id"
"""Questions are validated with the key's item ids beside them, under this name."""

_LONG_TABLE_ROWS = 100_000
_ON_COLUMN_NAMES = ("expect_table_columns_to_match_", "expect_table_to_lack_columns")
_LONGEST_CAUSE = 300


class SuiteResult(Record):
    config: str
    split: str
    expectations: int
    failures: list[str]


def validate_questions(
    own: Sequence[Expectation], config: str, split: str, rows: pl.LazyFrame, key_ids: pl.Series
) -> SuiteResult:
    """Run the shared suite for questions, and those of a dataset's own expectations that apply to the config."""
    height = _height(rows)
    beside = key_ids.head(height).extend_constant(None, max(0, height - key_ids.len()))
    table = pl.concat([rows, beside.to_frame(KEY_ITEM_ID).lazy()], how="horizontal")
    suite = [*bundled_suite("questions.json"), *(expectation for expectation in own if _applies(expectation, config))]
    failures = run(suite, table, {"rows": key_ids.len()})
    return SuiteResult(config=config, split=split, expectations=len(suite), failures=failures)


def validate_answers(own: Sequence[Expectation], split: str, key: pl.LazyFrame, expected_rows: int) -> SuiteResult:
    """Run the shared suite for keys, and a dataset's own."""
    suite = [*bundled_suite("answers.json"), *own]
    failures = run(suite, key, {"rows": expected_rows})
    return SuiteResult(config=ANSWERS, split=split, expectations=len(suite), failures=failures)


def bundled_suite(file: str) -> list[Expectation]:
    suite = json.loads((files("bioblind.expectations") / "suites" / file).read_bytes())
    return list(suite["expectations"])


def run(suite: Sequence[Expectation], rows: pl.LazyFrame, parameters: Mapping[str, int]) -> list[str]:
    """Describe each expectation that the rows do not meet."""
    if not suite:
        return ["The suite has no expectations"]
    is_long = _height(rows) > _LONG_TABLE_ROWS
    with _own_context() as context:
        failures = [
            failure
            for expectations, table in (_parts(suite, rows) if is_long else [(suite, rows)])
            for failure in _failures(expectations, table.collect(), parameters, context)
        ]
    # The library keeps a table in reference cycles. A short one is not worth a walk through the oldest objects.
    gc.collect(generation=2 if is_long else 1)
    return list(dict.fromkeys(failures))


def _parts(suite: Sequence[Expectation], rows: pl.LazyFrame) -> Iterator[tuple[Sequence[Expectation], pl.LazyFrame]]:
    """Pair expectations with the rows to run them on, so that prompts are loaded only if one may read them."""
    on_names = [expectation for expectation in suite if expectation["type"].startswith(_ON_COLUMN_NAMES)]
    others = [expectation for expectation in suite if expectation not in on_names]
    yield on_names, rows.head(1)
    yield others, rows if any(map(_may_read_prompts, others)) else rows.drop("prompt", strict=False)


def _may_read_prompts(expectation: Expectation) -> bool:
    names_its_columns = expectation["type"].startswith(("expect_column_", "expect_table_row_count_"))
    return not names_its_columns or "prompt" in str(expectation["kwargs"])


def _failures(
    suite: Sequence[Expectation], rows: pl.DataFrame, parameters: Mapping[str, int], context: Any
) -> Iterator[str]:
    import pandas as pd
    from great_expectations.core.batch import Batch
    from great_expectations.execution_engine import PandasExecutionEngine
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
    from great_expectations.validator.validator import Validator

    configurations = {}
    for place, expectation in enumerate(suite):
        try:
            configuration = ExpectationConfiguration(expectation["type"], expectation["kwargs"], meta={"place": place})
            configuration.to_domain_obj()
        except Exception as error:  # the library has no common base for an unknown type and a wrong argument
            yield f"Cannot be run: {_described(expectation)} ({one_line(str(error))[:_LONGEST_CAUSE]})"
        else:
            configurations[place] = configuration

    # A batch of a data source would first be fingerprinted, which takes ten times as long as validating it.
    batch = Batch(rows.to_arrow().to_pandas(types_mapper=pd.ArrowDtype))
    validator = Validator(PandasExecutionEngine(), data_context=context, batches=[batch])
    ready = validator.process_expectations_for_validation(list(configurations.values()), dict(parameters))
    results = validator.graph_validate(ready, {"result_format": "BOOLEAN_ONLY"})
    met = {result.expectation_config.meta["place"] for result in results if result.success}
    yield from (f"Not met: {_described(suite[place])}" for place in configurations if place not in met)


@contextmanager
def _own_context() -> Iterator[Any]:
    """Make our data context the library's current one, and then put back the caller's."""
    from great_expectations.data_context import project_manager, set_context
    from great_expectations.exceptions import DataContextRequiredError

    try:
        callers = project_manager.get_current_project()
    except DataContextRequiredError:
        callers = None
    set_context(_offline_context())
    try:
        yield _offline_context()
    finally:
        set_context(callers)


@cache
def _offline_context() -> Any:
    from great_expectations.data_context import EphemeralDataContext
    from great_expectations.data_context.types import base

    import bioblind.expectations.custom  # noqa: F401

    settings = base.DataContextConfig(
        analytics_enabled=False,
        progress_bars=base.ProgressBarsConfig(globally=False),
        store_backend_defaults=base.InMemoryStoreBackendDefaults(),
    )
    return EphemeralDataContext(settings)


def _applies(expectation: Expectation, config: str) -> bool:
    return config in expectation.get("only_in", [config]) and config not in expectation.get("not_in", [])


def _described(expectation: Expectation) -> str:
    return str(expectation.get("description", expectation.get("type")))


def _height(rows: pl.LazyFrame) -> int:
    return int(rows.select(pl.len()).collect().item())
