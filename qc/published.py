"""A release's rows as the checks see them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from bioblind._dataset.prompts import fixed_text, placeholder_fields, render
from bioblind._io.foreign import as_text
from bioblind._io.tables.cells import compacted
from bioblind._release.reader import Release

PROMPT_REMAINDER = "prompt_remainder"
POSITION = "row_position"
SAMPLE = 5000
"""The most items on which a classifier is trained and scored."""


_NOT_SHOWN = ("id", "item_id", "prompt", "canary", PROMPT_REMAINDER)


@dataclass(frozen=True)
class View:
    """One split of one config, in the order of `item_id`, which is a hash."""

    items: pl.DataFrame
    """`POSITION` and the key's columns."""
    fields: pl.DataFrame

    @classmethod
    def of(cls, questions: pl.DataFrame, key: pl.DataFrame) -> Self:
        items = beside(questions.select("item_id").with_row_index(POSITION), key)
        fields = questions.select(shown_columns(questions))
        is_in_order = items[POSITION].is_sorted() and items.height == fields.height
        return cls(items, fields if is_in_order else fields[items[POSITION]])

    @cached_property
    def texts(self) -> pl.DataFrame:
        return as_text(self.fields)

    def head(self, count: int) -> "View":
        return View(self.items.head(count), self.fields.head(count))

    def among(self, item_ids: pl.Series) -> "View":
        chosen = self.items["item_id"].is_in(item_ids.implode())
        return View(compacted(self.items.filter(chosen)), compacted(self.fields.filter(chosen)))


def shown_columns(questions: pl.DataFrame) -> list[str]:
    return [name for name in questions.columns if name not in _NOT_SHOWN]


def read_questions(release: Release, config: str, split: str, *, is_fresh: bool) -> pl.DataFrame:
    """Read a config's rows, with `PROMPT_REMAINDER` in place of the prompts, which might not fit in memory.

    The remainder is empty where a prompt is exactly its template filled with the row's fields, since scanning the
    fields then covers it. Otherwise it is the prompt less the template's fixed text. If `is_fresh`, this very process
    has just filled the template with those fields, and filling it again would show nothing.
    """
    template, columns = release.manifest.configs[config].prompt, release.columns(config, split)
    rows = release.rows(config, split, [name for name in columns if name != "prompt"])
    remainders = pl.repeat("", rows.height, eager=True)
    may_stray = not is_fresh and "prompt" in columns
    if template is not None and may_stray and (strays := _stray_prompts(release, config, split, template)):
        prompts = pl.Series(strays.values(), dtype=pl.String)
        fixed = dict.fromkeys(fixed_text(template), "\n")
        remainders.scatter(list(strays), prompts.str.replace_many(fixed, leftmost=True))
    return rows.with_columns(remainders.alias(PROMPT_REMAINDER))


def _stray_prompts(release: Release, config: str, split: str, template: str) -> dict[int, str | None]:
    """Find the prompts that differ from their filled template, by their row."""
    strays: dict[int, str | None] = {}
    done = 0
    for batch in release.batches(config, split, ["prompt", *placeholder_fields(template)]):
        found, expected = batch["prompt"].cast(pa.string()), render(template, batch)
        if not found.equals(expected):
            differs = pc.not_equal(found, expected).fill_null(True)
            strays |= {done + place: found[place].as_py() for place in pc.indices_nonzero(differs).to_pylist()}
        done += batch.num_rows
    return strays


def beside(rows: pl.DataFrame, key: pl.DataFrame) -> pl.DataFrame:
    """Put the key's columns beside the rows, in the order of `item_id`. In an intact release both are in it already."""
    if rows["item_id"].equals(key["item_id"]) and key["item_id"].is_sorted():
        return rows.hstack(key.drop("item_id"))
    needed = key.filter(pl.col("item_id").is_in(rows["item_id"].implode())).unique("item_id", keep="first")
    return rows.join(needed, on="item_id").sort("item_id", maintain_order=True)
