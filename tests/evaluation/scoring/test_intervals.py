"""Intervals where all items agree, or nearly all."""

import polars as pl
import pytest
from scipy.stats import binom

from bioblind._evaluation.scoring.metrics import CROWD, NAME, interval_of_mean
from bioblind._evaluation.scoring.replies import USABLE
from bioblind.qc.shortcuts.scores import AnswerKey


def replies(right, items):
    place = pl.int_range(items)
    return pl.select(place.alias(name) for name in ("item_id", "group", CROWD, NAME)).with_columns(
        pl.lit(True).alias(USABLE), correct=place < right, answer=(place % 2).cast(pl.String)
    )


def accuracy_interval(rows):
    return interval_of_mean(rows, "correct")["ci95"]


@pytest.mark.parametrize(("right", "expected"), [(20, [0.816, 1]), (0, [0, 0.184]), (10, [0.26, 0.74])])
def test_twenty_replies_leave_doubt(right, expected):
    assert accuracy_interval(replies(right, 20)) == pytest.approx(expected, abs=0.001)


def test_repeating_a_perfect_run_adds_no_certainty():
    once = replies(20, 20)
    assert accuracy_interval(pl.concat([once] * 5)) == accuracy_interval(once)


@pytest.mark.parametrize("items", [20, 50, 100])
@pytest.mark.parametrize("accuracy", [0.9, 0.95, 0.99])
def test_the_interval_covers_a_high_accuracy(items, accuracy):
    intervals = {right: accuracy_interval(replies(right, items)) for right in range(items + 1)}
    covering = [right for right, (low, high) in intervals.items() if low <= accuracy <= high]
    assert binom.pmf(covering, items, accuracy).sum() >= 0.93


@pytest.mark.parametrize("group", [pl.col("item_id"), pl.col("item_id") // 20, pl.lit(0)])
def test_a_name_counts_once_however_many_items_it_has_and_whatever_their_groups(group):
    once = replies(10, 20)
    in_twelve_tissues = pl.concat([once] * 12).with_columns(
        pl.int_range(240).alias(name) for name in ("item_id", CROWD)
    )
    low, high = accuracy_interval(in_twelve_tissues.with_columns(group=group))
    assert high - low >= 0.47


def test_a_perfect_shortcut_has_the_same_margin():
    key = AnswerKey.of(pl.Series(["a", "b"] * 10))
    score = key.score(key.labels, "lookup")
    assert score.accuracy_ci95 == score.balanced_accuracy_ci95 == pytest.approx((0.816, 1), abs=0.001)
