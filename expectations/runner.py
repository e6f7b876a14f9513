"""Runs a shared suite and a dataset's own over one table.

Great Expectations passes an empty suite and skips an expectation that it cannot build, so the adapter counts
an expectation that did not run as failed.
"""

import gc
import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl
import pyarrow as pa

from bioblind._dataset.conventions import ANSWERS
from bioblind._dataset.task import Expectation
from bioblind._release.manifest import Record

# Questions are validated with the key's item ids beside them, under this name.
KEY_ITEM_ID = "key_item_id"

_LARGE_TABLE = 100_000
_ONE_AT_A_TIME = threading.Lock()  # the context holds one batch


class SuiteResult(Record):
    config: str
    split: str
    expectations: int
    failures: list[str]


def validate_questions(
    own: Sequence[Expectation], config: str, split: str, rows: pl.DataFrame, key_ids: pl.Series
) -> SuiteResult:
    beside = key_ids.head(rows.height).extend_constant(None, max(0, rows.height - key_ids.len()))
    suite = [*bundled_suite("questions.json"), *(expectation for expectation in own if _applies(expectation, config))]
    failures = run(suite, rows.with_columns(beside.alias(KEY_ITEM_ID)), {"rows": key_ids.len()})
    return SuiteResult(config=config, split=split, expectations=len(suite), failures=failures)


def validate_answers(own: Sequence[Expectation], split: str, key: pl.DataFrame, expected_rows: int) -> SuiteResult:
    suite = [*bundled_suite("answers.json"), *own]
    failures = run(suite, key, {"rows": expected_rows})
    return SuiteResult(config=ANSWERS, split=split, expectations=len(suite), failures=failures)


def bundled_suite(file: str) -> list[Expectation]:
    suite = json.loads((files("bioblind.expectations") / "suites" / file).read_bytes())
    return list(suite["expectations"])


def _applies(expectation: Mapping[str, Any], config: str) -> bool:
    return config in expectation.get("only_in", [config]) and config not in expectation.get("not_in", [])


def run(suite: Sequence[Expectation], rows: pl.DataFrame, parameters: Mapping[str, int]) -> list[str]:
    """The description of each expectation that the rows do not meet."""
    if not suite:
        return ["The suite has no expectations"]
    with _ONE_AT_A_TIME:
        met = _numbers_met(suite, rows, parameters)
    if rows.height > _LARGE_TABLE:
        gc.collect()  # the library keeps its copies of a table in reference cycles
        pa.default_memory_pool().release_unused()
    return [f"Not met: {expectation['description']}" for n, expectation in enumerate(suite) if n not in met]


def load_great_expectations() -> None:
    """It takes seconds, which a caller may want to spend beside other work."""
    with _ONE_AT_A_TIME, _borrowed():
        _context()


def _numbers_met(suite: Sequence[Expectation], rows: pl.DataFrame, parameters: Mapping[str, int]) -> set[int]:
    numbered = [
        {"type": expectation["type"], "kwargs": expectation["kwargs"], "meta": {"number": number}}
        for number, expectation in enumerate(suite)
    ]
    # pandas is slow with lists, so a list stands as its length.
    table = rows.with_columns(pl.selectors.list().list.len()).to_pandas(use_pyarrow_extension_array=True)
    with _borrowed() as gx:
        context, batch_definition = _context()
        gx.data_context.set_context(context)
        outcome = batch_definition.get_batch({"dataframe": table}).validate(
            gx.ExpectationSuite("suite", numbered),
            expectation_parameters=dict(parameters),
            result_format="BOOLEAN_ONLY",
        )
    # A result whose expectation raised is unsuccessful too.
    return {result.expectation_config.meta["number"] for result in outcome.results if result.success}


@contextmanager
def _borrowed() -> Iterator[Any]:
    """The library, whose two process-wide settings are put back afterwards."""
    import great_expectations as gx
    from great_expectations.execution_engine import pandas_execution_engine as engine

    callers_context = gx.data_context.project_manager._ProjectManager__project  # it has no getter that allows none
    threshold = engine.HASH_THRESHOLD
    engine.HASH_THRESHOLD = 0  # it would fingerprint each table twice, which takes ten times as long as validating it
    try:
        yield gx
    finally:
        engine.HASH_THRESHOLD = threshold
        gx.data_context.set_context(callers_context)


@cache
def _context() -> tuple[Any, Any]:
    import great_expectations as gx
    from great_expectations.data_context.types import base

    import bioblind.expectations.custom  # noqa: F401  (defining an expectation registers it)

    settings = base.DataContextConfig(
        analytics_enabled=False,  # a build never touches the network
        progress_bars=base.ProgressBarsConfig(globally=False),
        store_backend_defaults=base.InMemoryStoreBackendDefaults(),
    )
    context = gx.get_context(project_config=settings, mode="ephemeral")
    asset = context.data_sources.add_pandas("release").add_dataframe_asset("table")
    return context, asset.add_batch_definition_whole_dataframe("rows")
