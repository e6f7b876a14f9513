import numpy as np
import polars as pl
import pytest

from bioblind.qc import gate
from bioblind.qc.report.records import ConfigReport, Report
from bioblind.qc.shortcuts import overlap
from bioblind.qc.shortcuts.cross_validation import FOLDS, Words, assign_folds, binned, by_thresholds, codes
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import shortcuts_in, telling_words

LABELS = pl.Series(["a"] * 70 + ["b"] * 30)
ITEMS = AnswerKey.of(LABELS)


def test_the_majority_scores_its_share():
    score = ITEMS.majority()
    assert (score.accuracy, score.balanced_accuracy) == (0.7, 0.5)
    assert score.accuracy_ci95 == pytest.approx((0.609, 0.791), abs=0.001)


def test_a_proxy_of_the_label_scores_one():
    assert ITEMS.lookup(codes(LABELS + "!")).balanced_accuracy == 1


def test_a_value_that_no_other_item_has_cannot_be_memorised():
    assert ITEMS.lookup(np.arange(100)).accuracy == pytest.approx(0.7)


def test_a_group_stays_in_one_fold():
    groups = np.arange(100) // 4
    folds = assign_folds(ITEMS.labels, groups=groups)
    assert len(set(zip(groups, folds, strict=True))) == 25
    assert len(set(folds)) == FOLDS


def test_a_field_that_is_constant_in_a_group_is_also_scored_with_plain_folds():
    genes = pl.Series("gene", [f"g{n // 10}" for n in range(200)])
    labels = pl.Series(["ab"[n // 10 % 2] for n in range(200)])
    scores = shortcuts_in(genes.to_frame(), AnswerKey.of(labels, genes), pl.Series(range(200)), ["gene"])
    assert scores["gene"].accuracy <= 0.5
    assert scores["gene (plain folds)"].accuracy == 1


def test_groups_widen_the_interval():
    clustered = AnswerKey.of(LABELS, pl.Series([str(n // 10) for n in range(100)])).majority()
    assert clustered.accuracy_ci95[0] < ITEMS.majority().accuracy_ci95[0] - 0.15


def test_the_words_that_predict_a_label_are_named():
    texts = pl.Series("text", [f"the {'sweet' if label == 'a' else 'sour'} one" for label in LABELS])
    scores = shortcuts_in(texts.to_frame(), ITEMS, pl.Series(range(100)), ["text"])
    assert telling_words(Words.of(texts), ITEMS) == {"a": ["sweet"], "b": ["sour"]}
    assert scores["bag_of_words"].accuracy == 1


@pytest.mark.slow
def test_small_random_datasets_raise_under_one_percent_of_false_alarms():
    random, trials, alarms = np.random.default_rng(0), 1000, 0
    for _ in range(trials):
        size, classes = random.integers(10, 300), random.integers(2, 5)
        labels = pl.Series(random.choice(classes, size, p=random.dirichlet([3] * classes))).cast(pl.String)
        items = AnswerKey.of(labels)
        values = {
            "row_position": binned(pl.Series(random.permutation(size))),
            "id": random.integers(16, size=size),
            "matched_on": random.integers(5, size=size),
        }
        controls = {name: items.control(found) for name, found in values.items()}
        field, counts = {"field": items.lookup(random.integers(3, size=size))}, dict(labels.value_counts().rows())
        shown = {"main": ConfigReport.model_construct(shortcuts=field, scored_classes=counts)}
        measured = gate.Measurements(
            entity="", leaks={}, heuristics={}, controls={"test": controls}, masks={}, shown=shown
        )
        alarms += not gate.judge(Report.model_construct(), measured).passed
    print(f"{alarms} false alarms in {trials}")
    assert alarms < trials / 100


def test_duplicates_are_counted_and_shown():
    long = "a rather long description of an invented protein that binds zinc"
    texts = ["same", "same", "twin", "twin", long, f"X{long[1:]}", "alone"]
    rows = pl.DataFrame({"item_id": list("1234567"), "label": list("abaaaaa"), "group": list("1234567"), "text": texts})
    found = overlap.duplicates(rows, ["text"], rows["text"])
    assert (found.identical_items, found.conflicting_items, found.near_items) == (4, 2, 2)
    assert [pair.item_ids for pair in found.conflicting_examples + found.near_examples] == [["1", "2"], ["5", "6"]]


def test_a_text_that_another_gene_has_does_not_single_one_out():
    assert overlap.singled_out(pl.Series(list("aabc")), pl.Series(list("xxyy"))) == 0.5


@pytest.mark.parametrize("items_per_group", [1, 4])
@pytest.mark.slow
def test_on_noise_each_shortcut_averages_chance(items_per_group):
    random, size, found = np.random.default_rng(0), 240, []
    groups = pl.Series(np.arange(size) // items_per_group).cast(pl.String)
    for _ in range(60):
        shown = pl.DataFrame(
            {
                "few": random.integers(8, size=size),
                "number": random.random(size),
                "recurring": [f"kind {n}" for n in random.integers(40, size=size)],
                "text": [
                    " ".join(random.choice([*"abcdefghijkl", "GENE-X"], random.integers(3, 12))) for _ in range(size)
                ],
            }
        ).cast(pl.String)
        key = AnswerKey.of(pl.Series(random.choice(list("ABCD"), size)), groups)
        scores = shortcuts_in(shown, key, pl.Series(random.permutation(size)), ["text"])
        found.append({name: score.balanced_accuracy for name, score in scores.items()})
    means = pl.DataFrame(found).mean().row(0, named=True)
    assert len(means) >= 10
    # Guesses that vary only between folds fall a little below chance.
    assert all(0.22 < mean < 0.26 for mean in means.values()), means


def test_a_value_whose_classes_are_exactly_equal_scores_chance_and_not_below():
    key = AnswerKey.of(pl.Series(list("abc") * 60))
    assert key.lookup(np.arange(180) // 3).accuracy == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize("numbers", [(1e-60, 1e-50, np.nan), (np.nan, -1e300, 1e300), (0, np.inf, 1)])
def test_thresholds_tell_apart_tiny_huge_and_missing_numbers(numbers):
    labels = np.arange(60) % 3
    assert by_thresholds(labels, np.array(numbers)[labels], assign_folds(labels)).tolist() == labels.tolist()


@pytest.mark.parametrize(
    ("labels", "folds", "expected"),
    [
        ([0, 0, 0, 0], [0, 1, 2, 3], [0, 0, 0, 0]),
        ([0, 0, 1, 1], [0, 0, 1, 1], [1, 1, 0, 0]),
        ([0, 2, 2, 1], [0, 1, 1, 0], [2, 0, 0, 2]),
        ([1], [0], [0]),
    ],
)
def test_a_class_that_the_other_folds_lack_is_not_guessed(labels, folds, expected):
    words, labels, folds = Words.of(pl.Series(["same words"] * len(labels))), np.array(labels), np.array(folds)
    assert words.logistic(labels, folds).tolist() == expected
    assert words.naive_bayes(labels, folds).tolist() == expected
