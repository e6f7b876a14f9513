"""Turning the likelihoods of labels into answers, net of a model's liking for a label's mere spelling."""

import json

import numpy as np
import polars as pl

from bioblind._dataset import LOOKALIKE
from bioblind._dataset.task import RecallTest
from bioblind._evaluation.scoring.logs import LIKELIHOODS


def with_likeliest_labels(rows: pl.DataFrame, key: pl.DataFrame, test: RecallTest | None) -> pl.DataFrame:
    """Fill `prediction` and `confidence` where there are likelihoods.

    Each label's mean log-likelihood over a config is its prior, and is subtracted. No true label takes part.
    """
    if LIKELIHOODS not in rows or not rows[LIKELIHOODS].count():
        return rows
    pools = rows.select(_pool(key, test).alias("pool"), "run", LIKELIHOODS).with_row_index().drop_nulls(LIKELIHOODS)
    prediction, confidence = rows["prediction"].clone(), pl.Series([None] * rows.height, dtype=pl.String)
    for pool in pools.partition_by("pool", "run"):
        measured = pl.DataFrame(list(map(json.loads, pool[LIKELIHOODS])))
        net = measured.to_numpy() - measured.to_numpy().mean(axis=0)
        prediction.scatter(pool["index"], pl.Series(measured.columns).gather(net.argmax(axis=1)))
        shares = 1 / np.exp(net - net.max(axis=1, keepdims=True)).sum(axis=1)
        confidence.scatter(pool["index"], pl.Series(shares).cast(pl.String))
    return rows.with_columns(prediction=prediction, confidence=confidence)


def _pool(key: pl.DataFrame, test: RecallTest | None) -> pl.Expr:
    """Name the replies that share a prior. A look-alike shares the true name's, or the two could differ by it alone."""
    if test is None or test.lookalike is None:
        return pl.col("config")
    has_lookalike = pl.col("item_id").is_in(key.drop_nulls(LOOKALIKE)["item_id"].implode())
    twin = pl.when(has_lookalike).then(pl.lit(test.named)).otherwise(pl.lit(test.blinded or test.lookalike))
    return pl.when(pl.col("config") == test.lookalike).then(twin).otherwise("config")
