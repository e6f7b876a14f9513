"""How well the label can be guessed without any reasoning, from the fields or from the masks in them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from bioblind._core.intervals import Codes
from bioblind._dataset import GENE_MASK, TEXT_MASK
from bioblind._io.tables.cells import as_numbers, is_marked_missing
from bioblind.qc.leaks.masks import mask_count
from bioblind.qc.report.records import Score
from bioblind.qc.shortcuts.cross_validation import FOLDS, FieldWords, Words, binned, codes
from bioblind.qc.shortcuts.scores import AnswerKey

PLAIN_FOLDS = " (plain folds)"
WORDS = " (words)"
WHOLE_ENTRY = ("bag_of_words", "text_length", "mask_count")
"""The shortcuts that read all the fields together."""

_TELLING_WORDS = 8
_MANY_VALUES = 20
_LONGEST_NUMBER = 40
_LEAST_SHARE_OF_NUMBERS = 0.9

MOST_ITEMS = 50_000

_REMEDIES = {
    "redaction": 'Remove whole sentences, which leaves no mark. In a recipe, set redact_by = "sentence"',
    "gene_mask": 'Remove the sentences that have the name. In a recipe, set blind_by = "sentence"',
}
_PLACES = 10


def with_enough_of_each_class(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out the rarest classes.

    A class with fewer items than folds cannot be learnt, and would hide a perfect shortcut to the others.
    """
    common = rows.filter(pl.len().over("label") >= FOLDS)
    return common if common["label"].n_unique() > 1 else rows


def shortcuts_in(
    shown: pl.DataFrame, key: AnswerKey, position: pl.Series, texts: Sequence[str], words: FieldWords | None = None
) -> dict[str, Score]:
    """Score each column of `shown` alone, and what the columns `texts` show together.

    `words` are those of `texts`, if the caller has them already.
    """
    words = words or FieldWords(shown[list(texts)])
    scores = {"majority": key.majority()}
    for field in shown:
        if field.n_unique() > 1:
            scores |= _field_scores(field, key, words)
    text = whole_entries(shown, texts)
    counts = {"mask_count": mask_count(text), "row_position": position}
    overall = {name: key.lookup(binned(numbers), by_group=True) for name, numbers in counts.items()}
    overall["text_length"] = key.thresholds(text.str.len_chars())
    return {**overall, "bag_of_words": key.bag_of_words(words.together), **scores}


def whole_entries(shown: pl.DataFrame, fields: Sequence[str]) -> pl.Series:
    return shown.select(pl.concat_str(fields, separator=" ", ignore_nulls=True)).to_series()


def _field_scores(field: pl.Series, key: AnswerKey, words: FieldWords) -> dict[str, Score]:
    """Score one field with the classifier that suits it.

    The classifier follows from the field alone. The better of two would score above chance on noise.
    """
    has_many_values = field.n_unique() > _MANY_VALUES
    numbers = _as_measurements(field) if has_many_values else None
    values = codes(field)

    if numbers is not None:
        scores = {field.name: key.thresholds(numbers)}
    else:
        scores = {field.name: key.lookup(values, by_group=True)}
    if has_many_values and numbers is None:
        # A lookup learns nothing from a text that no other group has.
        name = field.name + WORDS if _mostly_recurs(values, key.groups) else field.name
        scores[name] = key.bag_of_words(words.of(field))
    if key.groups is not None and _is_constant_within(key.groups, values):
        scores[field.name + PLAIN_FOLDS] = key.lookup(values)  # folds by group would hide it
    return scores


def _as_measurements(field: pl.Series) -> pl.Series | None:
    """Read a field as numbers.

    None unless nearly all that is not marked as missing is a number. The rest ("<0.01") counts as missing.
    """
    numbers = as_numbers(field.str.head(_LONGEST_NUMBER)).fill_nan(None)
    if not numbers.count():
        return None
    stated = field.to_frame("cell").filter(~is_marked_missing(pl.col("cell"))).height
    return numbers if numbers.count() >= _LEAST_SHARE_OF_NUMBERS * stated else None


def _mostly_recurs(values: Codes, groups: Codes | None) -> bool:
    items = pl.DataFrame({"value": values, "group": np.arange(len(values)) if groups is None else groups})
    return bool(items.select((pl.col("group").n_unique().over("value") > 1).mean() >= 0.5).item())


def _is_constant_within(groups: Codes, values: Codes) -> bool:
    return pl.DataFrame({"group": groups, "value": values}).n_unique() == int(groups.max()) + 1


def telling_words(words: Words, key: AnswerKey) -> dict[str, list[str]]:
    """List the words that are most over-represented in each label, by their standardised residual."""
    observed = words.counts_by_class(key.labels).T[: len(words.vocabulary)]
    expected = observed.sum(axis=1, keepdims=True) * np.bincount(key.labels) / len(key.labels)
    residuals = ((observed - expected) / np.sqrt(expected)).round(6)
    return {
        label: [words.vocabulary[at] for at in np.argsort(-column, kind="stable")[:_TELLING_WORDS] if column[at] > 2]
        for label, column in zip(key.names, residuals.T, strict=True)
    }


def order_controls(position: pl.Series, key: AnswerKey) -> dict[str, Score]:
    """Score the order of the rows. Rows that take turns by label have no trend, so the cycle is a control too."""
    return {"row_position": key.control(binned(position)), "row_cycle": key.control(codes(position % len(key.names)))}


def mask_controls(texts: pl.DataFrame, key: AnswerKey, masks: Sequence[str] = (GENE_MASK,)) -> dict[str, Score]:
    """Score the number and the places of each kind of mask, which must not predict the label.

    For each kind of mask that occurs. A field that is the same for every item says nothing, and is left out.
    """
    varying = [field.name for field in texts if field.n_unique() > 1]
    entries = whole_entries(texts, varying) if varying else pl.Series(dtype=pl.String)
    entries = entries.str.replace_many(dict.fromkeys(masks, GENE_MASK))
    controls = {}
    for kind, mask in {"redaction": TEXT_MASK, "gene_mask": GENE_MASK}.items():
        counts = entries.str.count_matches(mask, literal=True)
        if counts.sum():
            after_last = entries.str.split(mask).list.last().set(counts == 0, None)
            offsets = {
                "first": entries.str.find(mask, literal=True),
                "last": entries.str.len_bytes() - after_last.str.len_bytes() - len(mask),
            }
            controls[f"{kind}_count"] = key.control(binned(counts))
            for which, offset in offsets.items():
                controls[f"{which}_{kind}_place"] = key.control(codes(offset * _PLACES // entries.str.len_bytes()))
    return controls


def mask_kind(control: str) -> str:
    return next(kind for kind in _REMEDIES if kind in control)


def remedy_for(control: str) -> str:
    return _REMEDIES[mask_kind(control)]
