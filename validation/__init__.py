"""`make validate`: the name test, the clean score and the held-out test, on models whose knowledge we know."""

from pathlib import Path

import polars as pl

import bioblind
from bioblind._release.reader import Release


def entries(release: Path, config: str, split: str) -> pl.DataFrame:
    """Load a config with its key. A classifier needs no instructions, so `entry` is the prompt's last paragraph."""
    rows = bioblind.load(release, config, split).to_polars()
    return rows.with_columns(entry=pl.col("prompt").str.split("\n\n").list.last()).drop("prompt")


def steps(release: Path) -> pl.DataFrame:
    """Load the entries of each step of the name test on `matched`, with their `config`."""
    configs = Release.open(release).manifest.step_configs.values()
    return pl.concat(entries(release, config, "matched").with_columns(config=pl.lit(config)) for config in configs)
