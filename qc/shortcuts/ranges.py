"""A decision tree on one number, which is a few ranges of it.

It makes the cuts of scikit-learn's `DecisionTreeClassifier(max_leaf_nodes=...)`, and the tests hold it against that.
Loading scikit-learn would take an eighth of a small build.
"""

from itertools import pairwise

import numpy as np

from bioblind._core.intervals import Codes, Floats

_TIE = 1e-9  # the last digits differ between machines


def commonest_in_ranges(counts: Codes, most_ranges: int) -> Codes:
    """`counts` has a row for each value, in order, and a column for each class. Each value gets its range's class."""
    below = np.vstack([np.zeros_like(counts[0]), counts.cumsum(axis=0)])
    edges = [0, len(counts)]
    gains = np.zeros(len(counts))  # of a cut before each value
    new_edges = edges
    while len(edges) <= most_ranges:
        for start, end in pairwise(new_edges):
            gains[start:end] = _gains(below[start : end + 1] - below[start])
        if gains.max() == -np.inf:
            break
        cut = int((gains >= gains.max() - _TIE).argmax())
        edges = sorted([*edges, cut])
        new_edges = edges[edges.index(cut) - 1 : edges.index(cut) + 2]
    commonest: Codes = np.diff(below[edges], axis=0).argmax(axis=1).repeat(np.diff(edges))
    return commonest


def _gains(below: Codes) -> Floats:
    """How much Gini impurity a cut before each value removes from a range. One class alone is never cut."""
    whole, left = below[-1], below[1:-1]
    gains = np.full(len(below) - 1, -np.inf)
    if np.count_nonzero(whole) > 1:
        gains[1:] = _purity(left) + _purity(whole - left) - _purity(whole)
    return gains


def _purity(counts: Codes) -> Floats:
    purity: Floats = np.vecdot(counts, counts) / counts.sum(axis=-1)
    return purity
