"""How good a set of guesses is, and how sure that figure is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from bioblind._core.intervals import Clusters, Codes, Floats, has_enough_clusters, interval_around
from bioblind.qc.report.records import Score
from bioblind.qc.shortcuts.cross_validation import (
    FOLDS,
    Words,
    assign_folds,
    by_thresholds,
    codes,
    contingency_table,
    look_up,
)


@dataclass(frozen=True)
class AnswerKey:
    """The labels and groups of items that are in hash order, and how each baseline scores on them."""

    labels: Codes
    names: list[str]
    groups: Codes | None
    """None where there are too few groups to fill the folds, or each has one item."""

    @classmethod
    def of(cls, labels: pl.Series, groups: pl.Series | None = None) -> Self:
        names = labels.unique().sort().to_list()
        if groups is None or not FOLDS <= groups.n_unique() < groups.len():
            return cls(codes(labels), names, None)
        return cls(codes(labels), names, codes(groups))

    @cached_property
    def group_folds(self) -> Codes:
        return assign_folds(self.labels, self.groups)

    @cached_property
    def _plain_folds(self) -> Codes:
        return assign_folds(self.labels)

    @cached_property
    def _clusters(self) -> Clusters:
        return Clusters(len(self.labels), *filter(has_enough_clusters, [] if self.groups is None else [self.groups]))

    def majority(self) -> Score:
        guesses = look_up(self.labels, np.zeros_like(self.labels), self._plain_folds)
        return self.score(guesses, "majority", "plain")

    def lookup(self, values: Codes, *, by_group: bool = False, balanced: bool = False) -> Score:
        folds = self.group_folds if by_group else self._plain_folds
        guesses = look_up(self.labels, values, folds, balanced=balanced)
        return self.score(guesses, "lookup", None if by_group else "plain")

    def bag_of_words(self, words: Words) -> Score:
        return self.score(words.naive_bayes(self.labels, self.group_folds), "words")

    def thresholds(self, numbers: pl.Series) -> Score:
        return self.score(
            by_thresholds(self.labels, numbers.cast(pl.Float64).to_numpy(), self.group_folds), "thresholds"
        )

    def control(self, values: Codes) -> Score:
        """Score something that should carry no signal, with the p-value of a chi-squared test of independence."""
        p_value = p_of_independence(contingency_table(self.labels, values))
        return self.lookup(values, balanced=True).model_copy(update={"p_value": float(f"{p_value:.3g}")})

    def coded(self, labels: pl.Series) -> Codes:
        """Encode labels as the key does. One that no item has gets a code that none has."""
        return labels.replace_strict(self.names, range(len(self.names)), default=-1, return_dtype=pl.Int64).to_numpy()

    def score(self, guesses: Codes, method: str, folds: str | None = None) -> Score:
        return self.score_credit((self.labels == guesses).astype(np.float64), method, folds)

    def score_credit(self, right: Floats, method: str, folds: str | None = None) -> Score:
        """Score each item's credit, from 0 to 1. The intervals leave out the noise of training."""
        class_sizes = np.bincount(self.labels)
        recalls = np.bincount(self.labels, right) / class_sizes
        accuracy, balanced = float(right.mean()), float(recalls.mean())
        share_in_balanced = (right - recalls[self.labels]) / (len(recalls) * class_sizes[self.labels])
        return Score(
            accuracy=rounded(accuracy),
            accuracy_ci95=self._interval(accuracy, (right - accuracy) / len(right)),
            balanced_accuracy=rounded(balanced),
            balanced_accuracy_ci95=self._interval(balanced, share_in_balanced),
            chance=rounded(1 / len(recalls)),
            method=method,
            credit=right,
            folds=folds or ("plain" if self.groups is None else "group"),
        )

    def _interval(self, estimate: float, influence: Floats) -> tuple[float, float]:
        low, high = interval_around(estimate, self._clusters.margin_of_error(influence), len(influence))
        return rounded(low), rounded(high)


def clearest_first(scores: Mapping[str, Score]) -> list[tuple[str, Score]]:
    """Sort baselines by how unlikely luck is to explain them, and then by their balanced accuracy."""

    def doubt(named: tuple[str, Score]) -> tuple[float, float]:
        _, score = named
        return 1 if score.p_value is None else score.p_value, -score.balanced_accuracy

    return sorted(scores.items(), key=doubt)


def p_of_independence(table: Codes) -> float:
    """Test a contingency table with chi-squared. A value that no item has is left out."""
    from scipy.stats import chi2_contingency

    return float(chi2_contingency(table[table.any(axis=1)]).pvalue)


def rounded(value: float) -> float:
    return round(float(value), 6)  # the last digits differ between machines
