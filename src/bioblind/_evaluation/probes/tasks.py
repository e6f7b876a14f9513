"""The four tasks. Each gives a value for every gene, or NaN where the gene takes no part."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array

from bioblind._core.intervals import Floats
from bioblind._core.progress import reported
from bioblind._evaluation.probes.key import Key, Mask
from bioblind._evaluation.probes.models import Predictor, Probe
from bioblind._evaluation.probes.resampling import auroc_by_row

T3_VARIANTS = {"t3": "t3_gained", "t3_novel": "t3_novel", "t3_family_restricted": "t3_family_restricted"}

_BLOCK_GENES = 1000
_DECIMALS = 10  # equal vectors must tie, though BLAS rounds them differently by their place in a matrix


def go_terms(features: Floats, key: Key, probe: Probe) -> Floats:
    """Score T1: how well each gene's terms are ranked."""
    labels = key.matrix(key.targets.terms, key.distinct(key.targets.terms))
    return _term_aurocs(features, key, probe, labels, {"t1": labels}, labels)["t1"]


def endpoint_scores(features: Floats, key: Key, probe: Probe) -> dict[str, Floats]:
    """Compute T2: each endpoint's out-of-fold scores."""
    folds, scores = key.values("t2_fold"), {}
    for name, truth in reported("T2, endpoints", list(key.endpoints.items())):
        scores[name] = np.full(key.size, np.nan)
        targets = csr_array(np.nan_to_num(truth)[:, None])
        for held_out, predict in _fitted(features, targets, folds, ~np.isnan(truth), probe):
            # A fold with more positives leaves fewer to train on. Pooling the intercepts would score below chance.
            offset = predict(np.zeros((1, features.shape[1])))
            scores[name][held_out] = (predict(features[held_out]) - offset)[:, 0].round(_DECIMALS)
    return scores


def later_terms(features: Floats, key: Key, probe: Probe) -> dict[str, Floats]:
    """Score T3 and its variants: how well the terms that a gene gained rank above those that it never had."""
    terms = key.distinct("t3_earlier_terms")
    gains = {variant: key.matrix(column, terms) for variant, column in T3_VARIANTS.items()}
    training, annotated = key.matrix("t3_earlier_terms", terms), key.matrix("t3_ever_annotated", terms)
    return _term_aurocs(features, key, probe, training, gains, annotated)


def partners(features: Floats, key: Key) -> Floats:
    """Score T4: how well cosine similarity ranks a gene's partners among the other genes with a profile."""
    screened = np.flatnonzero(key.rows["t4_partners"].is_not_null())
    positives = key.matrix("t4_partners", key.rows["source_id"].gather(screened))[screened]
    with_itself = csr_array(positives + eye_array(screened.size))
    lengths = np.linalg.norm(features[screened], axis=1, keepdims=True)
    directions = features[screened] / np.where(lengths > 0, lengths, 1)
    areas = np.full(key.size, np.nan)
    for start in range(0, screened.size, _BLOCK_GENES):
        block = slice(start, start + _BLOCK_GENES)
        similarity = (directions[block] @ directions.T).round(_DECIMALS)
        areas[screened[block]] = auroc_by_row(similarity, positives[block], with_itself[block])
    return areas


def _term_aurocs(
    features: Floats,
    key: Key,
    probe: Probe,
    training: csr_array,
    wanted: Mapping[str, csr_array],
    not_negative: csr_array,
) -> dict[str, Floats]:
    areas = {name: np.full(key.size, np.nan) for name in wanted}
    if training.nnz:
        for held_out, predict in _fitted(features, training, key.values("t1_fold"), key.strata["all"], probe):
            scores = predict(features[held_out])
            scores.round(_DECIMALS, out=scores)
            for name, positives in wanted.items():
                areas[name][held_out] = auroc_by_row(scores, positives[held_out], not_negative[held_out])
    return areas


def _fitted(
    features: Floats, targets: csr_array, folds: Floats, usable: Mask, probe: Probe
) -> Iterator[tuple[NDArray[np.intp], Predictor]]:
    """Yield each fold's genes, with a probe that has not seen them."""
    for fold in reported(f"Fitting {targets.shape[1]:,} targets, folds", np.unique(folds[usable]).tolist()):
        if (seen := np.flatnonzero(usable & (folds != fold))).size:
            yield np.flatnonzero(usable & (folds == fold)), probe.fit(features[seen], targets[seen])
