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
"""The most items on which a guesser is trained and scored."""

Strays = dict[int, str | None]
"""The prompts that are not exactly their template filled with the row's fields, by their row."""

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
        return View(self.items.filter(chosen), self.fields.filter(chosen)).compacted()

    def compacted(self) -> "View":
        return View(compacted(self.items), compacted(self.fields))


def shown_columns(questions: pl.DataFrame) -> list[str]:
    return [name for name in questions.columns if name not in _NOT_SHOWN]


def stray_prompts(release: Release, config: str, split: str) -> Strays:
    template, columns = release.manifest.configs[config].prompt, release.columns(config, split)
    strays: Strays = {}
    if template is None or "prompt" not in columns:
        return strays
    done = 0
    for batch in release.batches(config, split, ["prompt", *placeholder_fields(template)]):
        found = batch["prompt"].cast(pa.string())
        expected = render(template, batch)
        if not found.equals(expected):
            differs = pc.not_equal(found, expected).fill_null(True)
            strays |= {done + place: found[place].as_py() for place in pc.indices_nonzero(differs).to_pylist()}
        done += batch.num_rows
    return strays


def read_questions(release: Release, config: str, split: str, strays: Strays) -> pl.DataFrame:
    """A config's rows, with only a mark for each `prompt`: at full size, the prompts would not fit in memory.

    `PROMPT_REMAINDER` is a stray prompt less the template's fixed text. Of any other it is empty, since scanning
    the fields covers it.
    """
    template, columns = release.manifest.configs[config].prompt, release.columns(config, split)
    rows = release.rows(config, split, [name for name in columns if name != "prompt"])
    rows = rows.with_columns(pl.lit("").alias(PROMPT_REMAINDER))
    if template is None or "prompt" not in columns:
        return rows
    marks = pl.lit("...")
    if strays:
        prompts = pl.Series(strays.values(), dtype=pl.String)
        fixed = dict.fromkeys(fixed_text(template), "\n")
        remainders = rows[PROMPT_REMAINDER].scatter(list(strays), prompts.str.replace_many(fixed, leftmost=True))
        rows = rows.with_columns(remainders)
        marks = pl.when(remainders.is_not_null()).then(marks)
    return rows.with_columns(prompt=marks).select(*columns, PROMPT_REMAINDER)


def beside(rows: pl.DataFrame, key: pl.DataFrame) -> pl.DataFrame:
    """The rows with the key's columns, in the order of `item_id`. In an intact release both are in it already."""
    if rows["item_id"].equals(key["item_id"]) and key["item_id"].is_sorted():
        return rows.hstack(key.drop("item_id"))
    needed = key.filter(pl.col("item_id").is_in(rows["item_id"].implode())).unique("item_id", keep="first")
    return rows.join(needed, on="item_id").sort("item_id", maintain_order=True)
