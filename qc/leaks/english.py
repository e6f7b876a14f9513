"""Telling names from ordinary English, by a published dictionary and the other genes' names.

The redactor has lists of its own for this, so the two do not share their blind spots.
"""

from collections.abc import Mapping
from functools import cache

import polars as pl
from spellchecker import SpellChecker

# The dictionary gives this count to words that its corpus of everyday speech lacks, such as "catalase".
_RARE = 50
_GRAMMATICAL = 1_000_000

_NUMBERED = r"(?:^| )[0-9]+(?:[A-RT-Za-z][0-9]*)?(?:$| |, )|[ -](?:[A-Z]?[0-9]{1,2}[A-Za-z]?|[A-Z]|[IVX]+)$"
_FEWEST_GENES_FOR_PHRASES = 100  # among fewer, even "protein" may be one gene's alone


@cache
def _counts() -> Mapping[str, int]:
    return SpellChecker().word_frequency.dictionary


def is_word(word: str) -> bool:
    return word.lower() in _counts()


def is_everyday_word(word: str) -> bool:
    return _counts().get(word.lower(), 0) > _RARE


def is_grammar_word(word: str) -> bool:
    return _counts().get(word.lower(), 0) > _GRAMMATICAL


def identifying(names: pl.DataFrame) -> pl.DataFrame:
    """Keep the names that a text must lack even if it may describe the gene, in the columns of `names`.

    They are the symbols, the names with a number, and the names whose words no other gene has. The last are marked
    as symbols, because like them they may be ordinary words.
    """
    full = names.filter(~pl.col("is_symbol")).unique()
    is_numbered = pl.col("name").str.contains(_NUMBERED)
    proper = _with_words_of_their_own(full).filter(~is_numbered).with_columns(is_symbol=True)
    return pl.concat([names.filter("is_symbol"), full.filter(is_numbered), proper])


def _with_words_of_their_own(full: pl.DataFrame) -> pl.DataFrame:
    words = full.with_columns(word=pl.col("name").str.to_lowercase().str.extract_all(r"\p{L}+")).explode("word")
    words = words.drop_nulls("word").with_columns(genes=pl.col("gene").n_unique().over("word"))
    of_one_gene = words.filter(genes=1)["word"].unique()
    own = [word for word in of_one_gene if not is_technical(word)]
    grammar = [word for word in words["word"].unique() if is_grammar_word(word)]
    judges_phrases = full["gene"].n_unique() >= _FEWEST_GENES_FOR_PHRASES
    by_name = words.group_by(full.columns).agg(
        is_own=pl.col("word").is_in([*own, *grammar]).all() & pl.col("word").is_in(own).any(), words=pl.len()
    )
    return by_name.filter("is_own", (pl.col("words") == 1) | judges_phrases).select(full.columns)


def is_technical(word: str) -> bool:
    """Tell whether a word is an enzyme, or in the dictionary but not in everyday speech, as "myosin" is."""
    return word.endswith(("ase", "ases", "protein")) or (is_word(word) and not is_everyday_word(word))
