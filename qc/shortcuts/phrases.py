"""Finding phrases that nearly always go with one label, as a verdict in other words does."""

from collections.abc import Sequence

import numpy as np
import polars as pl

LEAST_PURITY = 0.97
LEAST_SHARE_OF_ITS_CLASS = 0.3

_FEWEST_GROUPS = 10
_MOST_BY_CHANCE = 1e-9  # there are many phrases to choose from
_LONGEST_PHRASE = 3
_FOR_EACH_LABEL = 3


def telling_phrases(entries: pl.Series, items: pl.DataFrame, evidence: Sequence[str]) -> dict[str, str]:
    """Give the label of each phrase that stands in much of one class, and hardly outside it.

    Args:
        entries: The texts.
        items: Their `label` and `group`.
        evidence: Phrases that are known to be fair evidence. They are not looked at.
    """
    from sklearn.feature_extraction.text import CountVectorizer

    texts = (
        entries.str.to_lowercase().str.replace_many([phrase.lower() for phrase in evidence], [" \n "])
        if evidence
        else entries
    )
    counter = CountVectorizer(
        ngram_range=(1, _LONGEST_PHRASE), binary=True, min_df=_FEWEST_GROUPS, token_pattern=r"[^\W\d]+"
    )
    try:
        holds = counter.fit_transform(texts.to_list()).tocsc()
    except ValueError:  # no phrase is common enough
        return {}
    phrases, everywhere = counter.get_feature_names_out(), np.asarray(holds.sum(axis=0))[0]
    found: dict[str, str] = {}
    for label in items["label"].unique().sort():
        is_member = (items["label"] == label).to_numpy()
        within = np.asarray(holds[is_member].sum(axis=0))[0]
        is_telling = (within >= LEAST_PURITY * everywhere) & (within >= LEAST_SHARE_OF_ITS_CLASS * is_member.sum())
        uncovered = is_member.copy()
        for column in sorted(np.flatnonzero(is_telling), key=lambda at: (-within[at], len(phrases[at]), phrases[at])):
            rows = holds[:, column].indices
            groups = items["group"].gather(rows).n_unique()
            is_beyond_chance = groups >= _FEWEST_GROUPS and is_member.mean() ** groups < _MOST_BY_CHANCE
            # A phrase that stands in the same items as one already found is most likely part of the same sentence.
            if (
                is_beyond_chance
                and uncovered[rows].mean() > 1 / 2
                and list(found.values()).count(label) < _FOR_EACH_LABEL
            ):
                found[str(phrases[column])] = label
                uncovered[rows] = False
    return found
