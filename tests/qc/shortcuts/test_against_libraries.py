"""A build loads neither scikit-learn nor `scipy.stats`. What stands in for them gives their results."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeClassifier

from bioblind.qc.shortcuts.folds import assign_folds
from bioblind.qc.shortcuts.guessers import Words, by_thresholds, contingency_table
from bioblind.qc.shortcuts.ranges import commonest_in_ranges
from bioblind.qc.shortcuts.scores import p_of_independence
from bioblind.qc.shortcuts.words import tf_idf


def labelled_words():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=200)
    texts = [" ".join(map(str, random.integers(30 + 9 * label, size=8))) for label in labels]
    return Words.of(pl.Series(["", *texts[1:]])), labels


def test_the_bag_of_words_is_naive_bayes():
    words, labels = labelled_words()
    expected = cross_val_predict(MultinomialNB(), words.matrix, labels, cv=PredefinedSplit(assign_folds(labels)))
    assert words.naive_bayes(labels, assign_folds(labels)).tolist() == expected.tolist()


def test_words_are_weighed_by_tf_idf():
    words, _ = labelled_words()
    assert tf_idf(words.matrix).toarray() == pytest.approx(TfidfTransformer().fit_transform(words.matrix).toarray())


@pytest.mark.parametrize("seed", range(30))
def test_the_ranges_are_a_decision_tree_s_leaves(seed):
    random = np.random.default_rng(seed)
    classes, most_ranges = random.integers(2, 7), random.integers(2, 14)
    values = random.integers(40, size=4000)
    shares = random.dirichlet([1] * classes, size=40).cumsum(axis=1)
    labels = (random.random(4000)[:, None] > shares[values]).sum(axis=1)
    tree = DecisionTreeClassifier(max_leaf_nodes=most_ranges).fit(values[:, None], labels)
    found = commonest_in_ranges(contingency_table(labels, values), most_ranges)
    assert found.tolist() == tree.predict(np.arange(40)[:, None]).tolist()


@pytest.mark.parametrize("numbers", [(1e-60, 1e-50, np.nan), (np.nan, -1e300, 1e300), (0, np.inf, 1)])
def test_thresholds_tell_apart_tiny_huge_and_missing_numbers(numbers):
    labels = np.arange(60) % 3
    assert by_thresholds(labels, np.array(numbers)[labels], assign_folds(labels)).tolist() == labels.tolist()


def test_an_unseen_number_goes_with_the_nearest():
    labels, numbers = np.array([0, 1, 0, 0, 1, 1]), np.array([10, 20, -5, 14, 16, 99.0])
    assert by_thresholds(labels, numbers, np.array([0, 0, 1, 1, 1, 1])).tolist() == labels.tolist()


@pytest.mark.parametrize(
    "table",
    [[[30, 10], [12, 28]], [[5, 5], [5, 6]], [[9, 1, 4], [0, 0, 0], [2, 8, 4], [3, 3, 3]], [[4, 7]], [[4], [7]]],
)
def test_the_test_of_independence_is_chi_squared(table):
    expected = chi2_contingency([row for row in table if any(row)]).pvalue
    assert p_of_independence(np.array(table)) == pytest.approx(expected)
