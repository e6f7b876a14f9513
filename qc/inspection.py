"""The statistics of one table of questions, whether it is a config of ours or someone else's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from bioblind.qc.leaks import masks
from bioblind.qc.leaks.scan import IDENTITY, LABEL_TERMS
from bioblind.qc.published import POSITION
from bioblind.qc.report.records import ConfigReport, Leak, Leaks, Score
from bioblind.qc.shortcuts import overlap
from bioblind.qc.shortcuts.cross_validation import FieldWords
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import shortcuts_in, telling_words, with_enough_of_each_class

MOST_CLASSES = 100

_LONGEST_EXAMPLE = 4000


def inspect(
    items: pl.DataFrame, shown: pl.DataFrame, texts: Sequence[str], findings: pl.DataFrame, *, purpose: str, sample: int
) -> ConfigReport:
    """Measure a table's leaks, duplicates, shortcuts and masks.

    `items` has `item_id`, `label`, `group` and `POSITION`, in hash order. `shown` has their fields, as text.

    `texts` are the fields that a model reads. Shortcuts are scored on the first `sample` items, if any.
    """
    scored = scored_rows(items, sample)
    fields = shown[scored["row"]] if sample else shown
    key = AnswerKey.of(scored["label"], scored["group"])
    scores, telling = {}, {}
    if 0 < len(key.names) <= MOST_CLASSES:
        words = FieldWords(fields[list(texts)])
        scores = shortcuts_in(fields, key, scored[POSITION], texts, words)
        telling = telling_words(words.together, key)
    # The fields are renamed, because someone else's table may have one called `label` or `group`.
    read = shown.select(pl.col(name).alias(f"field {name}") for name in texts)
    longest = max(texts, key=lambda name: fields[name].str.len_bytes().sum())
    return ConfigReport(
        purpose=purpose,
        leaks=leaks_of(findings, examples=20),
        duplicates=overlap.duplicates(items.hstack(read), read.columns, read.hash_rows()),
        scored_classes=class_counts(scored["label"]),
        folds_by_group=key.groups is not None,
        shortcuts=best_first(scores),
        telling_words=telling,
        density_field=longest,
        density=masks.density(fields[longest].fill_null("")),
    )


def scored_rows(items: pl.DataFrame, sample: int) -> pl.DataFrame:
    """Choose the items on which `inspect` scores the shortcuts, with their place among all as `row`."""
    return with_enough_of_each_class(items.head(sample).with_row_index("row"))


def best_first(scores: Mapping[str, Score]) -> dict[str, Score]:
    return dict(sorted(scores.items(), key=lambda pair: -pair[1].balanced_accuracy))


def leaks_of(findings: pl.DataFrame, examples: int) -> dict[str, Leaks]:
    leaks = {}
    for kind in (IDENTITY, LABEL_TERMS):
        found = findings.filter(kind=kind).drop("kind")
        listed = [Leak(**{**row, "text": _around(row)}) for row in found.head(examples).iter_rows(named=True)]
        leaks[kind] = Leaks(items=found["item_id"].n_unique(), examples=listed)
    return leaks


def _around(finding: Mapping[str, Any]) -> str:
    """Cut a long text to the stretch around the first match."""
    text: str = finding["text"]
    start = max(0, text.find(finding["matches"][0]) - _LONGEST_EXAMPLE // 2) if len(text) > _LONGEST_EXAMPLE else 0
    return text[start : start + _LONGEST_EXAMPLE]


def class_counts(labels: pl.Series, known: Iterable[str] = ()) -> dict[str, int]:
    return dict.fromkeys(known, 0) | dict(labels.alias("label").value_counts().sort("label").rows())
