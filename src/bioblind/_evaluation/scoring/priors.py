"""Turning the likelihoods of labels into answers, net of a model's liking for a label's mere spelling."""

import json
from collections.abc import Mapping

import numpy as np
import polars as pl

from bioblind._dataset.task import StepName
from bioblind._evaluation.scoring.logs import LIKELIHOODS
from bioblind._evaluation.scoring.questions import MODEL


def with_likeliest_labels(rows: pl.DataFrame, steps: Mapping[StepName, str]) -> pl.DataFrame:
    """Fill `prediction` and `confidence` where there are likelihoods.

    Each label's mean log-likelihood over a config is its prior, and is subtracted. No true label takes part.
    """
    if LIKELIHOODS not in rows or not rows[LIKELIHOODS].count():
        return rows
    # A look-alike shares the prior of the true name, or the two could differ by that alone.
    shared = {steps["lookalike"]: steps["own_name"]} if "lookalike" in steps else {}
    pools = (
        rows.select(pl.col("config").replace(shared).alias("pool"), MODEL, "run", LIKELIHOODS)
        .with_row_index()
        .drop_nulls(LIKELIHOODS)
    )
    prediction, confidence = rows["prediction"].clone(), pl.Series([None] * rows.height, dtype=pl.String)
    for pool in pools.partition_by("pool", MODEL, "run"):
        measured = pl.DataFrame(list(map(json.loads, pool[LIKELIHOODS])))
        net = measured.to_numpy() - measured.to_numpy().mean(axis=0)
        prediction.scatter(pool["index"], pl.Series(measured.columns).gather(net.argmax(axis=1)))
        shares = 1 / np.exp(net - net.max(axis=1, keepdims=True)).sum(axis=1)
        confidence.scatter(pool["index"], pl.Series(shares).cast(pl.String))
    return rows.with_columns(prediction=prediction, confidence=confidence)
