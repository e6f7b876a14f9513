"""Measuring a release's evidence pairs, from its written prompts and its key."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from bioblind._dataset import ANSWERS, GENE_MASK, PAIR, PAIRS
from bioblind._release.reader import Release

_PROMPT = pl.col("prompt")
_SIZES = {
    "characters": _PROMPT.str.len_chars(),
    "passages": _PROMPT.str.count_matches("\n", literal=True),  # each has a line
    "gene masks": _PROMPT.str.count_matches(GENE_MASK, literal=True),
    "sentences": _PROMPT.str.count_matches(r"\.(?:\s|$)"),
}


@dataclass(frozen=True)
class PairCounts:
    """What one config's pairs are like."""

    broken: int
    """Pairs that are not as `count_pairs` requires. A row without a pair counts as one."""
    sound: int
    longer_keeps_class: float
    """Halves of equal length count as half a pair."""
    right_by_size: Mapping[str, int]
    """For each measure of size, the most pairs that a threshold on it gets right."""


def measure_pairs(release: Release, config: str) -> PairCounts:
    """Count the pairs of a config's split `pairs`."""
    task, key = release.manifest.task, release.rows(ANSWERS, PAIRS)
    identity = pl.col(task.columns.identity or task.columns.gene or "group")
    pair = pl.col(PAIR) if PAIR in key else pl.lit(None, pl.String)
    halves = key.select("item_id", "label", pair=pair, identity=identity).join(
        release.rows(config, PAIRS, ["item_id", "prompt"]), on="item_id", how="full"
    )
    return count_pairs(halves, task.reply.undecided)


def count_pairs(halves: pl.DataFrame, undecided: str | None) -> PairCounts:
    """Count the pairs among rows with `pair`, `identity`, `label` and `prompt`.

    A pair is two different prompts about one identity, of which just one has the label `undecided`.
    """
    keeps_class = pl.col("label").ne_missing(pl.lit(undecided, pl.String))
    is_sound = (
        (pl.len() == 2)
        & (pl.col("pair").count() == 2)
        & (pl.col("label").count() == 2)
        & (keeps_class.sum() == 1)
        & (_PROMPT.drop_nulls().n_unique() == 2)
        & (pl.col("identity").n_unique() == 1)
    )
    sound = halves.filter(is_sound.over("pair")).select("pair", "label", **_SIZES)
    pairs = sound.filter(keeps_class).join(sound.filter(~keeps_class), on="pair", suffix=" undecided")
    kept, lost = pairs["characters"], pairs["characters undecided"]
    return PairCounts(
        broken=halves["pair"].drop_nulls().n_unique() + halves["pair"].null_count() - pairs.height,
        sound=pairs.height,
        longer_keeps_class=int((kept > lost).sum()) + int((kept == lost).sum()) / 2,
        right_by_size={
            size: sum(_most_separated(each[size], each[f"{size} undecided"]) for each in pairs.partition_by("label"))
            for size in _SIZES
        },
    )


def _most_separated(kept: pl.Series, lost: pl.Series) -> int:
    """Count the pairs of one class that the best threshold gets right, in its better direction.

    The rule is told the class and is fitted to these very pairs, so no threshold that a model might use does better.
    """
    thresholds = pl.concat([kept, lost]).unique()
    directions = [(kept, lost), (lost, kept)]
    return max(int(((low <= at) & (high > at)).sum()) for at in thresholds for low, high in directions)
