"""Cross-validated classifiers that know no biology. Each returns a guess for every item, from the other folds."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from operator import add
from typing import Any, Self

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from bioblind._core.intervals import Codes, Floats

FOLDS = 5

_BINS = 10

_MOST_WORDS = 20_000  # a model keeps several numbers for each word and class
_FEWEST_LEAVES = 8
_TOLERANCE = 1e-3  # a guess needs only the likeliest class

WORD = r"\p{L}+|\d+|[^\w\s]"


def codes(column: pl.Series) -> Codes:
    """Encode a column as whole numbers from 0, in the order of the values' text."""
    encoded = column.cast(pl.String).fill_null("").rechunk().to_arrow().dictionary_encode()
    ranks: Codes = pc.rank(encoded.dictionary).to_numpy().astype(np.int64) - 1
    places: Codes = encoded.indices.to_numpy()
    return ranks.take(places)


def binned(numbers: pl.Series) -> Codes:
    """Make up to ten bins of about equal size. Equal numbers share a bin, and nulls have their own."""
    if numbers.n_unique() <= _BINS:
        return codes(numbers)
    bins = min(_BINS, max(2, numbers.len() // _BINS))
    smaller_numbers = numbers.rank("min").cast(pl.Int64) - 1
    return codes(smaller_numbers * bins // numbers.len())


def assign_folds(labels: Codes, groups: Codes | None = None) -> Codes:
    """Assign a fold to each item, given in hash order. A group stays in one fold.

    The folds have like classes, but the values to be guessed from play no part. If each value's classes were alike
    in every fold, the other folds would tell a fold's labels, and noise would score above chance.
    """
    if groups is None:
        first_items = group_of_item = np.arange(len(labels))
    else:
        _, first_items, group_of_item = np.unique(groups, return_index=True, return_inverse=True)
    groups_by_label = np.lexsort((first_items, labels[first_items]))
    turn_of_group = np.empty_like(groups_by_label)
    turn_of_group[groups_by_label] = np.arange(len(groups_by_label))
    return turn_of_group[group_of_item] % FOLDS


def held_out(folds: Codes) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    """Yield which items to train on and which to guess, for each fold."""
    for fold in np.flatnonzero(np.bincount(folds)):
        yield folds != fold, folds == fold


def look_up(labels: Codes, values: Codes, folds: Codes, *, balanced: bool = False) -> Codes:
    """Guess the commonest label among the items with the same value. If `balanced`, each class weighs the same."""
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
    """Guess with a small decision tree, for which a missing number is a value of its own."""
    from sklearn.tree import DecisionTreeClassifier

    # Ranks, because the tree works in single precision, and would take tiny p-values for equal.
    _, ranks = np.unique(np.where(np.isfinite(numbers), numbers, -np.inf), return_inverse=True)
    tree = DecisionTreeClassifier(max_leaf_nodes=max(_FEWEST_LEAVES, 2 * (labels.max() + 1)), random_state=0)
    return _likeliest(out_of_fold_probabilities(tree, ranks[:, None], labels, folds))


def logistic_probabilities(has_word: Any, labels: Codes, folds: Codes) -> Floats:
    """Cross-validate a logistic regression on words."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    # In so small a fit, BLAS's idle threads would spin and double the time.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return out_of_fold_probabilities(LogisticRegression(tol=_TOLERANCE), has_word, labels, folds)


def out_of_fold_probabilities(model: Any, features: Any, labels: Codes, folds: Codes) -> Floats:
    """Predict each item's class probabilities with a scikit-learn classifier that was fitted on the other folds.

    Unlike `cross_val_predict`, it copes with a tiny table, whose other folds may have one class or no items.
    """
    probabilities = np.zeros((len(labels), labels.max() + 1))
    for training, guessed in held_out(folds):
        classes = np.unique(labels[training])
        cells = np.ix_(np.flatnonzero(guessed), classes)
        if len(classes) < 2:
            probabilities[cells] = 1
        else:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of many classes for so few items
                probabilities[cells] = model.fit(features[training], labels[training]).predict_proba(features[guessed])
    return probabilities


def _likeliest(probabilities: Floats) -> Codes:
    likeliest: Codes = probabilities.round(9).argmax(axis=1)  # the last digits differ between machines
    return likeliest


def contingency_table(labels: Codes, values: Codes, among: Codes | slice = slice(None)) -> Codes:
    """Count how many items have each value (a row) and each label (a column)."""
    classes = labels.max() + 1
    cells = values[among] * classes + labels[among]
    return np.bincount(cells, minlength=(values.max() + 1) * classes).reshape(-1, classes)


def _has_no_signal(counts: Codes) -> bool:
    """Tell whether every value has the classes in exactly the same proportions."""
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
        """Keep the words that recur. A word of one text cannot help with another."""
        from scipy.sparse import csr_matrix

        counts = pl.DataFrame({"word": words, "texts": has_word.getnnz(axis=0)}).with_row_index("column")
        kept = counts.filter(pl.col("texts") > 1).top_k(_MOST_WORDS, by=["texts", "word"])
        if kept.is_empty():
            return cls(csr_matrix((has_word.shape[0], 1)), [])
        kept = kept.sort("word")
        by_word = has_word.tocsc()[:, kept["column"].to_numpy()]  # going back to rows sorts them, in linear time
        return cls(by_word.tocsr().astype(np.float64), kept["word"].to_list())

    def naive_bayes(self, labels: Codes, folds: Codes) -> Codes:
        from sklearn.naive_bayes import MultinomialNB

        return _likeliest(out_of_fold_probabilities(MultinomialNB(), self.matrix, labels, folds))

    def logistic(self, labels: Codes, folds: Codes) -> Codes:
        return _likeliest(logistic_probabilities(self.matrix, labels, folds))

    def counts_by_class(self, labels: Codes) -> Floats:
        """Count the texts of each class (a row) that have each word (a column)."""
        return np.vstack([np.asarray(self.matrix[labels == label].sum(axis=0)) for label in range(labels.max() + 1)])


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


def word_matrix(texts: pl.Series, word: str = WORD) -> tuple[Any, pl.Series]:
    """Make a row for each text and a column for each word in lower case, and those words. A word has no space."""
    # Texts repeat, and so do the stretches between spaces. Only the distinct ones are searched for words.
    encoded = texts.fill_null("").rechunk().to_arrow().dictionary_encode()
    has_stretch, stretches = _occurrences(pc.split_pattern(encoded.dictionary, " "))
    holds_word, words = _occurrences(stretches.str.to_lowercase().str.extract_all(word).to_arrow())
    return (has_stretch @ holds_word)[encoded.indices.to_numpy()], words


def word_matrices(columns: Sequence[pl.Series], word: str = WORD) -> tuple[list[Any], pl.Series]:
    """Make a `word_matrix` for each, all with the same words. A text that several have is read once."""
    has_word, words = word_matrix(pl.concat(columns), word)
    bounds = pairwise(accumulate(map(len, columns), initial=0))
    return [has_word[start:end] for start, end in bounds], words


def sums_of_products(first: Any, second: Any) -> Any:
    """Compute the dot product of each row of two matrices of one shape."""
    return np.asarray(first.multiply(second).sum(axis=1)).ravel()


def _occurrences(lists: pa.Array) -> tuple[Any, pl.Series]:
    """Make a matrix with a row for each list and a column for each distinct value, and those values."""
    from scipy.sparse import csr_matrix

    values = lists.flatten().dictionary_encode()
    cells = (np.ones(len(values), bool), values.indices.to_numpy(), lists.offsets.to_numpy())
    return csr_matrix(cells, (len(lists), len(values.dictionary))), pl.Series(values.dictionary)
