"""Ranked retrieval: which of the source's entries is most like a blinded one."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bioblind._core.intervals import Codes
from bioblind.qc.shortcuts.folds import codes
from bioblind.qc.shortcuts.guessers import Words

_RAREST_WORDS = 20
_LENGTH_SCALE = 4096
_BLOCK_CELLS = 2_000_000


def best_matches(queries: pl.Series, entries: pl.Series) -> list[NDArray[np.intp]]:
    """For each query, the entries that rank first.

    An entry scores the inverse document frequency of each of the query's twenty rarest words that it has. Of equals
    the shorter wins. Scores are whole numbers, so that ties are exact.
    """
    distinct = queries.unique().sort()
    words = Words.of(pl.concat([entries, distinct]), fewest_texts=1).matrix.astype(np.int64)
    of_entries, of_queries = words[: entries.len()], words[entries.len() :]
    frequencies = np.asarray(of_entries.sum(axis=0)).ravel()
    rarity = np.where(frequencies > 0, np.log(entries.len() / frequencies.clip(min=1)), 0)
    weighted = _rarest_only(of_queries.multiply((1000 * rarity).astype(np.int64)).tocsr())
    lengths = of_entries.getnnz(axis=1).clip(max=_LENGTH_SCALE - 1)
    matches = list(_first_ranked(weighted, of_entries.T.tocsr(), lengths))
    return [matches[at] for at in codes(queries)]


def _rarest_only(queries: Any) -> Any:
    for start, end in pairwise(queries.indptr):
        weights = queries.data[start:end]
        weights[np.argsort(-weights, kind="stable")[_RAREST_WORDS:]] = 0
    queries.eliminate_zeros()
    return queries


def _first_ranked(queries: Any, entries_by_word: Any, lengths: Codes) -> Iterator[NDArray[np.intp]]:
    block = max(1, _BLOCK_CELLS // len(lengths))
    for first in range(0, queries.shape[0], block):
        found = queries[first : first + block] @ entries_by_word
        for start, end in pairwise(found.indptr):
            candidates = found.indices[start:end]
            if len(candidates):
                scores = found.data[start:end] * _LENGTH_SCALE - lengths[candidates]
                yield candidates[scores == scores.max()]
            else:
                yield np.arange(len(lengths))
