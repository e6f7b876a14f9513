"""An author's table of synonyms, such as DrugBank's vocabulary: a name, and other names for the same thing."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from bioblind._io.foreign import read_file
from bioblind._io.lists import text_in
from bioblind._io.tables.cells import require_workable_size, without_missing
from bioblind._io.tables.layout import Layout

SYNONYMS = "synonyms"
"""Its role."""

_USUAL_NAMES = ["name", "common name", "preferred name", "symbol"]
_USUAL_SYNONYMS = ["synonyms", "synonym", "aliases", "alias", "other names"]


def read_synonyms(path: Path, entity: str, columns: Sequence[str]) -> pl.DataFrame:
    """Read `name` and `synonym`, a row for each pair. Each name is also its own synonym.

    `columns` are the headers of the name and then of the synonyms. By default they are the usual ones.
    """
    headers = [[column] for column in columns] or [[*_USUAL_NAMES, entity, f"{entity} name"], _USUAL_SYNONYMS]
    layout = Layout(
        "a table of synonyms",
        {f"#{at}": spellings for at, spellings in enumerate(headers)},
        advice='Name its columns in the recipe, the name first: synonyms = ["Name", "Synonyms"].',
        keeps_structure=True,
    )
    rows = read_file(path, layout).select(without_missing(pl.col(list(layout.required))))
    require_workable_size(rows, path)
    names, *others = rows
    lists = [pl.DataFrame({"name": names, "synonym": listed_names(cells)}).explode("synonym") for cells in others]
    return pl.concat([pl.DataFrame({"name": names, "synonym": names}), *lists]).drop_nulls().unique()


def listed_names(cells: pl.Series) -> pl.Series:
    """Split cells into names. Chemical names hold commas, so those divide only a column with no other separator."""
    texts = pl.Series([cell and text_in(cell) for cell in cells], dtype=pl.String).str.replace_all(r"[|;]", "\n")
    lists = texts.str.split("\n" if texts.str.contains("\n").any() else ", ").fill_null([])
    return lists.list.eval(pl.element().str.strip_chars().replace("", None).drop_nulls())
