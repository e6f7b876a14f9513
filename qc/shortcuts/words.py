"""Which words each text has, as a sparse matrix."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

WORD = r"\p{L}+|\d+|[^\w\s]"


def word_matrix(texts: pl.Series, word: str = WORD) -> tuple[Any, pl.Series]:
    """A row for each text and a column for each word in lower case, and those words. A word has no space."""
    # Texts repeat, and so do the stretches between spaces. Only the distinct ones are searched for words.
    encoded = texts.fill_null("").rechunk().to_arrow().dictionary_encode()
    has_stretch, stretches = _occurrences(pc.split_pattern(encoded.dictionary, " "))
    holds_word, words = _occurrences(stretches.str.to_lowercase().str.extract_all(word).to_arrow())
    return (has_stretch @ holds_word)[encoded.indices.to_numpy()], words


def word_matrices(columns: Sequence[pl.Series], word: str = WORD) -> tuple[list[Any], pl.Series]:
    """A `word_matrix` for each, all with the same words. A text that several have is read once."""
    has_word, words = word_matrix(pl.concat(columns), word)
    bounds = pairwise(accumulate(map(len, columns), initial=0))
    return [has_word[start:end] for start, end in bounds], words


def sums_of_products(first: Any, second: Any) -> Any:
    """For each row of two matrices of one shape."""
    return np.asarray(first.multiply(second).sum(axis=1)).ravel()


def tf_idf(has_word: Any) -> Any:
    """Each word weighs its smoothed inverse document frequency, and each row has length 1."""
    weighted = has_word.copy()
    weighted.data *= (1 + np.log((1 + has_word.shape[0]) / (1 + has_word.getnnz(axis=0))))[has_word.indices]
    return unit_rows(weighted)


def unit_rows(matrix: Any) -> Any:
    squares = matrix.copy()
    squares.data **= 2
    scaled = matrix.copy()
    scaled.data /= np.sqrt(squares @ np.ones(matrix.shape[1])).repeat(matrix.getnnz(axis=1))
    return scaled


def _occurrences(lists: pa.Array) -> tuple[Any, pl.Series]:
    """A matrix with a row for each list and a column for each distinct value, and those values."""
    from scipy.sparse import csr_matrix

    values = lists.flatten().dictionary_encode()
    cells = (np.ones(len(values), bool), values.indices.to_numpy(), lists.offsets.to_numpy())
    return csr_matrix(cells, (len(lists), len(values.dictionary))), pl.Series(values.dictionary)
