"""Means and paired differences, with intervals that respect genes and crowds."""

import numpy as np
import polars as pl

from bioblind._core.intervals import Codes, has_enough_clusters, interval_around, margin_of_error
from bioblind._evaluation.scoring.figures import Difference, Gap, Interval
from bioblind._evaluation.scoring.outcomes import USABLE

CROWD = "crowd"
"""Equal for the replies to identical prompts, which get identical answers."""

_RATES_DIFFER_FROM = 0.02


def interval(rows: pl.DataFrame, influence: pl.Expr, estimate: float, lowest: float) -> Interval:
    """`rows` has `group`, `item_id` and `CROWD`. With too few groups, items take their place."""
    groups, crowds = _numbered(rows["group"]), _numbered(rows[CROWD])
    by_group = has_enough_clusters(groups)
    clusterings = [groups if by_group else _numbered(rows["item_id"])]
    items = rows["item_id"].n_unique()
    if crowds.max() + 1 < items:
        clusterings.append(crowds)
    margin = margin_of_error(rows.select(influence).to_series().to_numpy(), *clusterings)
    ends = interval_around(estimate, margin, items, lowest)
    return Interval(ci95=list(ends), resampled="groups" if by_group else "items")


def interval_of_mean(rows: pl.DataFrame, column: str, lowest: float = 0) -> Interval:
    value = pl.col(column).cast(pl.Float64)
    return interval(rows, (value - value.mean()) / pl.len(), mean_of(rows[column]), lowest)


def mean_of(values: pl.Series) -> float:
    return float(np.mean(values.to_numpy()))


def difference(pairs: pl.DataFrame, column: str = "gap") -> Difference | None:
    pairs = pairs.drop_nulls(column)
    if pairs.is_empty():
        return None
    return Difference(n=pairs.height, gap=mean_of(pairs[column]), **interval_of_mean(pairs, column, lowest=-1))


def by_item(replies: pl.DataFrame, undecided: str | None = None) -> pl.DataFrame:
    """An item's repeated runs are averaged. `correct_if_usable` is null if none of them can be used."""
    correct, usable = pl.col("correct").cast(pl.Float64), pl.col(USABLE)
    return replies.group_by("item_id", maintain_order=True).agg(
        pl.col("group", CROWD).first(),
        correct.mean(),
        usable.mean(),
        correct_if_usable=pl.when(usable).then(correct).mean(),
        undecided=(usable & pl.col("answer").eq_missing(undecided)).mean(),
    )


def paired(first: pl.DataFrame, second: pl.DataFrame, undecided: str | None = None) -> pl.DataFrame:
    """The items that both have. The second's columns end in `_other`, and the crowds are the larger ones."""
    pairs = by_item(first, undecided).join(
        by_item(second, undecided).drop("group"), on="item_id", suffix="_other", maintain_order="left"
    )
    return pairs.with_columns(
        pl.col(min(CROWD, f"{CROWD}_other", key=lambda name: pairs[name].n_unique())).alias(CROWD),
        gap=pl.col("correct") - pl.col("correct_other"),
        valid_gap=pl.col("correct_if_usable") - pl.col("correct_if_usable_other"),
    )


def gap(pairs: pl.DataFrame, first: str, second: str) -> Gap | None:
    """The first's accuracy minus the second's."""
    if (overall := difference(pairs)) is None:
        return None
    return Gap(
        **overall,
        main_only=int((pairs["gap"] > 0).sum()),
        config_only=int((pairs["gap"] < 0).sum()),
        mcnemar_p=_mcnemar(pairs["gap"]),
        valid_pairs=difference(pairs, "valid_gap"),
        warning=_unequal_rates(pairs, first, second),
    )


def rates_differ(pairs: pl.DataFrame) -> bool:
    differences = pairs[USABLE] - pairs[f"{USABLE}_other"]
    return abs(mean_of(differences)) >= _RATES_DIFFER_FROM and _mcnemar(differences) < 0.05


def _unequal_rates(pairs: pl.DataFrame, first: str, second: str) -> str | None:
    if not rates_differ(pairs):
        return None
    one, other = (1 - mean_of(pairs[column]) for column in (USABLE, f"{USABLE}_other"))
    return (
        f"{one:.1%} of the replies in {first} were refused, cut off or invalid, against {other:.1%} in {second}. "
        "That alone makes a gap: read the one on valid pairs."
    )


def _mcnemar(differences: pl.Series) -> float:
    """The exact test is a sign test of the pairs that differ."""
    from scipy.stats import binomtest

    differing = int((differences != 0).sum())
    return float(binomtest(int((differences > 0).sum()), differing).pvalue) if differing else 1.0


def _numbered(column: pl.Series) -> Codes:
    return (column.rank("dense").cast(pl.Int64) - 1).to_numpy()
