"""Tables that a program hands over in place of a file."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from bioblind._core.errors import InputError, listing

if TYPE_CHECKING:
    import datasets
    import pandas

TableArgument: TypeAlias = "str | PathLike[str] | pl.DataFrame | pl.LazyFrame | pandas.DataFrame | datasets.Dataset"


@dataclass(frozen=True)
class Frame:
    rows: pl.DataFrame
    name: str
    """What messages and results call it."""

    def __str__(self) -> str:
        return self.name


def path_or_frame(table: TableArgument, name: str) -> Path | Frame:
    return Path(table) if isinstance(table, str | PathLike) else Frame(_as_polars(table, name), name)


def _as_polars(table: object, name: str) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()

    import datasets
    import pandas

    if isinstance(table, datasets.Dataset):
        classes = {name: kind.names for name, kind in table.features.items() if isinstance(kind, datasets.ClassLabel)}
        return pl.DataFrame(table.with_format("arrow")[:]).with_columns(
            pl.col(name).replace_strict(dict(enumerate(names)), default=None) for name, names in classes.items()
        )
    if isinstance(table, datasets.DatasetDict):
        raise InputError(f"{name} has the splits {listing(table)}. Give one of them.")
    if isinstance(table, pandas.DataFrame):
        # A named index is a column. pandas holds whole numbers as floats if one is missing, and lets types mix.
        has_index = any(level is not None and level not in table for level in table.index.names)
        typed = table.reset_index(drop=not has_index).convert_dtypes().rename(columns=str)
        return pl.DataFrame(typed.astype(object).where(typed.notna(), None).to_dict("list"), strict=False)
    raise InputError(
        f"{name}: expected a path, a polars or pandas frame or a datasets.Dataset, found {type(table).__name__}."
    )
