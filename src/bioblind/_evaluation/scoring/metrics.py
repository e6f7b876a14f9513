"""The statistics of replies: accuracy and its kin, paired gaps, and intervals that respect genes and crowds."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bioblind._core.intervals import Clusters, Floats, has_enough_clusters, interval_around
from bioblind._dataset import LOOKALIKE, each_name
from bioblind._dataset.task import Task
from bioblind._evaluation.scoring.records import (
    Calibration,
    ClassFigures,
    Classification,
    Difference,
    Gap,
    Headline,
    Interval,
)
from bioblind._evaluation.scoring.replies import USABLE

INVALID = "invalid"


_CALIBRATION_BINS = 10

CROWD = "crowd"
"""Equal for the replies to identical prompts, which get identical answers."""
NAME = "name of item"
"""Equal for the items about one gene, or other named thing. It counts once, however many items it has."""
_NAMES = "^name of .*$"
CLUSTERS = pl.col("group", CROWD, _NAMES)
"""The columns within whose values errors may go together."""

_RATES_DIFFER_FROM = 0.02


def classification(replies: pl.DataFrame, labels: Sequence[str], classes_in_key: Collection[str]) -> Classification:
    """Compute accuracy, F1, kappa and the confusion matrix, in which `invalid` is a wrong answer.

    Macro F1 is over the classes that the split's key has, so that one stray answer does not add a class.
    """
    from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support

    table = _confusion(replies, labels)
    # scikit-learn takes each cell of the table as one sample, weighted by its count.
    true, called = table.nonzero()
    counts = table[true, called]
    precision, recall, f1, _ = precision_recall_fscore_support(
        true, called, labels=range(len(labels)), sample_weight=counts, zero_division=np.nan
    )
    classes = {
        label: ClassFigures(
            n=int(table[at].sum()), precision=_defined(precision[at]), recall=_defined(recall[at]), f1=_defined(f1[at])
        )
        for at, label in enumerate(labels)
    }
    varies = len({*true, *called}) > 1
    return Classification(
        **_headline(table),
        macro_f1=float(np.nanmean([f1[at] for at, label in enumerate(labels) if label in classes_in_key])),
        kappa=float(cohen_kappa_score(true, called, sample_weight=counts)) if varies else None,
        classes=classes,
        confusion={
            label: dict(zip([*labels, INVALID], row.tolist(), strict=True))
            for label, row in zip(labels, table, strict=True)
        },
    )


def by_slice(replies: pl.DataFrame, labels: Sequence[str], column: str) -> dict[str, Headline]:
    slices = replies.select(column, "label", "answer").sort(column).partition_by(column, as_dict=True)
    return {str(value): _headline(_confusion(rows, labels)) for (value,), rows in slices.items()}


def calibration(replies: pl.DataFrame) -> Calibration | None:
    """Compute the Brier score, and the expected error in ten equal bins, over valid replies with a confidence."""
    stated = replies.select("confidence", "correct").drop_nulls()
    if stated.is_empty():
        return None
    bins = (
        stated.group_by(bin=(pl.col("confidence") * _CALIBRATION_BINS).floor().clip(upper_bound=_CALIBRATION_BINS - 1))
        .agg(n=pl.len(), confidence=pl.col("confidence").mean(), accuracy=pl.col("correct").mean())
        .sort("bin")
        .drop("bin")
    )
    return {
        "n": stated.height,
        "brier": stated.select(((pl.col("confidence") - pl.col("correct").cast(pl.Float64)) ** 2).mean()).item(),
        "ece": float(((bins["confidence"] - bins["accuracy"]).abs() * bins["n"]).sum()) / stated.height,
        "bins": bins.to_dicts(),
    }


def _confusion(replies: pl.DataFrame, labels: Sequence[str]) -> NDArray[np.int64]:
    table = np.zeros((len(labels), len(labels) + 1), np.int64)
    for label, answer, count in replies.group_by("label", "answer").len().iter_rows():
        table[labels.index(label), -1 if answer is None else labels.index(answer)] = count
    return table


def _headline(table: NDArray[np.int64]) -> Headline:
    right, true = np.diag(table), table.sum(axis=1)
    return {
        "n": int(true.sum()),
        "invalid": int(table[:, -1].sum()),
        "accuracy": float(right.sum() / true.sum()),
        "balanced_accuracy": float(np.mean(right[true > 0] / true[true > 0])),
    }


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def with_names(key: pl.DataFrame, task: Task) -> pl.DataFrame:
    """Add `NAME` to a key. In a pair, each member is a name too."""
    own = pl.col(task.columns.unit or "item_id").cast(pl.String)
    members = each_name(own, len(task.masks)) if len(task.masks) > 1 else []
    return key.with_columns(own.alias(NAME), *(name.alias(f"name of member {at}") for at, name in enumerate(members)))


def with_lookalike_names(replies: pl.DataFrame, members: int) -> pl.DataFrame:
    """Make the look-alikes' names clusters too, since several items may show the same one."""
    names = each_name(pl.col(LOOKALIKE), members)
    return replies.with_columns(name.alias(f"name of look-alike {at}") for at, name in enumerate(names))


class Units:
    """The `CLUSTERS` of some rows, for intervals. Groups or crowds that are too few are passed over."""

    def __init__(self, rows: pl.DataFrame) -> None:
        numbered = rows.select(CLUSTERS.hash().rank("dense").cast(pl.Int64) - 1)
        groups, crowds, *names = (column.to_numpy() for column in numbered)
        self._clusters = Clusters(rows.height, *names, *filter(has_enough_clusters, [groups, crowds]))
        self._names, self._has_groups = numbered[NAME].n_unique(), has_enough_clusters(groups)

    def interval(self, influence: Floats, estimate: float, lowest: float) -> Interval:
        """Compute a 95% interval from each row's share in the error."""
        ends = interval_around(estimate, self._clusters.margin_of_error(influence), self._names, lowest)
        return Interval(ci95=list(ends), names=self._names, resampled="groups" if self._has_groups else "items")

    def interval_of_mean(self, values: Floats, lowest: float) -> Interval:
        return self.interval((values - values.mean()) / len(values), float(values.mean()), lowest)


def interval_of_mean(rows: pl.DataFrame, column: str, lowest: float = 0) -> Interval:
    return Units(rows).interval_of_mean(rows[column].cast(pl.Float64).to_numpy(), lowest)


def mean_of(values: pl.Series) -> float:
    return float(np.mean(values.to_numpy()))


def difference(pairs: pl.DataFrame, column: str = "gap") -> Difference | None:
    pairs = pairs.drop_nulls(column)
    if pairs.is_empty():
        return None
    return Difference(n=pairs.height, gap=mean_of(pairs[column]), **interval_of_mean(pairs, column, lowest=-1))


def by_item(replies: pl.DataFrame, undecided: str | None = None) -> pl.DataFrame:
    """Average each item's repeated runs. `correct_if_usable` is null if none of them can be used."""
    correct, usable = pl.col("correct").cast(pl.Float64), pl.col(USABLE)
    return replies.group_by("item_id", maintain_order=True).agg(
        CLUSTERS.first(),
        correct.mean(),
        usable.mean(),
        correct_if_usable=pl.when(usable).then(correct).mean(),
        undecided=(usable & pl.col("answer").eq_missing(undecided)).mean(),
    )


def paired(first: pl.DataFrame, second: pl.DataFrame, undecided: str | None = None) -> pl.DataFrame:
    """Pair the items that both have. The second's columns end in `_other`, and the crowds are the larger ones."""
    pairs = by_item(first, undecided).join(
        by_item(second, undecided).drop("group"), on="item_id", suffix="_other", maintain_order="left"
    )
    return pairs.with_columns(
        pl.col(min(CROWD, f"{CROWD}_other", key=lambda name: pairs[name].n_unique())).alias(CROWD),
        gap=pl.col("correct") - pl.col("correct_other"),
        valid_gap=pl.col("correct_if_usable") - pl.col("correct_if_usable_other"),
    )


def gap(pairs: pl.DataFrame, first: str, second: str) -> Gap | None:
    """Compute the first's accuracy minus the second's."""
    if (overall := difference(pairs)) is None:
        return None
    return Gap(
        **overall,
        main_only=int((pairs["gap"] > 0).sum()),
        config_only=int((pairs["gap"] < 0).sum()),
        mcnemar_p=_mcnemar(pairs, pl.col("gap")),
        valid_pairs=difference(pairs, "valid_gap"),
        warning=_unequal_rates(pairs, first, second),
    )


def rates_differ(pairs: pl.DataFrame) -> bool:
    excess = pl.col(USABLE) - pl.col(f"{USABLE}_other")
    return abs(pairs.select(excess.mean()).item()) >= _RATES_DIFFER_FROM and _mcnemar(pairs, excess) < 0.05


def _unequal_rates(pairs: pl.DataFrame, first: str, second: str) -> str | None:
    if not rates_differ(pairs):
        return None
    one, other = (1 - mean_of(pairs[column]) for column in (USABLE, f"{USABLE}_other"))
    return (
        f"{one:.1%} of the replies in {first} were refused, cut off or invalid, against {other:.1%} in {second}. "
        "That alone makes a gap: read the one on valid pairs."
    )


def _mcnemar(pairs: pl.DataFrame, gap: pl.Expr) -> float:
    """Run McNemar's exact test, which is a sign test of the names whose replies differ."""
    from scipy.stats import binomtest

    differences = pairs.group_by(NAME).agg(net=gap.sum().round(9))["net"]
    differing = int((differences != 0).sum())
    return float(binomtest(int((differences > 0).sum()), differing).pvalue) if differing else 1.0
