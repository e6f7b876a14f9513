"""The honest reader: it learns from the evidence that a model sees, but never from the gene in question."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from bioblind._core.hashing import hashed
from bioblind._core.intervals import Codes
from bioblind._dataset.task import Task
from bioblind.qc.leaks.scan import GENE
from bioblind.qc.published import View
from bioblind.qc.report.records import Score
from bioblind.qc.shortcuts.folds import assign_folds, codes, held_out
from bioblind.qc.shortcuts.guessers import Words
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import whole_entries
from bioblind.qc.shortcuts.words import sums_of_products, tf_idf, unit_rows

HONEST_READER = "honest_reader"

_GUESSES = 5000
_MOST_REPEATS = 6
_FEWEST_ITEMS_TO_REPEAT = 100


def honest_reader(view: View, task: Task) -> Score:
    """On a small split the luck of the folds is worth points, so several sets of folds are averaged."""
    key = AnswerKey.of(view.items["label"], view.items[GENE])
    items = view.items.height
    repeats = min(_MOST_REPEATS, max(1, _GUESSES // items)) if items >= _FEWEST_ITEMS_TO_REPEAT else 1
    orders = view.items.select(hashed(f"folds {repeat}", GENE).alias(str(repeat)) for repeat in range(repeats))
    fold_sets = [assign_folds(key.labels, key.groups, codes(order)) for order in orders]
    if (choices := task.columns.choices) is None:
        entries = whole_entries(view.texts, view.texts.columns)
        return key.score(Words.of(entries).logistic(key.labels, fold_sets, codes(entries)), "logistic")
    label_at = key.coded(pl.Series(task.labels))
    return key.score(label_at[_likest_options(view, choices, task.labels, fold_sets)], "option profiles")


def _likest_options(view: View, choices: str, labels: Sequence[str], fold_sets: Sequence[Codes]) -> Codes:
    """An option's profile is its own words, and those of the other folds' entries for which it is right."""
    from scipy.sparse import csr_matrix

    entries = whole_entries(view.texts, [name for name in view.texts.columns if name != choices])
    by_position = [view.fields[choices].list.get(at, null_on_oob=True).fill_null("") for at in range(len(labels))]
    offered = pl.concat(by_position)
    options = codes(offered).reshape(len(labels), -1).T
    vectors = tf_idf(Words.of(pl.concat([entries, offered.unique().sort()])).matrix)
    of_entries, of_options = vectors[: entries.len()], vectors[entries.len() :]

    right_positions = view.items["label"].replace_strict(labels, range(len(labels)), default=0).to_numpy()
    right_options = options[np.arange(len(options)), right_positions]
    positions = np.zeros((len(fold_sets), len(options)), np.int64)
    for repeat, folds in enumerate(fold_sets):
        for training, guessed in held_out(folds):
            cells = (right_options[training], np.flatnonzero(training))
            is_right_for = csr_matrix((np.ones(training.sum()), cells), (of_options.shape[0], len(options)))
            profiles = unit_rows(of_options + unit_rows(is_right_for @ of_entries))
            asked = of_entries[np.flatnonzero(guessed).repeat(len(labels))]
            likeness = sums_of_products(asked, profiles[options[guessed].ravel()]).reshape(-1, len(labels))
            positions[repeat, guessed] = likeness.round(9).argmax(axis=1)
    return positions
