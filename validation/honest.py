"""Readers that make all they can of what a name means, and know nothing of the item in question.

Each learns from the named entries of the whole release, and answers the three steps on `matched`.
A seed draws its folds.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier

from validation import STEPS, entries

Reader = Callable[[int], pl.DataFrame]

FOLDS = 5
WIDTHS_IN_CODONS = (2, 5, 15, 50)
SLIPS = 0.1

_CODON = (pl.col("hgvs_c").str.extract(r"c\.(\d+)").cast(pl.Int64) + 2) // 3


def readers_of(dataset: str, release: Path, encoder: str) -> dict[str, Reader]:
    asked = pl.concat(entries(release, config, "matched") for config in STEPS)
    known = entries(release, STEPS[-1], "test")
    if dataset == "genage":
        cell, unit, family = (
            ["organism"],
            pl.col("group"),
            pl.concat_str("organism", pl.col("gene").str.extract(r"^\D+", 0)),
        )
    else:
        cell, unit, family = (
            ["group", "consequence"],
            pl.format("{} {}", "group", _CODON.fill_null(0)),
            pl.col("entry").str.replace_all(r"\d+", ""),
        )
    known = _balanced(known.join(asked, on=[*cell, "label"], how="semi"), cell).with_columns(unit=unit)
    asked = asked.join(known.select("item_id", "unit"), on="item_id", maintain_order="left")

    everyone = pl.concat([known, asked], how="diagonal")
    features = {
        "characters": TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2).fit_transform(
            everyone["entry"]
        ),
        "sentence embeddings": _embedded(everyone["entry"], encoder),
    }
    if dataset == "clinvar":
        features["neighbouring codons"] = _neighbourhoods(everyone, entries(release, STEPS[-1], "test"))
    readers: dict[str, Reader] = {name: partial(_held_out, known, asked, matrix) for name, matrix in features.items()}
    return readers | {"each family's commonest label": partial(_by_family, known, asked, family)}


def _balanced(known: pl.DataFrame, cell: list[str]) -> pl.DataFrame:
    """Weigh the labels equally within each cell, as `matched` does."""
    return known.with_columns(
        weight=pl.len().over(cell) / pl.len().over(*cell, "label") / pl.col("label").n_unique().over(cell)
    )


def _held_out(known: pl.DataFrame, asked: pl.DataFrame, features: Any, seed: int) -> pl.DataFrame:
    """Answer each question with a model that learned from no item of its gene, or of its codon."""
    units = known["unit"].unique().sort()
    fold_of = dict(zip(units, np.random.default_rng(seed).integers(FOLDS, size=units.len()).tolist(), strict=True))
    known_folds, asked_folds = (rows["unit"].replace_strict(fold_of).to_numpy() for rows in (known, asked))
    answers = np.empty(asked.height, object)
    for fold in range(FOLDS):
        training, answered = np.flatnonzero(known_folds != fold), np.flatnonzero(asked_folds == fold)
        model = RidgeClassifier(tol=1e-2).fit(features[training], known["label"][training], known["weight"][training])
        answers[answered] = model.predict(features[known.height + answered])
    return asked.select("id", prediction=pl.Series(answers.tolist()))


def _by_family(known: pl.DataFrame, asked: pl.DataFrame, family: pl.Expr, seed: int) -> pl.DataFrame:
    """Answer with the commonest label of the name's family, to which the item itself counts. Some answers slip."""
    votes = known.group_by("label", kin=family).agg(pl.col("weight").sum()).sort("weight", "label")
    commonest = dict(votes["kin", "label"].rows())
    random, labels = np.random.default_rng(seed), known["label"].unique().sort().to_list()
    answers = {
        entry: commonest[kin] if kin in commonest and random.random() > SLIPS else str(random.choice(labels))
        for entry, kin in asked.select("entry", kin=family).unique("entry").sort("entry").iter_rows()
    }
    return asked.select("id", prediction=pl.col("entry").replace_strict(answers))


def _embedded(texts: pl.Series, encoder: str) -> Any:
    from sentence_transformers import SentenceTransformer

    distinct, places = np.unique(texts.to_numpy(), return_inverse=True)
    return SentenceTransformer(encoder).encode(distinct.tolist(), normalize_embeddings=True)[places]


def _neighbourhoods(rows: pl.DataFrame, variants: pl.DataFrame) -> Any:
    """Describe each entry by its change, its splice offset, and the classes at the other codons near it."""
    places = rows.select("item_id", "gene", "consequence", codon=_CODON).with_row_index("row")
    others = variants.select("gene", "consequence", "label", other="item_id", other_codon=_CODON)
    near = places.join(others, on=["gene", "consequence"]).filter(
        pl.col("item_id") != pl.col("other"), pl.col("codon") != pl.col("other_codon")
    )
    shares = {}
    for width in WIDTHS_IN_CODONS:
        closeness = (-(pl.col("codon") - pl.col("other_codon")).abs() / width).exp()
        for label in variants["label"].unique().sort():
            is_label = (pl.col("label") == label).cast(pl.Float64)
            shares[f"{label} {width}"] = (closeness * (is_label - is_label.mean())).sum() / (closeness.sum() + 0.5)
    classes = places.select("row").join(near.group_by("row").agg(**shares), on="row", how="left", maintain_order="left")
    change = pl.concat_str(
        "consequence",
        pl.col("hgvs_p").str.replace(r"^p\.(\D+)\d+(.*)", "from$1 to$2 $1$2"),
        "offset" + pl.col("hgvs_c").str.extract(r"\d[-+](\d+)").cast(pl.Int64).clip(upper_bound=10).cast(pl.String),
        separator=" ",
        ignore_nulls=True,
    )
    words = TfidfVectorizer().fit_transform(rows.select(change).to_series())
    return hstack([words, classes.drop("row").fill_null(0).to_numpy()], format="csr")
