"""Cross-validated guessers that know no biology. Each returns a guess for every item, from the other folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bioblind._core.intervals import Codes, Floats
from bioblind.qc.shortcuts.folds import held_out
from bioblind.qc.shortcuts.ranges import commonest_in_ranges
from bioblind.qc.shortcuts.regression import logistic_scores
from bioblind.qc.shortcuts.words import word_matrices, word_matrix

_MOST_WORDS = 20_000  # a model keeps several numbers for each word and class
_FEWEST_RANGES = 8
_TIE = 1e-9  # the last digits differ between machines


def look_up(labels: Codes, values: Codes, folds: Codes, *, balanced: bool = False) -> Codes:
    """The commonest label among the items with the same value. If `balanced`, each class weighs the same."""
    classes = labels.max() + 1
    counts = contingency_table(labels, values)
    if _has_no_signal(counts):
        # As in a matched split. Cross-validation would score below chance: what one fold has, the others lack.
        values = np.zeros_like(values)
        counts = contingency_table(labels, values)
    guesses = np.zeros_like(labels)
    for _, is_guessed in held_out(folds):
        guessed = np.flatnonzero(is_guessed)
        training = counts - contingency_table(labels, values, among=guessed)
        class_sizes = training.sum(axis=0)
        tie_break = class_sizes / (len(labels) * classes + 1)  # below 1, so it only decides ties and unseen values
        scores = training / class_sizes.clip(min=1) if balanced else training + tie_break
        guesses[guessed] = scores.argmax(axis=1)[values[guessed]]
    return guesses


def by_thresholds(labels: Codes, numbers: Floats, folds: Codes) -> Codes:
    """A small decision tree, for which a missing number is a value of its own."""
    is_stated = np.isfinite(numbers)
    guesses = np.zeros_like(labels)
    for training, guessed in held_out(folds):
        if len(known := np.unique(numbers[training & is_stated])):
            # By interpolation, for the midpoint of two neighbouring floats is one of them.
            nearest = np.ceil(np.interp(numbers, known, np.arange(len(known))) - 0.5)
            lowest = int((training & ~is_stated).any())  # the missing come first
            values = np.where(is_stated, lowest + nearest, 0).astype(np.int64)
            counts = contingency_table(labels, values, among=np.flatnonzero(training))
            guesses[guessed] = commonest_in_ranges(counts, max(_FEWEST_RANGES, 2 * counts.shape[1]))[values[guessed]]
    return guesses


def contingency_table(labels: Codes, values: Codes, among: Codes | slice = slice(None)) -> Codes:
    """How many items have each value (a row) and each label (a column)."""
    classes = labels.max() + 1
    cells = values[among] * classes + labels[among]
    return np.bincount(cells, minlength=(values.max() + 1) * classes).reshape(-1, classes)


def _has_no_signal(counts: Codes) -> bool:
    """Whether every value has the classes in exactly the same proportions."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0))
    return bool((counts * counts.sum() == expected).all())


@dataclass(frozen=True)
class Words:
    """Which words each text has."""

    matrix: Any
    vocabulary: list[str]

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        return cls.recurring(*word_matrix(texts))

    @classmethod
    def recurring(cls, has_word: Any, words: pl.Series) -> Self:
        """A word of one text is left out, since it cannot help with another."""
        from scipy.sparse import csr_matrix

        counts = pl.DataFrame({"word": words, "texts": has_word.getnnz(axis=0)}).with_row_index("column")
        kept = counts.filter(pl.col("texts") > 1).top_k(_MOST_WORDS, by=["texts", "word"])
        if kept.is_empty():
            return cls(csr_matrix((has_word.shape[0], 1)), [])
        kept = kept.sort("word")
        by_word = has_word.tocsc()[:, kept["column"].to_numpy()]  # going back to rows sorts them, in linear time
        return cls(by_word.tocsr().astype(np.float64), kept["word"].to_list())

    def naive_bayes(self, labels: Codes, folds: Codes) -> Codes:
        """Multinomial, with add-one smoothing. A fold's training counts are everyone's less its own."""
        everyone = self.counts_by_class(labels)
        guesses = np.zeros_like(labels)
        for training, guessed in held_out(folds):
            counts = everyone - self.counts_by_class(labels, among=guessed) + 1
            class_sizes = np.bincount(labels[training], minlength=len(counts))
            log_priors = np.where(class_sizes > 0, np.log(class_sizes.clip(min=1)), -np.inf)
            log_shares = np.log(counts / counts.sum(axis=1, keepdims=True))
            guesses[guessed] = _likeliest(self.matrix[guessed] @ log_shares.T + log_priors)
        return guesses

    def logistic(self, labels: Codes, fold_sets: Sequence[Codes], text_of: Codes | None = None) -> Codes:
        """A row of guesses for each set of folds."""
        turns = [(repeat, *turn) for repeat, folds in enumerate(fold_sets) for turn in held_out(folds)]
        scored = logistic_scores(self.matrix, labels, np.array([training for _, training, _ in turns]), text_of)
        guesses = np.zeros((len(fold_sets), len(labels)), labels.dtype)
        for (repeat, _, guessed), scores in zip(turns, scored, strict=True):
            guesses[repeat, guessed] = _likeliest(scores[guessed])
        return guesses

    def counts_by_class(self, labels: Codes, among: NDArray[np.bool_] | None = None) -> Floats:
        """How many texts of each class (a row) have each word (a column)."""
        from scipy.sparse import csr_matrix

        texts = np.arange(len(labels)) if among is None else np.flatnonzero(among)
        members = csr_matrix((np.ones(len(texts)), (labels[texts], texts)), (labels.max() + 1, len(labels)))
        counts: Floats = (members @ self.matrix).toarray()
        return counts


class FieldWords:
    """The words of several fields, each of which is read once."""

    def __init__(self, fields: pl.DataFrame) -> None:
        matrices, self._words = word_matrices(fields.get_columns())
        self._of_field = dict(zip(fields.columns, matrices, strict=True))

    def of(self, field: pl.Series) -> Words:
        is_read = field.name in self._of_field
        return Words.recurring(self._of_field[field.name], self._words) if is_read else Words.of(field)

    @cached_property
    def together(self) -> Words:
        return Words.recurring(reduce(add, self._of_field.values()), self._words)


def _likeliest(log_odds: Floats) -> Codes:
    is_top = log_odds >= log_odds.max(axis=1, keepdims=True) - _TIE
    likeliest: Codes = is_top.argmax(axis=1)
    return likeliest
