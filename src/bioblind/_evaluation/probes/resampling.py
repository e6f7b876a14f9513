"""The area under the ROC curve, in which a tie counts as half, and its bootstrap.

One set of bootstrap resamples for every task and embedding, so that all comparisons are paired.

A statistic is an array: its value on the genes as they are, then on each resample of genes, then of families.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bioblind._core.intervals import Floats
from bioblind._evaluation.probes.key import Key, Mask

RESAMPLES = 1000
FEWEST_OF_A_CLASS = 5

_INTERVALS = {"ci95": slice(1, 1 + RESAMPLES), "family_ci95": slice(1 + RESAMPLES, None)}


def auroc_by_row(scores: Floats, positives: csr_array, not_negative: csr_array) -> Floats:
    """Compute each row's AUROC.

    NaN for a row that lacks positives or negatives. `not_negative` must include the positives.
    """
    areas = np.full(len(scores), np.nan)
    for row in np.flatnonzero(np.diff(positives.indptr)).tolist():
        negatives = np.sort(np.delete(scores[row], _columns(not_negative, row)))
        if negatives.size:
            below, up_to = _places(scores[row, _columns(positives, row)], negatives)
            areas[row] = (below + up_to).mean() / 2 / negatives.size
    return areas


def weighted_auroc(scores: Floats, positive: NDArray[np.bool_], weights: NDArray[np.float32]) -> Floats:
    """Compute one area for each column of `weights`. The scores are ranked once, however many resamples there are."""
    negatives = np.flatnonzero(~positive)[np.argsort(scores[~positive])]
    beaten = np.zeros((negatives.size + 1, weights.shape[1]), np.float32)  # whole numbers, exact up to 16 million
    np.cumsum(weights[negatives], axis=0, out=beaten[1:])
    below, up_to = _places(scores[positive], scores[negatives])
    wins = np.einsum("gr,gr->r", weights[positive], beaten[below] + beaten[up_to], dtype=np.float64) / 2
    return ratio(wins, weights[positive].sum(axis=0, dtype=np.float64) * beaten[-1])


def ratio(above: Floats, below: Floats) -> Floats:
    """Divide, giving NaN where a resample drew nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _places(scores: Floats, ordered: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    return ordered.searchsorted(scores, "left"), ordered.searchsorted(scores, "right")


def _columns(matrix: csr_array, row: int) -> NDArray[np.intp]:
    return np.asarray(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]])


class Resamples:
    def __init__(self, key: Key) -> None:
        families = np.unique(key.values("group"), return_inverse=True)[1]
        generator = np.random.default_rng(0)
        self._weights = np.ones((key.size, 1 + 2 * RESAMPLES), np.float32)
        for columns, units in zip(_INTERVALS.values(), (np.arange(key.size), families), strict=True):
            self._weights[:, columns] = _times_drawn(units.max() + 1, generator)[units]

    def mean(self, values: Floats, members: Mask) -> Floats | None:
        if not (counted := members & ~np.isnan(values)).any():
            return None
        weights = self._weights[counted]
        return ratio(np.einsum("g,gr->r", values[counted], weights), weights.sum(axis=0, dtype=np.float64))

    def auroc(self, scores: Floats, truth: Floats, members: Mask) -> Floats | None:
        counted = members & ~np.isnan(scores)
        positive = truth[counted] == 1
        if min(positive.sum(), (~positive).sum()) < FEWEST_OF_A_CLASS:
            return None
        return weighted_auroc(scores[counted], positive, self._weights[counted])


def intervals(statistic: Floats) -> dict[str, Any]:
    """Compute percentile intervals, over the resamples in which the statistic is defined."""
    return {name: np.nanquantile(statistic[part], [0.025, 0.975]).tolist() for name, part in _INTERVALS.items()}


def _times_drawn(units: int, generator: np.random.Generator) -> NDArray[np.float32]:
    draws = [np.bincount(generator.integers(units, size=units), minlength=units) for _ in range(RESAMPLES)]
    return np.array(draws, np.float32).T
