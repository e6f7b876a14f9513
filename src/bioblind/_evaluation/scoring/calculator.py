"""The arm in which a model has a calculator: how it was used, and which errors it mends."""

from collections.abc import Iterator
from typing import Literal

import polars as pl

from bioblind._evaluation.scoring.metrics import CLUSTERS, difference, mean_of
from bioblind._evaluation.scoring.records import Difference
from bioblind._evaluation.scoring.replies import USABLE

CALCULATOR = "calculator"
CALLS, FAILED_CALLS = "calculator_calls", "calculator_failed_calls"
WHOLLY_RIGHT = "wholly_right"
"""Whether a reply's numbers are right as well as its answer. Null if it is judged on the answer alone."""

Judged = Literal["answer", "answer_and_numbers"]

_COLUMNS: dict[Judged, str] = {"answer": "correct", "answer_and_numbers": WHOLLY_RIGHT}


class CalculatorEffect(Difference):
    """What a calculator changes for one model.

    Shares of the items with a usable reply in both arms. `gap` is the net share that the calculator mends.
    """

    model: str
    config: str
    judged: Judged
    wrong_in_plain_arm: float
    wrong_after_calculating: float
    wrong_without_calculating: float
    """The calculator was on offer and gave no result, so these may still be slips."""


def arm_name(model: str, *, calculator: bool) -> str:
    return f"{model}+{CALCULATOR}" if calculator else model


def usage(replies: pl.DataFrame) -> dict[str, int]:
    """Count the uses of the calculator. Empty for a plain arm."""
    if CALLS not in replies or not replies[CALLS].count():
        return {}
    counts = replies.select(
        replies_that_used_it=_has_calculated().sum(),
        calls=pl.col(CALLS).cast(pl.Int64).sum(),
        failed_calls=pl.col(FAILED_CALLS).cast(pl.Int64).sum(),
    )
    return counts.row(0, named=True)


def effects(model: str, plain: pl.DataFrame, aided: pl.DataFrame) -> Iterator[CalculatorEffect]:
    """Compare one model's replies with and without a calculator."""
    if not usage(aided):
        return
    for config in aided["config"].unique(maintain_order=True):
        for judged, column in _COLUMNS.items():
            wrong = ~pl.col(column)
            before = _by_item(plain, config, column).agg(CLUSTERS.first(), before=wrong.mean())
            after = _by_item(aided, config, column).agg(
                calculated=(wrong & _has_calculated()).mean(), unaided=(wrong & ~_has_calculated()).mean()
            )
            pairs = before.join(after, on="item_id", maintain_order="left")
            mended = pl.col("before") - pl.col("calculated") - pl.col("unaided")
            if found := difference(pairs.with_columns(gap=mended)):
                yield CalculatorEffect(
                    model=model,
                    config=config,
                    judged=judged,
                    wrong_in_plain_arm=mean_of(pairs["before"]),
                    wrong_after_calculating=mean_of(pairs["calculated"]),
                    wrong_without_calculating=mean_of(pairs["unaided"]),
                    **found,
                )


def _by_item(replies: pl.DataFrame, config: str, column: str) -> "pl.dataframe.group_by.GroupBy":
    """Group the usable replies by item. Any other is neither a slip nor wrong reasoning."""
    return replies.filter(USABLE, config=config).drop_nulls(column).group_by("item_id", maintain_order=True)


def _has_calculated() -> pl.Expr:
    return pl.col(CALLS).cast(pl.Int64) > pl.col(FAILED_CALLS).cast(pl.Int64)
