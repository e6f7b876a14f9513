"""Runs a shared suite and a dataset's own over one table.

Great Expectations passes an empty suite and skips an expectation that it cannot build, so the adapter counts
an expectation that did not run as failed.
"""

import json
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from importlib.resources import files
from typing import Any

import polars as pl

from bioblind._core.partner import PARTNER
from bioblind._dataset.conventions import ANSWERS
from bioblind._dataset.task import Expectation
from bioblind._release.manifest import Record
from bioblind.expectations.library import numbers_met
from bioblind.expectations.repeats import case_of
from bioblind.expectations.stand_ins import as_needed

# Questions are validated with the key's item ids beside them, under this name.
KEY_ITEM_ID = "key_item_id"

# The library spends its time on each expectation, however few the rows. So it is asked about each case once.
_met_cases: set[Hashable] = set()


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
    table = as_needed(rows, suite)
    cases = [case_of(expectation, table) for expectation in suite]
    new = [place for place, case in enumerate(cases) if case not in _met_cases]
    asked = [suite[place] for place in new]
    met = {new[number] for number in PARTNER.call(partial(numbers_met, asked, table.to_arrow(), dict(parameters)))}
    _met_cases.update(cases[place] for place in met if cases[place] is not None)
    return [f"Not met: {suite[place]['description']}" for place in new if place not in met]
