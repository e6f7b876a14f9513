"""Simulated readers. Most make all they can of what a name means, and know nothing of the item in question.

Each learns from the named entries of the whole release, and answers each step on `matched`.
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

from validation import entries, steps

Reader = Callable[[int], pl.DataFrame]

FOLDS = 5
WIDTHS_IN_CODONS = (2, 5, 15, 50)
SLIPS = 0.1
AGEING = r"(?i)\bag(?:e)?ing\b|life ?span|longevity|senescen|dauer|age-dependent"

_CODON = (pl.col("hgvs_c").str.extract(r"c\.(\d+)").cast(pl.Int64) + 2) // 3


def readers_of(dataset: str, release: Path, encoder: str) -> dict[str, Reader]:
    asked = steps(release)
    known = entries(release, "main_coarse", "test")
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
        features["neighbouring codons"] = _neighbourhoods(everyone, entries(release, "main_coarse", "test"))
    readers: dict[str, Reader] = {
        name: partial(cross_validated, known, asked, matrix) for name, matrix in features.items()
    }
    return readers | {"the commonest label of its relatives": partial(_by_family, known, asked, family)}


def reader_of_go_terms(release: Path, gene2go: Path) -> Reader:
    """Make a reader who also knows each listed gene's GO terms, less those on ageing. It never sees the gene's label.

    It does know the very gene, so `found` is true of it. `gene2go` lacks the look-alikes, which it reads by name.
    """
    annotations = pl.read_csv(gene2go, separator="\t", infer_schema=False)
    annotations = annotations.filter(~pl.col("GO_term").str.contains(AGEING))
    terms = annotations.group_by(group="GeneID").agg(terms=pl.col("GO_ID").str.replace(":", "").unique().sort())
    asked = steps(release).with_columns(unit="group")
    known = entries(release, "main_coarse", "test").join(asked, on=["organism", "label"], how="semi")
    known = _balanced(known, ["organism"]).with_columns(unit="group", config=pl.lit("main_coarse"))
    everyone = pl.concat([known, asked], how="diagonal").join(terms, on="group", how="left", maintain_order="left")
    own_terms = pl.when(config="main_coarse").then(pl.col("terms").list.join(" "))
    texts = everyone.select(pl.concat_str("entry", own_terms, separator=" ", ignore_nulls=True)).to_series()
    return partial(cross_validated, known, asked, TfidfVectorizer(min_df=2).fit_transform(texts))


def memoriser_of_main(release: Path, seed: int) -> pl.DataFrame:
    """Answer `main` from memory of its exact entries, and toss a coin for every other entry."""
    main, asked = entries(release, "main", "matched"), steps(release)
    distinct = asked["entry"].unique().sort()
    tosses = np.random.default_rng(seed).choice(main["label"].unique().sort().to_list(), distinct.len())
    guesses = asked.select("id", prediction=pl.col("entry").replace_strict(distinct, tosses.tolist()))
    return pl.concat([main.select("id", prediction="label"), guesses])


def _balanced(known: pl.DataFrame, cell: list[str]) -> pl.DataFrame:
    """Weigh the labels equally within each cell, as `matched` does."""
    return known.with_columns(
        weight=pl.len().over(cell) / pl.len().over(*cell, "label") / pl.col("label").n_unique().over(cell)
    )


def cross_validated(known: pl.DataFrame, asked: pl.DataFrame, features: Any, seed: int) -> pl.DataFrame:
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
    """Answer with the commonest label of the name's family, without the item's own gene or codon. Some answers slip."""
    relatives = known.select("label", "weight", kin=family, other="unit")
    votes = asked.select("id", "unit", kin=family).join(relatives, on="kin").filter(pl.col("unit") != pl.col("other"))
    commonest = dict(votes.group_by("id", "label").agg(pl.col("weight").sum()).sort("weight", "label")[:, :2].rows())
    random, labels = np.random.default_rng(seed), known["label"].unique().sort().to_list()
    tosses = {entry: (random.random(), str(random.choice(labels))) for entry in asked["entry"].unique().sort()}

    def answer(question: str, entry: str) -> str:
        slip, guess = tosses[entry]
        return commonest.get(question, guess) if slip > SLIPS else guess

    return asked.select("id", prediction=pl.Series(list(map(answer, asked["id"], asked["entry"]))))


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
