"""Logistic regression on words, for every fold at once, with the objective of scikit-learn's `C=1`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioblind._core.descent import Array, Rows, minimised
from bioblind._core.intervals import Codes, Floats

_TOLERANCE = 2e-4
_BLOCK_NUMBERS = 100_000


def logistic_scores(
    has_word: Any, labels: Codes, training_sets: NDArray[np.bool_], text_of: Codes | None = None
) -> Iterator[Floats]:
    """For each training set, the log odds of every item (a row) and class (a column).

    `has_word` has a row for each item. If `text_of` numbers their distinct texts, each text is scored once.
    """
    text_of = np.arange(len(labels)) if text_of is None else text_of
    _, first_items = np.unique(text_of, return_index=True)
    has_word = has_word[first_items]
    classes, texts = labels.max() + 1, len(first_items)
    cells = labels * texts + text_of
    size = max(1, _BLOCK_NUMBERS // (classes * max(has_word.shape)))
    for start in range(0, len(training_sets), size):
        counts = [np.bincount(cells, is_example, classes * texts) for is_example in training_sets[start : start + size]]
        regressions = _Regressions(has_word, np.reshape(counts, (-1, classes, texts)))
        yield from regressions.scores(minimised(regressions, _TOLERANCE)).swapaxes(1, 2)[:, text_of]


class _Regressions:
    """Arrays run by training set, class, and then text or word. After the words comes the intercept, with no penalty.

    Of two classes only the second has coefficients. Of more, each has its own, so that classes that tie do so exactly.
    """

    def __init__(self, has_word: Any, counts: Floats) -> None:
        from scipy.sparse import hstack

        texts, words = has_word.shape
        self._inputs = hstack([has_word, np.ones((texts, 1))], format="csr")
        self._transposed = self._inputs.T
        self._counts, self._totals = counts, counts.sum(axis=1)
        self._classes = counts.shape[1]
        self._fitted = 1 if self._classes == 2 else self._classes
        self._is_word = np.arange(words + 1) < words
        self._means = self._totals @ has_word / self._totals.sum(axis=1, keepdims=True).clip(min=1)
        self._variances = self._means * (1 - self._means)
        self.start = np.zeros((len(counts), self._fitted * (words + 1)))

    def scores(self, coefficients: Array) -> Array:
        by_class = coefficients.reshape(-1, self._inputs.shape[1])
        scores = np.ascontiguousarray((self._inputs @ by_class.T).T).reshape(len(coefficients), self._fitted, -1)
        return np.concatenate([np.zeros_like(scores), scores], axis=1) if self._classes == 2 else scores

    def at(self, coefficients: Array, rows: Rows) -> tuple[Array, Array, Array]:
        counts, totals = self._counts[rows], self._totals[rows]
        scores = self.scores(coefficients)
        scores -= scores.max(axis=1, keepdims=True)
        odds = np.exp(scores)
        all_odds = odds.sum(axis=1)
        chances = odds / all_odds[:, None]
        expected = chances * totals[:, None]
        loss = np.vecdot(totals, np.log(all_odds)) - np.vecdot(counts, scores).sum(axis=1)

        errors = (expected - counts)[:, -self._fitted :].reshape(-1, totals.shape[1])
        gradient = (self._transposed @ errors.T).T.reshape(coefficients.shape)
        weights = coefficients * np.tile(self._is_word, self._fitted)
        curvature = np.vecdot(expected, 1 - chances).mean(axis=1)
        return loss + np.vecdot(weights, weights) / 2, gradient + weights, curvature

    def newton_guess(self, gradient: Array, curvature: Array, rows: Rows) -> Array:
        """As if words were independent, and all texts equally uncertain."""
        by_class = gradient.reshape(len(rows), self._fitted, -1)
        of_words, of_intercept = by_class[..., :-1], by_class[..., -1:]
        means, variances = self._means[rows, None], self._variances[rows, None]
        curvature = np.maximum(curvature, 1e-2)[:, None, None]
        weights = (of_words - of_intercept * means) / (curvature * variances + 1)
        intercept = of_intercept / curvature - np.vecdot(weights, means)[..., None]
        return np.concatenate([weights, intercept], axis=2).reshape(gradient.shape)
