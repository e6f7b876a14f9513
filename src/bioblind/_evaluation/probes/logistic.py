"""Logistic regression for thousands of sparse targets at once, with the objective of scikit-learn's `C=1`."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from bioblind._core.descent import Array, Rows, minimised
from bioblind._core.intervals import Floats
from bioblind._core.threads import in_threads, single_threaded_algebra

_TOLERANCE = 5e-4
_BLOCK_TARGETS = 192
_LOGIT_RANGE = (-40, 80)  # beyond it, float32 becomes denormal and slow, or overflows


def fit_logistic(features: Floats, targets: csr_array) -> Callable[[Floats], Floats]:
    turned, variances = on_principal_axes(features)
    inputs = np.column_stack([turned(features), np.ones(len(features))]).astype(np.float32)
    by_target = csr_array(targets.T, dtype=np.float32)
    blocks = (by_target[start : start + _BLOCK_TARGETS] for start in range(0, targets.shape[1], _BLOCK_TARGETS))
    problems = (_Problem(inputs, variances.astype(np.float32), block) for block in blocks)
    with single_threaded_algebra():
        solved = in_threads(partial(minimised, problem, _TOLERANCE) for problem in problems)
    coefficients = np.concatenate(solved).astype(np.float64)
    return lambda unseen: turned(unseen) @ coefficients[:, :-1].T + coefficients[:, -1]


def on_principal_axes(features: Floats) -> tuple[Callable[[Floats], Floats], Floats]:
    """What turns vectors onto them, and each one's variance. The penalty is the same there, and descent is quicker."""
    centre = features.mean(axis=0)
    centred = features - centre
    variances, axes = np.linalg.eigh(centred.T @ centred / len(features))
    return lambda vectors: (vectors - centre) @ axes, variances


class _Problem:
    """Every array has a row for each target. The last input is 1, and its coefficient has no penalty."""

    def __init__(self, inputs: Array, variances: Array, targets: csr_array) -> None:
        self._inputs, self._variances = inputs, variances
        self._sums = targets @ inputs
        positives, genes = self._sums[:, -1:], len(inputs)
        self._positive_means = self._sums[:, :-1] / np.maximum(positives, 1)
        self.start = np.zeros_like(self._sums)
        self.start[:, -1:] = logit((positives + 0.5) / (genes + 1))

    def at(self, coefficients: Array, rows: Rows) -> tuple[Array, Array, Array]:
        odds = coefficients @ self._inputs.T
        np.exp(np.clip(odds, *_LOGIT_RANGE, out=odds), out=odds)
        spare = odds + 1
        chances = np.divide(odds, spare, out=odds)
        log_partition = np.log(spare, out=spare).sum(axis=1)
        gradient = chances @ self._inputs
        curvature = gradient[:, -1] - np.vecdot(chances, chances)
        weights, sums = coefficients[:, :-1], self._sums[rows]
        gradient -= sums
        gradient[:, :-1] += weights
        return log_partition - np.vecdot(coefficients, sums) + np.vecdot(weights, weights) / 2, gradient, curvature

    def newton_guess(self, gradient: Array, curvature: Array, rows: Rows) -> Array:
        """As if the uncertain genes lay around the positives, spread as all genes are."""
        means, curvature = self._positive_means[rows], np.maximum(curvature, 1e-2)[:, None]
        weights = (gradient[:, :-1] - gradient[:, -1:] * means) / (curvature * self._variances + 1)
        return np.column_stack([weights, gradient[:, -1] / curvature[:, 0] - np.vecdot(weights, means)])
