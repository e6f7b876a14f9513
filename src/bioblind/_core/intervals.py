"""The 95% interval of a mean, when the errors of some items go together."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

FEWEST_CLUSTERS = 10

_TAIL = 0.025

Codes = NDArray[np.int64]
"""A whole number from 0 for each item."""
Floats = NDArray[np.float64]


def has_enough_clusters(clusters: Codes) -> bool:
    return int(np.count_nonzero(np.bincount(clusters))) >= FEWEST_CLUSTERS


class Clusters:
    """The ways in which the errors of some items go together, such as by name, by group and by identical prompts.

    Without any clustering, items stand alone.
    """

    def __init__(self, items: int, *clusterings: Codes) -> None:
        from scipy.special import stdtrit  # the quantiles of Student's t

        self._each = [clusters for clusters in clusterings if clusters.min() < clusters.max()] or [np.arange(items)]
        self._coarsest = _coarsest(self._each)
        self._crossed = reduce(_crossed, (self._each[at] for at in self._coarsest))
        self._quantile = stdtrit(max(1.0, min(map(_effective_count, self._each)) - 1), 1 - _TAIL)

    def margin_of_error(self, influence: Floats) -> float:
        """Compute half the interval's width from each item's share in the error: for a mean, (value - mean) / n."""
        if len(influence) < 2:
            return float("inf")
        variances = [_jackknife_variance(influence, clusters) for clusters in self._each]
        if len(self._coarsest) > 1:
            # Items that share every cluster would count once for each (Cameron, Gelbach and Miller, 2011).
            repeated = (len(self._coarsest) - 1) * _jackknife_variance(influence, self._crossed)
            variances.append(sum(variances[at] for at in self._coarsest) - repeated)
        return float(self._quantile * np.sqrt(max(variances)))


def _coarsest(clusterings: Sequence[Codes]) -> list[int]:
    """Find the places of the clusterings that lie within no other. Of equal ones, the last counts."""
    places = list(range(len(clusterings)))
    for place, clusters in enumerate(clusterings):
        if any(_lies_within(clusters, clusterings[other]) for other in places if other != place):
            places.remove(place)
    return places


def _lies_within(inner: Codes, outer: Codes) -> bool:
    outer_of = np.zeros(inner.max() + 1, np.int64)
    outer_of[inner] = outer
    return bool((outer_of[inner] == outer).all())


def _jackknife_variance(influence: Floats, clusters: Codes) -> float:
    """Estimate the variance from how far the mean moves when each cluster is left out."""
    shares = np.bincount(clusters) / len(clusters)
    moves = np.bincount(clusters, influence) / (1 - shares)
    count = np.count_nonzero(shares)
    return float((moves**2).sum() * (count - 1) / count)


def _effective_count(clusters: Codes) -> float:
    """Compute Kish's effective number of clusters.

    Kish's: where two genes hold a quarter of the variants, a thousand genes count as a few dozen.
    """
    shares = np.bincount(clusters) / len(clusters)
    return float(1 / (shares**2).sum())


def _crossed(first: Codes, second: Codes) -> Codes:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def interval_around(estimate: float, margin: float, items: int, lowest: float = 0) -> tuple[float, float]:
    """Make an interval, of at least the width that the sample's size demands.

    Items that all agree show no error, yet a sample can miss a few that differ. That sets the least margin.
    """
    share_that_may_be_missed = -np.log(_TAIL) / items
    margin = max(margin, share_that_may_be_missed)
    return float(max(lowest, estimate - margin)), float(min(1, estimate + margin))
