"""Looking for names in many texts. Few texts can hold a given name, and only those are read closely."""

from functools import partial
from typing import Any

import polars as pl

from bioblind._core.frames import lists_of
from bioblind._core.sharing import shared_map
from bioblind._dataset.rules import Rules
from bioblind.qc.leaks.identity import Name, bare_tag, find_names, letters_of, may_hold

_BATCH_TEXTS = 20_000
_KEY = pl.col("key")


class Names:
    """From a row for each name, with its `owner`, its `spelling`, and whether it `is_symbol`."""

    def __init__(self, names: pl.DataFrame) -> None:
        names = names.with_row_index("place")
        may_be_tags = names.filter("is_symbol", pl.col("spelling").str.contains(r"[_\\]"))
        bare_tags = may_be_tags.with_columns(pl.col("spelling").map_elements(bare_tag, pl.String)).drop_nulls()
        forms = pl.concat([names, bare_tags]).sort("place", maintain_order=True)
        self._forms = forms.select("owner", "spelling", "is_symbol", key=_letters(forms["spelling"])).filter(_KEY != "")

    def found_in(self, texts: pl.Series, owners: pl.Series, rules: Rules) -> pl.Series:
        """For each text, the list of its stretches that name its owner, or one in its list of owners."""
        found: list[list[str] | None] = [None] * texts.len()
        rows = pl.DataFrame({"text": texts, "owner": owners}).with_row_index("row")
        for batch in rows.iter_slices(_BATCH_TEXTS):
            candidates = self._candidates(batch)
            stretches = shared_map(partial(_stretches, rules), candidates.drop("row").rows())
            for row, of_row in zip(candidates["row"], stretches, strict=True):
                found[row] = of_row
        return lists_of("", found).fill_null([])

    def _candidates(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(letters=_letters(rows["text"]))
        owners = rows.explode("owner") if rows.schema["owner"] == pl.List else rows
        pairs = owners.join(self._forms, on="owner", maintain_order="left_right")
        for test in may_hold(pl.col("letters"), _KEY):
            pairs = pairs.filter(test)
        return pairs.group_by("row").agg(pl.col("text").first(), *Name._fields)


def _letters(texts: pl.Series) -> pl.Series:
    return pl.Series(list(map(letters_of, texts.to_list())), dtype=pl.String)


def _stretches(rules: Rules, text: str, *forms: list[Any]) -> list[str]:
    return find_names(text, map(Name, *forms), rules)
