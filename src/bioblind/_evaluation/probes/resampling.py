"""One set of bootstrap resamples for every task and embedding, so that all comparisons are paired.

A statistic is an array: its value on the genes as they are, then on each resample of genes, then of families.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioblind._core.intervals import Floats
from bioblind._evaluation.probes.auroc import ratio, weighted_auroc
from bioblind._evaluation.probes.key import Key, Mask

RESAMPLES = 1000
FEWEST_OF_A_CLASS = 5

_INTERVALS = {"ci95": slice(1, 1 + RESAMPLES), "family_ci95": slice(1 + RESAMPLES, None)}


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
    """Percentile intervals, over the resamples in which the statistic is defined."""
    return {name: np.nanquantile(statistic[part], [0.025, 0.975]).tolist() for name, part in _INTERVALS.items()}


def _times_drawn(units: int, generator: np.random.Generator) -> NDArray[np.float32]:
    draws = [np.bincount(generator.integers(units, size=units), minlength=units) for _ in range(RESAMPLES)]
    return np.array(draws, np.float32).T
