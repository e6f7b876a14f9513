"""Simulated readers to whom it makes no difference which items were published. A seed draws their errors."""

from functools import partial

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer

from bioblind._evaluation.scoring.metrics import NAME
from validation.readers import Reader, cross_validated

SHARES_KNOWN = (0.1, 0.9)
"""The least and the most of the upstream source that a memoriser knows."""
SPREAD_OF_SKILL = (1.5, 1.0)
"""The beta distribution of a reader's accuracy on each gene. Its mean is 60%."""


def innocent_readers(items: pl.DataFrame, kind: str) -> dict[str, Reader]:
    """Make the readers of the items of both parts. `kind` is a column with a few broad values, such as the organism."""
    by_gene = items.with_columns(unit="group", weight=1 / pl.len().over("label") * pl.len())
    words = TfidfVectorizer(min_df=2).fit_transform(pl.concat([items["entry"]] * 2))
    return {
        "words, cross-validated by gene": partial(cross_validated, by_gene, by_gene, words),
        "errors that go together by gene": partial(_noisy, items),
        f"all right or all wrong by {kind} and class": partial(_lopsided, items, kind),
        "a memoriser of the upstream source": partial(_memoriser_of_upstream, items),
    }


def draws_by(values: pl.Series, random: np.random.Generator) -> pl.Series:
    """Draw a number from 0 to 1 for each distinct value, and give it to each of its rows."""
    return pl.Series(random.random(values.n_unique())).gather(values.rank("dense") - 1)


def _noisy(items: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Be right as often as a skill allows, which all items of a gene or of its family share."""
    random = np.random.default_rng(seed)
    kin = items.select(pl.coalesce("^family$", "group")).to_series()
    skills = random.beta(*SPREAD_OF_SKILL, kin.n_unique())[kin.rank("dense").to_numpy() - 1]
    return _right_where(items, pl.Series(random.random(items.height) < skills))


def _lopsided(items: pl.DataFrame, kind: str, seed: int) -> pl.DataFrame:
    """Be right on whole blocks of items and wrong on the others, so that a score hangs on what a part is made of."""
    blocks = items.select(pl.concat_str(kind, "label", ignore_nulls=True)).to_series()
    return _right_where(items, draws_by(blocks, np.random.default_rng(seed)) < 0.5)


def _memoriser_of_upstream(items: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Give the source's own class for a random share of the genes or variants, and guess for the others."""
    random = np.random.default_rng(seed)
    is_known = draws_by(items[NAME], random) < random.uniform(*SHARES_KNOWN)
    guesses = pl.Series(random.choice(items["label"].unique().sort().to_list(), items.height))
    recorded = pl.coalesce("^recorded_label$", "label")
    return items.select("id", prediction=pl.when(is_known).then(recorded).otherwise(guesses))


def _right_where(items: pl.DataFrame, is_right: pl.Series) -> pl.DataFrame:
    labels = items["label"].unique().sort().to_list()
    wrong = pl.col("label").replace_strict(labels, [*labels[1:], labels[0]])
    return items.select("id", prediction=pl.when(is_right).then("label").otherwise(wrong))
