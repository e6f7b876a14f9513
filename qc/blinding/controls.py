"""For each blinded config: how well it hides the gene, and from whom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bioblind._dataset.conventions import TEST
from bioblind.qc.blinding.retrieval import best_matches
from bioblind.qc.leaks.scan import GENE
from bioblind.qc.published import View
from bioblind.qc.shortcuts.folds import codes
from bioblind.qc.shortcuts.scores import rounded
from bioblind.qc.shortcuts.search import whole_entries

QUERIES = 2000
"""The most items of each split that are looked for."""
SOURCE_ENTRIES = 50_000
"""The most other items among which they are looked for."""


@dataclass(frozen=True)
class Sharing:
    """How the items of one split share their prompts, and so what a reader can reach on it."""

    prompts: int
    fewest_genes: int
    whole_source: float
    best_possible: float

    @classmethod
    def of(cls, items: pl.DataFrame, everyone: pl.DataFrame) -> "Sharing":
        """Both have `GENE`, `label` and `prompt`: the first for the split, and the second for the whole release."""
        genes = items.group_by("prompt").agg(genes=pl.col(GENE).n_unique())["genes"]
        whole_source = _accuracy_of_commonest(items, everyone)
        best_possible = whole_source if items is everyone else _accuracy_of_commonest(items, items)
        return cls(genes.len(), int(genes.to_numpy().min()), whole_source, best_possible)


def _accuracy_of_commonest(items: pl.DataFrame, known: pl.DataFrame) -> float:
    """Labels that are equally common share the credit."""
    counts = known.join(items, on="prompt", how="semi").group_by("prompt", "label").len()
    commonest = counts.filter(pl.col("len") == pl.col("len").max().over("prompt"))
    credits = commonest.with_columns(credit=1 / pl.len().over("prompt"))
    return rounded(float(items.join(credits, on=["prompt", "label"])["credit"].sum()) / items.height)


def searched_items(members: Mapping[str, pl.Series]) -> tuple[pl.Series, pl.Series]:
    """Given each split's item ids in hash order: those to look for, and those to look among."""
    queries = pl.concat(item_ids.head(QUERIES) for item_ids in members.values()).unique()
    return queries, pl.concat([queries, members[TEST].head(SOURCE_ENTRIES)]).unique()


def finds_gene(queries: View, source: View, choices: str | None) -> pl.Series:
    """For each query, the chance that retrieval gives an entry of its gene. The options are ours, not the source's."""
    return _agreement(queries, source, GENE, ignored=[choices] if choices else [])


def recalls_label(queries: View, memorised: View) -> pl.Series:
    """For each query, the chance that the nearest memorised row has its label."""
    return _agreement(queries, memorised, "label", ignored=[])


def _agreement(queries: View, known: View, column: str, ignored: Sequence[str]) -> pl.Series:
    asked, entries = (whole_entries(view.texts, view.texts.drop(ignored).columns) for view in (queries, known))
    values = codes(pl.concat([queries.items[column], known.items[column]]))
    wanted, offered = np.split(values, [asked.len()])
    matches = best_matches(asked, entries)
    return pl.Series(
        [(offered[tied] == value).mean() for tied, value in zip(matches, wanted, strict=True)], dtype=pl.Float64
    )
