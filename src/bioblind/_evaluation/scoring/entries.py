"""The part of a question that differs between items, for people to read."""

import polars as pl

from bioblind._io.foreign import as_text
from bioblind._release.reader import Release


def entries_of(replies: pl.DataFrame, release: Release) -> dict[str, str]:
    """For the `id` of each of these replies, its non-empty fields, one on each line."""
    entries = {}
    for config in replies["config"].unique():
        fields = release.manifest.configs[config].fields
        questions = release.rows(config, columns=["id", *fields]).filter(pl.col("id").is_in(replies["id"].implode()))
        for row in as_text(questions).iter_rows(named=True):
            entries[row["id"]] = "\n".join(f"{name}: {row[name]}" for name in fields if row[name])
    return entries
