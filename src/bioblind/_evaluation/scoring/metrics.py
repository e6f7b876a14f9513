"""The figures of one set of replies. They follow from its confusion matrix, in which `invalid` is a wrong answer."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bioblind._evaluation.scoring.figures import Calibration, ClassFigures, Classification, Headline

INVALID = "invalid"


_CALIBRATION_BINS = 10


def classification(replies: pl.DataFrame, labels: Sequence[str], classes_in_key: Collection[str]) -> Classification:
    """Macro F1 is over the classes that the split's key has, so that one stray answer does not add a class."""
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
    """Over the valid replies that state a confidence: the Brier score, and the expected error in ten equal bins."""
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
