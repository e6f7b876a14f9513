"""The key of a gene-probes release, as arrays with a row for each gene."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bioblind._dataset.task import ProbeTargets

UNDERSTUDIED_EARLIER_ARTICLES = 5

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Key:
    rows: pl.DataFrame
    targets: ProbeTargets

    @property
    def size(self) -> int:
        return self.rows.height

    @cached_property
    def strata(self) -> dict[str, Mask]:
        return self._strata(pl.col("articles") <= self.targets.understudied_articles)

    @cached_property
    def earlier_strata(self) -> dict[str, Mask]:
        return self._strata(pl.col("t3_articles") <= UNDERSTUDIED_EARLIER_ARTICLES)

    @cached_property
    def endpoints(self) -> dict[str, NDArray[np.float64]]:
        """The binary endpoints: 1, 0, or NaN if the gene was not measured or has no fold."""
        held = [column for column in self.targets.endpoints if column in self.rows]
        return {
            column.removeprefix("t2_"): self.values(
                pl.when(pl.col("t2_fold").is_not_null()).then(column).cast(pl.Float64)
            )
            for column in held
        }

    def values(self, column: str | pl.Expr) -> NDArray[Any]:
        return self.rows.select(column).to_series().to_numpy()

    def distinct(self, column: str) -> pl.Series:
        return self.rows[column].explode().drop_nulls().unique().sort()

    def matrix(self, column: str, among: pl.Series) -> csr_array:
        """Turn a column of lists into ones in a matrix, which has a column for each value of `among`."""
        pairs = self.rows.select(value=column).with_row_index("gene").explode("value")
        pairs = pairs.join(among.to_frame("value").with_row_index("at"), on="value")
        places = (pairs["gene"].to_numpy(), pairs["at"].to_numpy())
        return csr_array((np.ones(pairs.height, np.float32), places), shape=(self.size, among.len()))

    def _strata(self, understudied: pl.Expr) -> dict[str, Mask]:
        return {"understudied": self.values(understudied).astype(bool), "all": np.ones(self.size, bool)}
