"""For each blinded config: how well it hides the gene, and from whom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from bioblind._core.intervals import Codes, Floats
from bioblind._dataset.conventions import TEST
from bioblind.qc.blinding.retrieval import Index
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
        genes = items.lazy().group_by("prompt").agg(genes=pl.col(GENE).n_unique()).collect()["genes"]
        counts = items.lazy().group_by("prompt", "label").len()
        commonest = counts.group_by("prompt").agg(pl.col("len").max()).collect()["len"]
        best_possible = rounded(float(commonest.sum()) / items.height)
        whole_source = best_possible if items is everyone else _accuracy_of_commonest(items, everyone)
        return cls(genes.len(), int(genes.to_numpy().min()), whole_source, best_possible)


def _accuracy_of_commonest(items: pl.DataFrame, known: pl.DataFrame) -> float:
    """Labels that are equally common share the credit."""
    counts = known.filter(pl.col("prompt").is_in(items["prompt"].implode())).group_by("prompt", "label").len()
    commonest = counts.filter(pl.col("len") == pl.col("len").max().over("prompt"))
    credits = commonest.with_columns(credit=1 / pl.len().over("prompt"))
    return rounded(float(items.join(credits, on=["prompt", "label"])["credit"].sum()) / items.height)


def searched_items(members: Mapping[str, pl.Series]) -> tuple[pl.Series, pl.Series]:
    """Given each split's item ids in hash order: those to look for, and those to look among."""
    queries = pl.concat(item_ids.head(QUERIES) for item_ids in members.values()).unique()
    return queries, pl.concat([queries, members[TEST].head(SOURCE_ENTRIES)]).unique()


class Memory:
    """A reader that has every row of one config, less the fields `ignored`, and answers from the nearest."""

    def __init__(self, known: View, ignored: Sequence[str] = ()) -> None:
        self._items, self._ignored = known.items, ignored
        self._index = Index(self._entries(known))

    def agreement(self, queries: View) -> pl.DataFrame:
        """For each query, the chances that the nearest row has its `GENE`, and its `label`."""
        asked = self._entries(queries)
        _, firsts, match_of = np.unique(codes(asked), return_index=True, return_inverse=True)
        own_rows = self._items["item_id"].search_sorted(queries.items["item_id"][firsts]).to_numpy()
        matches = self._index.best_matches(asked[firsts], likely=own_rows.clip(max=self._items.height - 1))
        return pl.DataFrame(
            {name: _agreement(matches, match_of, queries.items[name], self._items[name]) for name in (GENE, "label")}
        )

    def _entries(self, view: View) -> pl.Series:
        return whole_entries(view.texts, view.texts.drop(self._ignored).columns)


def _agreement(matches: Any, match_of: Codes, wanted: pl.Series, offered: pl.Series) -> Floats:
    """A query with no match could be given any row."""
    from scipy.sparse import eye

    values = codes(pl.concat([wanted, offered]))
    wanted_values, offered_values = np.split(values, [wanted.len()])
    votes = matches @ eye(values.max() + 1, format="csr")[offered_values]
    right, tied = np.asarray(votes[match_of, wanted_values]).ravel(), matches.getnnz(axis=1)[match_of]
    by_chance = np.bincount(offered_values, minlength=values.max() + 1)[wanted_values] / offered.len()
    return np.where(tied > 0, right / tied.clip(min=1), by_chance)
