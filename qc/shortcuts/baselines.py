"""The scores to beat on each split, and the controls that must carry no signal."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from bioblind._core.intervals import Codes
from bioblind._dataset import ANSWERS
from bioblind._dataset.task import Task
from bioblind._release.reader import Release
from bioblind.qc.leaks.scan import GENE
from bioblind.qc.published import POSITION, SAMPLE, View, beside
from bioblind.qc.report.records import Score
from bioblind.qc.shortcuts.choices import Choices, label_in_text
from bioblind.qc.shortcuts.cross_validation import Words, codes, held_out, sums_of_products
from bioblind.qc.shortcuts.phrases import without_phrases
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import MOST_ITEMS, order_controls, shortcuts_in, whole_entries

_MOST_VALUES_IN_A_MIX = 25

HELD_OUT_BASELINE = "honest_reader"
"""Its key in reports and scores."""


def declared_baselines(release: Release, split: str) -> dict[str, Score]:
    """Score what every config shares: the majority, a lookup on each column that the dataset names, and the options."""
    task, names = release.manifest.task, release.manifest.checks.baselines
    choices, sizes = task.columns.choices, task.columns.choice_sizes
    rows = _with_columns(release, split, list(dict.fromkeys(filter(None, [*names, choices, sizes]))))
    key = AnswerKey.of(rows["label"], rows["group"])
    scores = {"majority": key.majority(), **{name: key.lookup(codes(rows[name])) for name in names}}
    if choices:
        scores |= _choices(rows, rows[choices], task).from_the_options(rows[sizes] if sizes else None)
    return scores


def controls(release: Release, split: str) -> dict[str, Score]:
    matched_on = release.manifest.matched_on(split)
    rows = _with_columns(release, split, matched_on)
    values = {"id": codes(rows["id"].str.head(2)), **{name: codes(rows[name]) for name in matched_on}}
    key = AnswerKey.of(rows["label"], rows["group"])
    return order_controls(rows[POSITION], key) | {name: key.control(found) for name, found in values.items()}


def matched_mix(release: Release, split: str) -> dict[str, dict[str, int]]:
    """Count a split's items by each column that it is matched on, since matching changes what it is made of."""
    mix = {}
    for name in release.manifest.matched_on(split):
        counts = release.rows(ANSWERS, split, [name]).group_by(pl.col(name).cast(pl.String).alias("value")).len()
        if name != "group" and counts.height <= _MOST_VALUES_IN_A_MIX:
            mix[name] = dict(counts.drop_nulls().sort("len", "value", descending=[True, False]).rows())
    return mix


def trained_baselines(view: View, task: Task, known: Mapping[str, Score] | None = None) -> dict[str, Score]:
    """Score the classifiers on one split of a config. `known` is what `shortcuts_in` gave for its sample."""
    sample = view.head(SAMPLE)
    key = AnswerKey.of(sample.items["label"], sample.items["group"])
    scores = dict(known or shortcuts_in(sample.texts, key, sample.items[POSITION], sample.texts.columns))
    return scores | ({HELD_OUT_BASELINE: held_out_baseline(sample, task)} if task.columns.gene else {})


def text_heuristics(view: View, task: Task, evidence_phrases: Sequence[str] | None) -> dict[str, Score]:
    """Score the rules that look in the texts for the label, or for an option."""
    view = view.head(MOST_ITEMS)
    if choices := task.columns.choices:
        entries = whole_entries(view.texts, view.texts.drop(choices).columns)
        return _choices(view.items, view.fields[choices], task).from_the_question(entries)
    key = AnswerKey.of(view.items["label"], view.items["group"])
    entries = without_phrases(whole_entries(view.texts, view.texts.columns), evidence_phrases)
    return {
        name: score.model_copy(update={"phrases": _phrases_with_labels(entries, view.items["label"])})
        for name, score in label_in_text(entries, key).items()
    }


def _phrases_with_labels(entries: pl.Series, labels: pl.Series) -> list[str]:
    """Find for each label the commonest phrase of a word and that label, in the entries that have it."""
    phrases = (
        entries.filter(labels == label)
        .str.to_lowercase()
        .str.extract(rf"((?:\w+ )?\b{pl.escape_regex(label.lower())}\b)")
        for label in labels.unique().sort()
    )
    return [phrase for found in phrases for phrase in found.drop_nulls().mode().sort().head(1)]


def _choices(items: pl.DataFrame, options: pl.Series, task: Task) -> Choices:
    places = items["label"].replace_strict(task.labels, range(len(task.labels)), default=0).to_numpy()
    return Choices(options, places, AnswerKey.of(items["label"], items["group"]))


def _with_columns(release: Release, split: str, names: Sequence[str]) -> pl.DataFrame:
    """Read the split's ids, places, labels and groups, with these columns of the key or else of the main config."""
    in_key = [name for name in names if name in release.columns(ANSWERS, split)]
    shown = [name for name in names if name not in in_key]
    rows = release.rows(release.manifest.main_config, split, ["id", "item_id", *shown]).with_row_index(POSITION)
    return beside(rows, release.rows(ANSWERS, split, list(dict.fromkeys(["item_id", "label", "group", *in_key]))))


def held_out_baseline(view: View, task: Task) -> Score:
    """Score a classifier that learns from the evidence that a model sees, but never from the gene in question."""
    key = AnswerKey.of(view.items["label"], view.items[GENE])
    if (choices := task.columns.choices) is None:
        words = Words.of(whole_entries(view.texts, view.texts.columns))
        return key.score(words.logistic(key.labels, key.group_folds), "logistic")
    label_at = key.coded(pl.Series(task.labels))
    return key.score(label_at[_likest_options(view, choices, task.labels, key.group_folds)], "option profiles")


def _likest_options(view: View, choices: str, labels: Sequence[str], folds: Codes) -> Codes:
    """Choose the option whose profile is most like each entry.

    An option's profile is its own words, and those of the other folds' entries for which it is right.
    """
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize

    entries = whole_entries(view.texts, view.texts.drop(choices).columns)
    by_position = [view.fields[choices].list.get(at, null_on_oob=True).fill_null("") for at in range(len(labels))]
    offered = pl.concat(by_position)
    options = codes(offered).reshape(len(labels), -1).T
    vectors = TfidfTransformer().fit_transform(Words.of(pl.concat([entries, offered.unique().sort()])).matrix)
    of_entries, of_options = vectors[: entries.len()], vectors[entries.len() :]

    right_positions = view.items["label"].replace_strict(labels, range(len(labels)), default=0).to_numpy()
    right_options = options[np.arange(len(options)), right_positions]
    positions = np.zeros(len(options), np.int64)
    for training, guessed in held_out(folds):
        cells = (right_options[training], np.flatnonzero(training))
        is_right_for = csr_matrix((np.ones(training.sum()), cells), (of_options.shape[0], len(options)))
        profiles = normalize(of_options + normalize(is_right_for @ of_entries))
        asked = of_entries[np.flatnonzero(guessed).repeat(len(labels))]
        likeness = sums_of_products(asked, profiles[options[guessed].ravel()]).reshape(-1, len(labels))
        positions[guessed] = likeness.round(9).argmax(axis=1)
    return positions
