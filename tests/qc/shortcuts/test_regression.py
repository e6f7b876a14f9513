import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from bioblind.qc.shortcuts import regression
from bioblind.qc.shortcuts.folds import assign_folds
from bioblind.qc.shortcuts.guessers import Words


def labelled_words(classes, items=400, spread=9):
    random = np.random.default_rng(classes)
    labels = random.integers(classes, size=items)
    texts = [" ".join(map(str, random.integers(30 + spread * label, size=8))) for label in labels]
    return Words.of(pl.Series(texts)), labels


@pytest.mark.parametrize("block", [1, 100_000])
@pytest.mark.parametrize("classes", [2, 3, 12])
def test_each_fold_gets_the_chances_of_scikit_learn(monkeypatch, classes, block):
    monkeypatch.setattr(regression, "_BLOCK_NUMBERS", block)
    words, labels = labelled_words(classes)
    training_sets = assign_folds(labels) != np.arange(5)[:, None]
    scored = regression.logistic_scores(words.matrix, labels, training_sets)
    for training, scores in zip(training_sets, scored, strict=True):
        model = LogisticRegression(tol=1e-8, max_iter=5000).fit(words.matrix[training], labels[training])
        assert np.abs(softmax(scores, axis=1) - model.predict_proba(words.matrix)).mean() < 0.005


def test_items_that_share_a_text_may_share_its_row():
    words, _ = labelled_words(2, items=50)
    random = np.random.default_rng(0)
    text_of, labels = random.integers(50, size=400), random.integers(2, size=400)
    training_sets = assign_folds(labels) != np.arange(5)[:, None]
    shared = regression.logistic_scores(words.matrix[text_of], labels, training_sets, text_of)
    repeated = regression.logistic_scores(words.matrix[text_of], labels, training_sets)
    assert np.array(list(shared)) == pytest.approx(np.array(list(repeated)))


def test_the_labels_of_a_fold_have_no_say_in_its_guesses():
    words, labels = labelled_words(3, spread=0)
    folds = assign_folds(labels)
    relabelled = np.where(folds == 0, (labels + 1) % 3, labels)
    before, after = (words.logistic(each, [folds])[0] for each in (labels, relabelled))
    assert before[folds == 0].tolist() == after[folds == 0].tolist()
    assert before[folds != 0].tolist() != after[folds != 0].tolist()


@pytest.mark.parametrize(
    ("labels", "folds", "expected"),
    [
        ([0, 0, 0, 0], [0, 1, 2, 3], [0, 0, 0, 0]),
        ([0, 0, 1, 1], [0, 0, 1, 1], [1, 1, 0, 0]),
        ([0, 2, 2, 1], [0, 1, 1, 0], [2, 0, 0, 2]),
        ([1], [0], [0]),
    ],
)
def test_a_class_that_a_fold_never_saw_is_not_guessed(labels, folds, expected):
    words, labels, folds = Words.of(pl.Series(["same words"] * len(labels))), np.array(labels), np.array(folds)
    assert words.logistic(labels, [folds])[0].tolist() == expected
    assert words.naive_bayes(labels, folds).tolist() == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("classes", [2, 3])
def test_a_training_set_of_one_class_is_fitted_without_overflow(classes):
    words, labels = labelled_words(classes)
    (scores,) = regression.logistic_scores(words.matrix, labels, np.array([labels == 1]))
    assert set(scores.argmax(axis=1)) == {1}


def test_scoring_each_distinct_text_once_changes_no_guess():
    draw = np.random.default_rng(0)
    text_of = draw.permutation(np.arange(300) % 40)
    labels = (text_of + (draw.random(300) < 0.2)) % 3
    words = Words.of(pl.Series([f"kind{text % 7} part{text % 11}" for text in text_of]))
    folds = [np.arange(300) % 5]
    assert words.logistic(labels, folds, text_of).tolist() == words.logistic(labels, folds).tolist()
