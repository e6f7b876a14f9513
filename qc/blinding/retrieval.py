"""Ranked retrieval: which of the source's entries is most like a blinded one.

An entry scores the inverse document frequency of each of the query's twenty rarest words that it has. Of equals the
shorter wins. Scores are whole numbers, so that ties are exact.
"""

from typing import Any

import numpy as np
import polars as pl

from bioblind._core.intervals import Codes
from bioblind.qc.shortcuts.words import sums_of_products, word_matrix

_RAREST_WORDS = 20
_LENGTH_SCALE = 4096
_BATCH_PAIRS = 10_000_000


class Index:
    def __init__(self, entries: pl.Series) -> None:
        has_word, words = word_matrix(entries)
        self._by_word = has_word.T.tocsr().astype(np.int32)
        self._entries = self._by_word.T.tocsr()
        self._lengths = self._entries.getnnz(axis=1).clip(max=_LENGTH_SCALE - 1)
        rarities = (1000 * np.log(entries.len() / self._by_word.getnnz(axis=1))).astype(np.int32)
        words_known = pl.DataFrame({"word": words, "weight": rarities}).with_row_index("column")
        self._telling = words_known.filter(pl.col("weight") > 0).sort("weight", "word", descending=[True, False])

    def best_matches(self, queries: pl.Series, likely: Codes) -> Any:
        """A row for each query, true for the entries that rank first. It is empty if no word tells entries apart.

        `likely` has an entry for each query. A good one saves time, and none changes the result.
        """
        from scipy.sparse import vstack

        columns, weights = self._rarest_words(queries)
        size = max(1, _BATCH_PAIRS // self._entries.shape[0])
        batches = (slice(start, start + size) for start in range(0, queries.len(), size))
        return vstack([self._first_ranked(columns[at], weights[at], likely[at]) for at in batches], format="csr")

    def _rarest_words(self, queries: pl.Series) -> tuple[Codes, Codes]:
        """Their columns and weights, in a row for each query, rarest first. A weight of 0 fills a short row."""
        has_word, words = word_matrix(queries)
        asked = words.to_frame("word").with_row_index("asked")
        known = self._telling.join(asked, on="word", maintain_order="left")
        by_rarity = has_word[:, known["asked"].to_numpy()].sorted_indices()
        rows, found = by_rarity.nonzero()
        places = np.arange(len(rows)) - by_rarity.indptr[rows]
        rows, found, places = (values[places < _RAREST_WORDS] for values in (rows, found, places))
        columns, weights = np.zeros((2, queries.len(), _RAREST_WORDS), np.int64)
        columns[rows, places] = known["column"].to_numpy()[found]
        weights[rows, places] = known["weight"].to_numpy()[found]
        return columns, weights

    def _first_ranked(self, columns: Codes, weights: Codes, likely: Codes) -> Any:
        """This is MaxScore (Turtle and Flood, 1995), and gives what scoring every entry would.

        The likely entry sets a floor. The commonest words, which together fall short of it, bring in no entry.
        They are looked for one at a time, in the entries that can still reach the floor.
        """
        from scipy.sparse import csr_matrix

        def queries(chosen: Any) -> Any:
            cells = np.nonzero(weights * chosen)
            return csr_matrix((weights[cells], (cells[0], columns[cells])), (len(weights), self._entries.shape[1]), "i")

        floor = sums_of_products(queries(True), self._entries[likely])
        is_essential = np.cumsum(weights[:, ::-1], axis=1)[:, ::-1] >= floor[:, None]
        brought = (queries(is_essential) @ self._by_word).tocoo()

        # An entry's margin is how far above the floor it would end, if it had all the words not yet looked for.
        others = weights * ~is_essential
        margins = brought.data + (others.sum(axis=1) - floor)[brought.row]
        rows, entries, margins = (values[margins >= 0] for values in (brought.row, brought.col, margins))
        unsure = np.arange(len(rows))
        places, ends = is_essential.sum(axis=1), np.count_nonzero(weights, axis=1)
        while len(unsure := unsure[(places < ends)[rows[unsure]]]):
            asking = rows[unsure]
            word = asking * _RAREST_WORDS + places[asking]
            lacks_word = np.ravel(self._entries[entries[unsure], columns.take(word)]) == 0
            margins[unsure] -= weights.take(word) * lacks_word
            unsure = unsure[margins[unsure] >= 0]
            places += 1

        rows, entries, margins = (values[margins >= 0] for values in (rows, entries, margins))
        is_first = _is_highest((margins + 1) * _LENGTH_SCALE - self._lengths[entries], rows)
        return csr_matrix((is_first[is_first], (rows[is_first], entries[is_first])), brought.shape)


def _is_highest(values: Codes, rows: Codes) -> Any:
    """Whether each value is the highest of its row. None is negative."""
    highest = np.zeros(rows.max(initial=0) + 1, values.dtype)
    np.maximum.at(highest, rows, values)
    return values == highest[rows]
