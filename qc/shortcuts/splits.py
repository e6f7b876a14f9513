"""The scores to beat on each split, and the controls that must carry no signal."""

from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from bioblind._core.backlog import Backlog, Pending
from bioblind._dataset.conventions import ANSWERS
from bioblind._dataset.task import Task
from bioblind._release.reader import Release
from bioblind.qc.blinding.honest import HONEST_READER, honest_reader
from bioblind.qc.published import POSITION, SAMPLE, View, beside
from bioblind.qc.report.records import Score
from bioblind.qc.shortcuts.choices import Choices
from bioblind.qc.shortcuts.folds import binned, codes
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import shortcuts_in, whole_entries

_MOST_VALUES_IN_A_MIX = 25


def declared_baselines(release: Release, split: str) -> dict[str, Score]:
    """What every config shares: the majority, a lookup on each column that the dataset names, and the options."""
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
    values = {POSITION: binned(rows[POSITION]), "id": codes(rows["id"].str.head(2))}
    values |= {name: codes(rows[name]) for name in matched_on}
    key = AnswerKey.of(rows["label"], rows["group"])
    return {name: key.control(found) for name, found in values.items()}


def matched_mix(release: Release, split: str) -> dict[str, dict[str, int]]:
    """Matching changes what a split is made of. This counts its items by each column that it is matched on."""
    mix = {}
    for name in release.manifest.matched_on(split):
        counts = release.rows(ANSWERS, split, [name]).group_by(pl.col(name).cast(pl.String).alias("value")).len()
        if name != "group" and counts.height <= _MOST_VALUES_IN_A_MIX:
            mix[name] = dict(counts.drop_nulls().sort("len", "value", descending=[True, False]).rows())
    return mix


def config_baselines(
    views: Mapping[str, View], task: Task, known: Mapping[str, Mapping[str, Score]], backlog: Backlog
) -> dict[str, Pending[dict[str, Score]]]:
    """For each split, every shortcut in what one config shows. `known` has what `shortcuts_in` gave for any sample."""
    by_rules: Pending[dict[str, dict[str, Score]]] = dict
    if task.columns.choices and views:
        by_rules = backlog.shared(partial(_by_rules, {split: view.compacted() for split, view in views.items()}, task))

    def of_split(split: str) -> Pending[dict[str, Score]]:
        trained = backlog.shared(partial(_trained_on, views[split].head(SAMPLE).compacted(), task, known.get(split)))
        return lambda: trained() | by_rules().get(split, {})

    return {split: of_split(split) for split in views}


def _by_rules(views: Mapping[str, View], task: Task) -> dict[str, dict[str, Score]]:
    choices = str(task.columns.choices)

    def asked(view: View) -> tuple[Choices, pl.Series]:
        entries = whole_entries(view.texts, view.texts.drop(choices).columns)
        return _choices(view.items, view.fields[choices], task), entries

    return dict(zip(views, Choices.each_from_its_questions(list(map(asked, views.values()))), strict=True))


def _trained_on(sample: View, task: Task, known: Mapping[str, Score] | None) -> dict[str, Score]:
    key = AnswerKey.of(sample.items["label"], sample.items["group"])
    scores = dict(known or shortcuts_in(sample.texts, key, sample.items[POSITION], sample.texts.columns))
    if task.columns.gene:
        scores[HONEST_READER] = honest_reader(sample, task)
    return scores


def _choices(items: pl.DataFrame, options: pl.Series, task: Task) -> Choices:
    places = items["label"].replace_strict(task.labels, range(len(task.labels)), default=0).to_numpy()
    return Choices(options, places, AnswerKey.of(items["label"], items["group"]))


def _with_columns(release: Release, split: str, names: Sequence[str]) -> pl.DataFrame:
    """The split's ids, places, labels and groups, with these columns of the key or else of the main config."""
    in_key = [name for name in names if name in release.columns(ANSWERS, split)]
    shown = [name for name in names if name not in in_key]
    rows = release.rows(release.manifest.main_config, split, ["id", "item_id", *shown]).with_row_index(POSITION)
    return beside(rows, release.rows(ANSWERS, split, list(dict.fromkeys(["item_id", "label", "group", *in_key]))))
