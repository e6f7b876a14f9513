"""The area under the ROC curve. A tie counts as half, which is what average ranks give."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bioblind._core.intervals import Floats


def auroc_by_row(scores: Floats, positives: csr_array, not_negative: csr_array) -> Floats:
    """NaN for a row that lacks positives or negatives. `not_negative` must include the positives."""
    areas = np.full(len(scores), np.nan)
    for row in np.flatnonzero(np.diff(positives.indptr)).tolist():
        negatives = np.sort(np.delete(scores[row], _columns(not_negative, row)))
        if negatives.size:
            below, up_to = _places(scores[row, _columns(positives, row)], negatives)
            areas[row] = (below + up_to).mean() / 2 / negatives.size
    return areas


def weighted_auroc(scores: Floats, positive: NDArray[np.bool_], weights: NDArray[np.float32]) -> Floats:
    """One area for each column of `weights`. The scores are ranked once, however many resamples there are."""
    negatives = np.flatnonzero(~positive)[np.argsort(scores[~positive])]
    beaten = np.zeros((negatives.size + 1, weights.shape[1]), np.float32)  # whole numbers, exact up to 16 million
    np.cumsum(weights[negatives], axis=0, out=beaten[1:])
    below, up_to = _places(scores[positive], scores[negatives])
    wins = np.einsum("gr,gr->r", weights[positive], beaten[below] + beaten[up_to], dtype=np.float64) / 2
    return ratio(wins, weights[positive].sum(axis=0, dtype=np.float64) * beaten[-1])


def ratio(above: Floats, below: Floats) -> Floats:
    """NaN where a resample drew nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _places(scores: Floats, ordered: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    return ordered.searchsorted(scores, "left"), ordered.searchsorted(scores, "right")


def _columns(matrix: csr_array, row: int) -> NDArray[np.intp]:
    return np.asarray(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]])
