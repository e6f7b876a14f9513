"""Items as whole numbers, and the folds in which they are cross-validated."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import pyarrow.compute as pc
from numpy.typing import NDArray

from bioblind._core.intervals import Codes

FOLDS = 5

_BINS = 10


def codes(column: pl.Series) -> Codes:
    """Whole numbers from 0, in the order of the values' text."""
    encoded = column.cast(pl.String).fill_null("").rechunk().to_arrow().dictionary_encode()
    ranks: Codes = pc.rank(encoded.dictionary).to_numpy().astype(np.int64) - 1
    places: Codes = encoded.indices.to_numpy()
    return ranks.take(places)


def binned(numbers: pl.Series) -> Codes:
    """Up to ten bins of about equal size. Equal numbers share a bin, and nulls have their own."""
    if numbers.n_unique() <= _BINS:
        return codes(numbers)
    bins = min(_BINS, max(2, numbers.len() // _BINS))
    smaller_numbers = numbers.rank("min").cast(pl.Int64) - 1
    return codes(smaller_numbers * bins // numbers.len())


def assign_folds(labels: Codes, groups: Codes | None = None, order: Codes | None = None) -> Codes:
    """Each item's fold, for items that are in hash order or have an `order`. A group stays in one fold.

    The folds have like classes, but the values to be guessed from play no part. If each value's classes were alike
    in every fold, the other folds would tell a fold's labels, and noise would score above chance.
    """
    if groups is None:
        first_items = group_of_item = np.arange(len(labels))
    else:
        _, first_items, group_of_item = np.unique(groups, return_index=True, return_inverse=True)
    places = first_items if order is None else order[first_items]
    groups_by_label = np.lexsort((places, labels[first_items]))
    turn_of_group = np.empty_like(groups_by_label)
    turn_of_group[groups_by_label] = np.arange(len(groups_by_label))
    return turn_of_group[group_of_item] % FOLDS


def held_out(folds: Codes) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    """For each fold, which items to train on and which to guess."""
    for fold in np.flatnonzero(np.bincount(folds)):
        yield folds != fold, folds == fold
