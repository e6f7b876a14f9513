"""Items that are too much alike, and blinded items that are too unlike the others."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from bioblind._core.hashing import hashed
from bioblind.qc.report.records import Duplicates, Pair

NEAR_RATIO = 95
NEAR_SAMPLE = 20_000

_NEIGHBOURS = 2
_EXAMPLES = 5
_END_CHARACTERS = 1500


def duplicates(rows: pl.DataFrame, fields: Sequence[str], content: pl.Series) -> Duplicates:
    """Count the identical and the nearly identical items.

    `rows` has `item_id`, `label`, `group` and the fields as text. `content` is equal where the fields are.
    """
    alike = (
        pl.DataFrame({"content": content, "label": rows["label"]}).with_row_index("row").filter(content.is_duplicated())
    )
    conflicting = alike.filter(pl.col("label").n_unique().over("content") > 1)
    disagreeing = conflicting.head(10_000).unique(["content", "label"], keep="first", maintain_order=True)
    pairs = (
        disagreeing.group_by("content", maintain_order=True)
        .agg(pl.col("row").head(2))
        .filter(pl.col("row").list.len() == 2)
    )

    sample = _whole_groups(rows, NEAR_SAMPLE)
    texts = _texts(sample, fields).with_row_index("row").unique("text", keep="first", maintain_order=True)
    near = _near_pairs(texts)
    return Duplicates(
        identical_items=alike.height,
        conflicting_items=conflicting.height,
        conflicting_examples=[_pair(rows, fields, pair) for pair in pairs["row"].head(_EXAMPLES).to_list()],
        near_items=pl.concat(near.get_columns()).n_unique(),
        near_searched=sample.height,
        near_examples=[_pair(sample, fields, pair) for pair in near.head(_EXAMPLES).rows()],
    )


def singled_out(genes: pl.Series, content: pl.Series) -> float:
    """Measure the share of items whose content no other gene's item has."""
    items, gene = pl.LazyFrame({"gene": genes.hash(), "content": content}), pl.col("gene")
    contents = items.group_by("content").agg(pl.len(), has_one_gene=gene.min() == gene.max()).collect()
    return round(float(contents["len"].filter(contents["has_one_gene"]).sum()) / genes.len(), 6)


def _near_pairs(texts: pl.DataFrame) -> pl.DataFrame:
    """Find near-duplicates.

    Sorted-neighbourhood blocking: a text is compared with those that start, or end, most like it.
    """
    pairs = [np.empty((0, 2), np.int64)]
    backwards = pl.Series(pc.binary_reverse(texts["text"].cast(pl.Binary).to_arrow()))
    for order in (texts["text"], backwards):
        ordered = texts[order.arg_sort()]
        strings, rows = ordered["text"].to_list(), ordered["row"].to_numpy()
        for step in range(1, min(_NEIGHBOURS + 1, len(rows))):
            ratios = process.cpdist(strings[:-step], strings[step:], scorer=fuzz.ratio, score_cutoff=NEAR_RATIO)
            pairs.append(np.column_stack([rows[:-step], rows[step:]])[ratios > 0])
    in_order = np.sort(np.concatenate(pairs), axis=1)
    return pl.DataFrame(in_order, ["earlier", "later"], orient="row").unique().sort(pl.all())


def _whole_groups(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """Sample whole groups, since near-duplicates mostly share one."""
    if rows.height <= most:
        return rows
    groups = rows["group"].value_counts(name="len").sort(hashed("near", "group"))
    chosen = groups.filter(pl.col("len").cum_sum() - pl.col("len") < most)["group"]
    return rows.filter(pl.col("group").is_in(chosen.implode())).head(most)


def _texts(rows: pl.DataFrame, fields: Sequence[str]) -> pl.DataFrame:
    shown = (pl.col(name).replace("", None) for name in fields)
    text = pl.concat_str(shown, separator=" | ", ignore_nulls=True)
    # Comparing two texts takes the product of their lengths, so a long one stands as its two ends.
    ends = pl.concat_str(text.str.head(_END_CHARACTERS), text.str.tail(_END_CHARACTERS), separator=" \u2026 ")
    return rows.select(
        "item_id", "label", text=pl.when(text.str.len_chars() > 2 * _END_CHARACTERS).then(ends).otherwise(text)
    )


def _pair(rows: pl.DataFrame, fields: Sequence[str], positions: Sequence[int]) -> Pair:
    pair = _texts(rows[list(positions)], fields)
    return Pair(item_ids=pair["item_id"].to_list(), labels=pair["label"].to_list(), texts=pair["text"].to_list())
