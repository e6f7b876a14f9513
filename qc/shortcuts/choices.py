"""Guessers for multiple-choice questions, which need no knowledge of the subject."""

from collections.abc import Sequence

import polars as pl

_WORDS = r"[\p{L}\d]{3,}"


def option_guesses(
    questions: pl.DataFrame, choices: str, fields: Sequence[str], sizes: pl.Series | None
) -> dict[str, pl.Series]:
    """Each guesser's choice for each item, as a position. The first of equals wins, and their order is random."""
    text = pl.concat_str([name for name in fields if name != choices], separator=" ").str.to_lowercase()
    words = pl.col(choices).str.to_lowercase().str.extract_all(_WORDS).list.unique()
    overlap = (
        questions.select(choices, shown=text.str.extract_all(_WORDS))
        .with_row_index()
        .explode(choices)
        .group_by("index", maintain_order=True)
        .agg(share=words.list.set_intersection("shown").list.len() / words.list.len().clip(lower_bound=1))
    )
    found = {
        "longest_option": questions[choices].list.eval(pl.element().str.len_chars()).list.arg_max(),
        "word_overlap": overlap["share"].list.arg_max(),
    }
    if sizes is not None:
        found = {"commonest_option": sizes.list.arg_max(), "most_specific_option": sizes.list.arg_min(), **found}
    return found
