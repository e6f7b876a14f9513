"""Finding the release's genes in an embedding, whatever names them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bioblind._core.errors import InputError, listing
from bioblind._evaluation.probes.embeddings import Embedding
from bioblind._evaluation.probes.key import Key
from bioblind._io.tables.cells import LINE, require_no_dates
from bioblind._io.tables.matrix import counts_up

LOW_COVERAGE = 0.9

_NAME = pl.col("name")
# For each kind of id: the key's column, and how to bring both sides into one spelling.
_KINDS = {
    "symbol": ("gene", _NAME.str.to_uppercase()),
    "entrez": ("source_id", _NAME.str.replace(r"[.,]00?$", "")),
    "ensembl": ("ensembl_gene_id", _NAME.str.to_uppercase().str.replace(r"\.\d+$", "")),
    "item_id": ("item_id", _NAME.str.to_lowercase()),
}


@dataclass(frozen=True)
class Features:
    vectors: NDArray[np.float64]
    """Standardised, with a row for each gene of the key. A gene without a vector has the mean, which is zero."""
    dimensions: int
    coverage: dict[str, Any]
    warnings: list[str]

    @classmethod
    def of_every_gene(cls, vectors: NDArray[np.float64], key: Key, warnings: Sequence[str] = ()) -> Self:
        coverage = {"genes": key.size, **dict.fromkeys(key.strata, 1.0)}
        return cls(narrowed(standardised(vectors)), vectors.shape[1], coverage, list(warnings))


def features_of(embedding: Embedding, key: Key) -> Features:
    column, kind, rows = _identified(embedding, key)
    _require_sound(embedding, rows, kind)
    by_current_name = rows["at"].count()
    if kind == "symbol":
        rows = _with_previous_symbols(rows, key)
    found = rows["at"].drop_nulls().to_numpy()
    covered = np.isin(np.arange(key.size), found)
    in_key_order = np.flatnonzero(rows["at"].is_not_null())[found.argsort()]
    known = narrowed(standardised(embedding.vectors[in_key_order]))
    vectors = np.zeros((key.size, known.shape[1]))
    vectors[covered] = known

    unknown = rows.filter(pl.col("at").is_null())["typed"]
    shares = {name: float(covered[members].mean()) for name, members in key.strata.items() if members.any()}
    warnings = []
    if unknown.len():
        examples = listing((f"{name!r:.40}" for name in unknown), 5)
        warnings.append(f"{unknown.len():,} unknown ids name no gene of this release, and are left out: {examples}.")
    if min(shares.values()) < LOW_COVERAGE:
        found_shares = " and ".join(f"{share:.1%} of {name} genes" for name, share in shares.items())
        warnings.append(f"Low coverage: {found_shares} have a vector. The rest are scored with the mean vector.")
    if others := [name for name in embedding.labels.columns if name not in (LINE, column)]:
        warnings.append(f"Not read as dimensions: {listing(others)}.")
    if not vectors.any():
        warnings.append("Every gene has the same vector.")
    coverage = {
        "keyed_by": kind,
        "genes": len(found),
        "by_previous_symbol": len(found) - by_current_name,
        "unknown_ids": unknown.len(),
        **shares,
    }
    return Features(vectors, embedding.vectors.shape[1], coverage, warnings)


def standardised(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scale each dimension to mean 0 and variance 1. One that does not vary becomes 0, and not its rounding error."""
    varies = vectors.max(axis=0) > vectors.min(axis=0)
    scaled = vectors / np.where(varies, np.abs(vectors).max(axis=0), np.inf)  # so that no square overflows
    return np.asarray((scaled - scaled.mean(axis=0)) / np.where(varies, scaled.std(axis=0), 1))


def narrowed(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rotate into no more dimensions than there are genes. Every inner product stays, and so every linear score."""
    if vectors.shape[1] <= len(vectors):
        return vectors
    basis, _ = np.linalg.qr(vectors.T)
    return np.asarray(vectors @ basis)


def _identified(embedding: Embedding, key: Key) -> tuple[str, str, pl.DataFrame]:
    """Find the column and kind of id that find the most genes, and each row's place `at` in the key."""
    readings = []
    for column in embedding.labels.drop(LINE):
        if counts_up(column.fill_null("")):  # row numbers, many of which are also Entrez ids
            continue
        typed = pl.DataFrame({LINE: embedding.labels[LINE], "typed": column, "name": column})
        for kind, (source, spelling) in _KINDS.items():
            known = key.rows.select(name=source).with_columns(spelling).with_row_index("at").unique("name", keep="none")
            rows = typed.with_columns(spelling).join(known, on="name", how="left", maintain_order="left")
            readings.append((column.name, kind, rows))
    best = max(readings, key=lambda reading: reading[2]["at"].drop_nulls().n_unique(), default=None)
    if best is None or not best[2]["at"].count():
        found = listing(f"{cell!r:.40}" for cell in embedding.labels.row(0)[1:]) or "only numbers"
        raise InputError(
            f"{embedding.path}: no id names a gene of this release. Expected a column of symbols, Entrez ids, "
            f"Ensembl gene ids or item ids, found {found} in the first row."
        )
    return best


def _require_sound(embedding: Embedding, rows: pl.DataFrame, kind: str) -> None:
    def place(faults: pl.DataFrame) -> str:
        return f"{embedding.path}, {embedding.unit} {faults[LINE][0]}"

    if (nameless := rows.filter(_NAME.is_null())).height:
        raise InputError(f"{place(nameless)}: expected a gene's id beside the vector, found nothing.")
    if kind == "symbol":
        require_no_dates(rows, "typed", embedding.path)
    if (repeats := rows.filter(~_NAME.is_first_distinct())).height:
        first = rows.filter(name=repeats["name"][0])[LINE][0]
        raise InputError(
            f"{place(repeats)}: duplicate gene {repeats['typed'][0]!r:.40}, which is also in {embedding.unit} {first}. "
            f"Rows that repeat a gene: {repeats.height:,}. Keep one vector for each gene, or their mean."
        )
    if (broken := rows[np.flatnonzero(~np.isfinite(embedding.vectors).all(axis=1))]).height:
        raise InputError(
            f"{place(broken)}: the vector of {broken['typed'][0]!r:.40} has a NaN, an infinity or an empty cell. "
            f"Rows with this fault: {broken.height:,}. Mend or remove them."
        )


def _with_previous_symbols(rows: pl.DataFrame, key: Key) -> pl.DataFrame:
    """Find further genes by their previous symbols.

    An old symbol counts if only one gene had it, and no other row names that gene.
    """
    previous = key.rows.select(name="previous_symbols").with_row_index("once").explode("name")
    previous = previous.with_columns(_NAME.str.to_uppercase()).unique().unique("name", keep="none")
    rows = rows.join(previous, on="name", how="left", maintain_order="left")
    guess = pl.coalesce("at", "once")
    return rows.with_columns(at=pl.coalesce("at", pl.when(guess.is_unique()).then(guess)))
