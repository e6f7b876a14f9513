"""Finding phrases that nearly always go with one label, as a verdict in other words does."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csc_matrix

LEAST_PURITY = 0.97
LEAST_SHARE_OF_ITS_CLASS = 0.3

_FEWEST_GROUPS = 10
_MOST_BY_CHANCE = 1e-9  # there are many phrases to choose from
_LONGEST_PHRASE = 3
_FOR_EACH_LABEL = 3


def without_phrases(entries: pl.Series, phrases: Sequence[str] | None) -> pl.Series:
    """Blank out the phrases that a dataset declares to be fair evidence."""
    return entries.str.replace_many(list(phrases), [" "], ascii_case_insensitive=True) if phrases else entries


def telling_phrases(entries: pl.Series, items: pl.DataFrame) -> dict[str, str]:
    """Give the label of each phrase that stands in much of one class, and hardly outside it.

    Args:
        entries: The texts.
        items: Their `label` and `group`.
    """
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(
        ngram_range=(1, _LONGEST_PHRASE), binary=True, min_df=_FEWEST_GROUPS, token_pattern=r"[^\W\d]+"
    )
    try:
        holds = counter.fit_transform(entries.to_list()).tocsc()
    except ValueError:  # no phrase is common enough
        return {}
    phrases = counter.get_feature_names_out()
    return {
        str(phrases[column]): label
        for label in items["label"].unique().sort()
        for column in list(_telling(holds, (items["label"] == label).to_numpy(), items["group"]))[:_FOR_EACH_LABEL]
    }


def _telling(holds: "csc_matrix", is_member: NDArray[np.bool_], groups: pl.Series) -> Iterator[int]:
    """List the columns of one class's telling phrases, the commonest first."""
    everywhere, within = (np.asarray(rows.sum(axis=0))[0] for rows in (holds, holds[is_member]))
    is_telling = (within >= LEAST_PURITY * everywhere) & (within >= LEAST_SHARE_OF_ITS_CLASS * is_member.sum())
    uncovered = is_member.copy()
    for column in sorted(np.flatnonzero(is_telling), key=lambda at: -within[at]):
        rows = holds[:, column].indices
        count = groups.gather(rows).n_unique()
        is_beyond_chance = count >= _FEWEST_GROUPS and is_member.mean() ** count < _MOST_BY_CHANCE
        # A phrase that stands in the same items as one already found is most likely part of the same sentence.
        if is_beyond_chance and uncovered[rows].mean() > 1 / 2:
            uncovered[rows] = False
            yield int(column)
