"""The held-out test: whether a model does better on the items that chance has published."""

import numpy as np
import polars as pl

from bioblind._core.intervals import Codes, Floats
from bioblind._evaluation.scoring.metrics import NAME
from bioblind._evaluation.scoring.records import Holdout

HELD_OUT = "is held out"
"""The column that is true of the replies on the held-out part."""
FALSE_ALARMS = 0.05

_PERMUTATIONS = 1999
_BATCH = 100
_FEWEST_UNITS = 5


def holdout_test(replies: pl.DataFrame) -> Holdout:
    """Compare the two parts' balanced accuracies, and dealing the units out anew, see how often chance does as much.

    Args:
        replies: In the main config, on one split of both parts, with their outcomes.
    """
    from scipy.stats import permutation_test

    # A class that one part lacks cannot be compared.
    replies = replies.filter(pl.col(HELD_OUT).n_unique().over("label") == 2)
    units = replies.select(NAME, HELD_OUT).unique().sort(NAME).with_row_index("unit")
    sides = [units.filter(pl.col(HELD_OUT) == side)["unit"].to_numpy() for side in (False, True)]
    count = replies["item_id"].n_unique()
    if min(map(len, sides)) < _FEWEST_UNITS:
        reason = "The held-out test needs replies in the config main on both parts, and has too few."
        return Holdout(published=None, held_out=None, n=count, p=None, trained=False, reason=reason)
    asked, right = _counts(replies.join(units, on=NAME), units.height)

    def balanced_accuracy(members: Codes) -> Floats:
        seen = asked[members].sum(axis=-2)
        recalls = right[members].sum(axis=-2) / np.maximum(seen, 1)
        return np.asarray(recalls.sum(axis=-1) / (seen > 0).sum(axis=-1))

    def lead(published: Floats, held_out: Floats, axis: int) -> Floats:
        return balanced_accuracy(published.astype(np.int64)) - balanced_accuracy(held_out.astype(np.int64))

    options = {"n_resamples": _PERMUTATIONS, "batch": _BATCH, "random_state": np.random.default_rng(0)}
    p = float(permutation_test(sides, lead, vectorized=True, alternative="greater", **options).pvalue)
    published, held_out = (float(balanced_accuracy(side)) for side in sides)
    is_trained = p <= FALSE_ALARMS
    finding = "The model was trained on this release" if is_trained else "No training on this release is found"
    doubt = "One untrained model in twenty is accused by chance" if is_trained else "A little training would be missed"
    reason = (
        f"{finding}: its balanced accuracy is {published:.1%} on the published items and {held_out:.1%} on the "
        f"held-out ones (p = {p:.2g}, one-sided, on {count:,} items). {doubt}."
    )
    return Holdout(published=published, held_out=held_out, n=count, p=p, trained=is_trained, reason=reason)


def _counts(replies: pl.DataFrame, units: int) -> tuple[Floats, Floats]:
    """Count for each unit and class the replies, and the right ones."""
    cell = replies["unit"].to_numpy(), replies["label"].rank("dense").to_numpy() - 1
    asked, right = np.zeros((2, units, replies["label"].n_unique()))
    np.add.at(asked, cell, 1)
    np.add.at(right, cell, replies["correct"].to_numpy())
    return asked, right
