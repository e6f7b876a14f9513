"""Reading someone's vectors from a table, JSON, Parquet or .npz.

An id or a row number must never pass as a dimension.
"""

import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bioblind._core.errors import InputError, listing
from bioblind._io.files import is_parquet, require_small_archive, zip_members
from bioblind._io.foreign import as_text
from bioblind._io.json_tables import is_json, json_records
from bioblind._io.parquet import read_parquet
from bioblind._io.tables.cells import LINE, as_numbers, tidied
from bioblind._io.tables.layout import header_key
from bioblind._io.tables.matrix import is_missing, is_number, open_grid
from bioblind._io.tables.vectors import entries_of, grid_of_vectors, numbers_in_vector

_WHAT = "embeddings: a column of genes, and a column of numbers for each dimension"
_SAMPLED_ROWS = 50
_WHOLE_NUMBER = re.compile(r"\s*\d+(?:[.,]00?)?\s*")

_NO_DIMENSION = re.compile(r"(?:ncbi|entrez|source|hgnc|tax)?(?:gene)?(?:ids?)?|(?:unnamed|index|indexlevel|row)0?")
_ID_SIZE_RATIO = 100
_DISTINCT_SHARE = 0.9

_EXPECTED = (
    "a vector under each gene, a list of genes beside a list of vectors, or records that each have a gene and a "
    'vector, as pandas writes with orient="records"'
)


@dataclass(frozen=True)
class Embedding:
    path: Path
    labels: pl.DataFrame
    """`LINE`, and as text every column that is no dimension. One of them names the genes."""
    vectors: NDArray[np.float64]
    unit: str = "row"
    """What `LINE` counts."""


def read_embedding(path: Path) -> Embedding:
    if is_parquet(path):
        embedding = _from_frame(read_parquet(path), path)
    elif any(name.endswith(".npy") for name in zip_members(path)):
        embedding = _from_arrays(path)
    elif is_json(path):
        embedding = _from_frame(json_frame(path), path)
    else:
        embedding = _from_table(path)
    if not embedding.vectors.size:
        raise InputError(f"{path}: expected {_WHAT}, found no numbers.")
    return embedding


def _from_table(path: Path) -> Embedding:
    grid = grid_of_vectors(path) or open_grid(path, _WHAT)
    top = list(islice(grid.rows, _SAMPLED_ROWS))
    samples = [[cells[at] for _, cells in top if cells[at].strip()] for at in range(len(grid.names))]
    numeric = [2 * sum(is_number(cell) or is_missing(cell) for cell in cells) > len(cells) for cells in samples]
    is_first_whole = 2 * sum(1 for cell in samples[0] if _WHOLE_NUMBER.fullmatch(cell)) > len(samples[0])
    labels, dimensions = column_roles(grid.names, numeric, is_first_whole)
    rows, vectors = replace(grid, rows=chain(top, grid.rows)).read(labels, dimensions)
    headings = {
        str(at): f"{grid.names[at]!r} (column {at + 1})" if grid.names[at] else f"column {at + 1}" for at in labels
    }
    embedding = Embedding(path, rows.rename(headings), vectors, "line")
    is_headed = any(re.search(r"[^\W\d]", grid.names[at]) for at in dimensions)
    return embedding if is_headed else _with_ids_apart(embedding, dimensions)


def _with_ids_apart(embedding: Embedding, positions: Sequence[int]) -> Embedding:
    ids = id_columns(embedding.vectors)
    labels = (pl.Series(f"column {positions[at] + 1}", embedding.vectors[:, at], nan_to_null=True) for at in ids)
    texts = pl.DataFrame([*embedding.labels, *(column.cast(pl.String).str.strip_suffix(".0") for column in labels)])
    return replace(embedding, labels=texts, vectors=np.delete(embedding.vectors, ids, axis=1))


def _with_vectors_parsed(rows: pl.DataFrame, path: Path) -> pl.DataFrame:
    def parsed(cells: pl.Series) -> pl.Series:
        entries = (entries_of(cell, f"{path}, row {row}") for row, cell in enumerate(cells.fill_null(""), start=1))
        return pl.Series(
            cells.name, [as_numbers(pl.Series(vector, dtype=pl.String)) for vector in entries], pl.List(pl.Float64)
        )

    in_columns = sum(kind.is_numeric() for kind in rows.dtypes)

    def has_vectors(cells: pl.Series) -> bool:
        lengths = [numbers_in_vector(cell) for cell in cells.drop_nulls().head(_SAMPLED_ROWS)]
        return median(lengths or [0]) > in_columns

    return rows.with_columns(map(parsed, filter(has_vectors, rows.select(pl.col(pl.String)))))


def _vector_columns(rows: pl.DataFrame) -> list[str]:
    return [
        name for name, kind in rows.schema.items() if isinstance(kind, pl.List | pl.Array) and kind.inner.is_numeric()
    ]


def _from_frame(rows: pl.DataFrame, path: Path) -> Embedding:
    if not _vector_columns(rows):
        rows = _with_vectors_parsed(rows, path)
    lists = _vector_columns(rows)
    if len(lists) > 1:
        raise InputError(f"{path}: expected one column of vectors, found {listing(map(repr, lists))}. Keep one.")
    if not lists:
        labels, dimensions = column_roles(rows.columns, [kind.is_numeric() for kind in rows.dtypes], True)
        return _numbered(path, rows[:, labels], rows[:, dimensions].cast(pl.Float64).to_numpy())
    vectors = rows[lists[0]].cast(pl.List(pl.Float64))
    lengths = vectors.list.len().fill_null(0)
    width = max(lengths.mode(), default=0)
    if (uneven := (lengths != width).arg_true()).len():
        raise InputError(f"{path}, row {uneven[0] + 1}: expected {width} numbers, found {lengths[uneven[0]]}.")
    matrix = vectors.explode().to_numpy().reshape(rows.height, width) if width else np.empty((0, 0))
    return _numbered(path, rows.drop(lists), matrix)


def _from_arrays(path: Path) -> Embedding:
    require_small_archive(path)
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path}: the arrays cannot be read ({error}). Pickled objects could run code, so save the genes with "
            "np.array(genes, dtype=str)."
        ) from error
    matrices = [array for array in arrays.values() if array.ndim == 2 and array.dtype.kind in "biuf"]
    if len(matrices) == 1:
        names = {name: array.astype(str) for name, array in arrays.items() if array.shape == matrices[0].shape[:1]}
        if names:
            return _numbered(path, pl.DataFrame(names), matrices[0].astype(np.float64))
    elif len({array.shape for array in arrays.values()}) == 1 and all(
        array.ndim == 1 and array.dtype.kind in "biuf" for array in arrays.values()
    ):
        return _numbered(path, pl.DataFrame({"name": list(arrays)}), np.array(list(arrays.values()), np.float64))
    found = listing(f"{name} {array.shape}" for name, array in arrays.items())
    raise InputError(
        f"{path}: expected an array of genes and a matrix with a row for each, or one vector under each gene's name. "
        f"Found {found}."
    )


def _numbered(path: Path, labels: pl.DataFrame, vectors: NDArray[np.float64]) -> Embedding:
    flat = labels.select(name for name, kind in labels.schema.items() if not kind.is_nested() and kind != pl.Binary)
    lines = pl.int_range(1, (flat.height or len(vectors)) + 1, eager=True).alias(LINE)
    return Embedding(path, pl.DataFrame([lines, *tidied(as_text(flat)).rename(repr)]), vectors)


def column_roles(names: Sequence[str], numeric: Sequence[bool], is_first_whole: bool) -> tuple[list[int], list[int]]:
    """Find the positions of the labels and of the dimensions, by their headings."""
    keys = [header_key(name) for name in names]
    has_header = any(keys)
    dimensions = [
        at for at, key in enumerate(keys) if numeric[at] and not (has_header and _NO_DIMENSION.fullmatch(key))
    ]
    if has_header:
        # Among dim_0, dim_1 and so on, a lone `length` is no dimension.
        stems = [re.sub(r"\d+", "#", keys[at]) for at in dimensions]
        counts = Counter(stems)
        numbered = [at for at, stem in zip(dimensions, stems, strict=True) if counts[stem] > 1]
        dimensions = numbered if 2 * len(numbered) > len(dimensions) else dimensions
    if len(dimensions) == len(names) and is_first_whole:
        dimensions = dimensions[1:]
    return sorted(set(range(len(names))) - set(dimensions)), dimensions


def id_columns(vectors: NDArray[np.float64]) -> list[int]:
    """Find the columns of ids in a table that has no headings.

    Without headings, ids show by their values: distinct whole numbers at either end, unlike the other columns.
    """
    if not vectors.size:
        return []
    columns = np.nan_to_num(vectors.T, posinf=0, neginf=0)
    is_whole, sizes = (columns == columns.round()).all(axis=1), np.abs(columns).max(axis=1)
    is_far_larger = sizes > _ID_SIZE_RATIO * np.median(sizes)
    steps = np.diff(columns, axis=1)
    numbers_the_rows = (steps == 1).all(axis=1)
    stands_out = is_whole & (columns >= 0).all(axis=1) & ((is_whole.mean() <= 0.5) | is_far_larger | numbers_the_rows)

    def is_id(at: int) -> bool:
        given = vectors[~np.isnan(vectors[:, at]), at]
        return bool(stands_out[at]) and np.unique(given).size > max(2, _DISTINCT_SHARE * given.size)

    positions = range(len(columns))
    return sorted({*takewhile(is_id, positions), *takewhile(is_id, reversed(positions))})


def json_frame(path: Path) -> pl.DataFrame:
    records = [record for _, record in json_records(path)]
    if all(map(_is_keyed_by_gene, records)):
        records = [{"name": name, "vector": vector} for record in records for name, vector in record.items()]
    try:
        if len(records) == 1 and all(isinstance(values, list) for values in records[0].values()):
            records = [dict(zip(records[0], row, strict=True)) for row in zip(*records[0].values(), strict=True)]
        if len(records) == 1 and any(isinstance(value, dict) for value in records[0].values()):
            raise ValueError("found an object of objects")
        return pl.DataFrame(list(map(_with_fractions, records)), strict=False, infer_schema_length=None)
    except (pl.exceptions.PolarsError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: expected {_EXPECTED}.") from error


def _is_keyed_by_gene(record: dict[str, Any]) -> bool:
    return all(value is None or _is_vector(value) for value in record.values())


def _is_vector(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_entry, value))


def _is_entry(value: object) -> bool:
    if isinstance(value, str):
        return is_number(value) or is_missing(value)
    return value is None or isinstance(value, int | float)


def _with_fractions(record: dict[str, Any]) -> dict[str, Any]:
    """Make every number of a vector a float.

    JSON may write 0.0 as 0 or as text, and polars takes a list's type from its first number.
    """
    return {
        name: pl.Series(value, dtype=pl.Float64, strict=False) if _is_vector(value) else value
        for name, value in record.items()
    }
