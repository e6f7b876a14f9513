"""`make validate`: the verdict on models whose knowledge we know."""

from pathlib import Path

import polars as pl

import bioblind

STEPS = ("counterfactual_coarse", "counterfactual_lookalike", "main_coarse")


def entries(release: Path, config: str, split: str) -> pl.DataFrame:
    """Load a config with its key. A classifier needs no instructions, so `entry` is the prompt's last paragraph."""
    rows = bioblind.load(release, config, split).to_polars()
    return rows.with_columns(entry=pl.col("prompt").str.split("\n\n").list.last()).drop("prompt")
