"""An author's table of synonyms, such as DrugBank's vocabulary: a name, and other names for the same thing."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from bioblind._core.frames import lists_of
from bioblind._io.foreign import read_file
from bioblind._io.lists import text_in
from bioblind._io.markup import clean_text
from bioblind._io.tables.cells import without_missing
from bioblind._io.tables.layout import Layout

SYNONYMS = "synonyms"
"""Its role."""

_USUAL_NAMES = ["name", "common name", "preferred name", "symbol"]
_USUAL_SYNONYMS = ["synonyms", "synonym", "aliases", "alias", "other names", "brand names", "trade names"]
_SEPARATOR = re.compile(r"[|;\n]")
_COMMA = re.compile(r", +|(?<=[^\W\d]{2}),|,(?=[^\W\d]{2})")  # not that of "2,4-" or "N,N-"


def read_synonyms(path: Path, entity: str, columns: Sequence[str]) -> pl.DataFrame:
    """Read `name` and `synonym`, a row for each pair. Each name is also its own synonym.

    `columns` are the headers of the name and then of the synonyms. By default they are the usual ones.
    """
    headers = [[column] for column in columns] or [[*_USUAL_NAMES, entity, f"{entity} name"], _USUAL_SYNONYMS]
    layout = Layout(
        "a table of synonyms",
        {f"#{at}": spellings for at, spellings in enumerate(headers)},
        {} if columns else {spelling: [spelling] for spelling in _USUAL_SYNONYMS},
        advice='Name its columns in the recipe, the name first: synonyms = ["Name", "Synonyms"].',
        keeps_structure=True,
        is_bounded=True,
    )
    rows = read_file(path, layout)
    rows = rows.select(without_missing(pl.col([name for name in layout.columns if name in rows])))
    names, *others = rows
    lists = [pl.DataFrame({"name": names, "synonym": listed_names(cells)}).explode("synonym") for cells in others]
    return pl.concat([pl.DataFrame({"name": names, "synonym": names}), *lists]).drop_nulls().unique()


def listed_names(cells: pl.Series) -> pl.Series:
    """Split cells into names, at bars and semicolons, and at the commas that stand between two names."""
    texts = [clean_text(text_in(cell or "")) for cell in cells]
    has_separators = any(map(_SEPARATOR.search, texts))

    def names_in(text: str) -> list[str]:
        parts = _COMMA.split(text)
        # Where other cells have separators, "Acid, acetic" is one name and "Zorbex, Kaltrexa" is two.
        is_list = not has_separators or len({part[:1].isupper() for part in parts}) == 1
        names = parts if is_list and not _SEPARATOR.search(text) else _SEPARATOR.split(text)
        return list(filter(None, map(str.strip, names)))

    return lists_of(cells.name, list(map(names_in, texts)))
