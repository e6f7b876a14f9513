"""The expectations that Great Expectations lacks. Defining one registers it."""

from typing import Any, ClassVar

from great_expectations.execution_engine import PandasExecutionEngine
from great_expectations.expectations.expectation import BatchExpectation, ColumnAggregateExpectation
from great_expectations.expectations.metrics import ColumnAggregateMetricProvider, column_aggregate_value


class ExpectTableToLackColumns(BatchExpectation):  # type: ignore[misc]
    """Expect none of these columns to be in the table."""

    column_set: list[str]

    metric_dependencies: ClassVar[tuple[str, ...]] = ("table.columns",)
    success_keys: ClassVar[tuple[str, ...]] = ("column_set",)

    def _validate(self, metrics: dict[str, Any], *_: object, **__: object) -> dict[str, Any]:
        present = sorted(set(metrics["table.columns"]) & set(self.column_set))
        return {"success": not present, "result": {"observed_value": present}}


class _ColumnListLengths(ColumnAggregateMetricProvider):  # type: ignore[misc]
    metric_name = "column.list_lengths"

    @column_aggregate_value(engine=PandasExecutionEngine)  # type: ignore[untyped-decorator]
    def _pandas(self, column: Any, **_: object) -> list[int]:
        return sorted(column.list.len().dropna().unique().tolist())


class ExpectColumnListLengthsToBeBetween(ColumnAggregateExpectation):  # type: ignore[misc]
    """Expect each list in the column to have from `min_value` to `max_value` elements."""

    min_value: int
    max_value: int

    metric_dependencies: ClassVar[tuple[str, ...]] = (_ColumnListLengths.metric_name,)
    success_keys: ClassVar[tuple[str, ...]] = ("min_value", "max_value")

    def _validate(self, metrics: dict[str, Any], *_: object, **__: object) -> dict[str, Any]:
        lengths = metrics[_ColumnListLengths.metric_name]
        is_met = all(self.min_value <= length <= self.max_value for length in lengths)
        return {"success": is_met, "result": {"observed_value": lengths}}
