"""Dated labels: the split of items that are newer than a model, and their older counterparts."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from bioblind._core.hashing import hashed
from bioblind._dataset import EARLIER_LABEL, LOOKUP, OLDER, PERIOD, PUBLIC_AFTER, RECENT
from bioblind._dataset.declaration import Split
from bioblind._dataset.selection import matched, matched_size

MOST_RECENT = 1500

_UNITS = ("1d", "1mo", "1q", "1y")
_LEAST_SHARE_KEPT = 0.8


@dataclass(frozen=True, kw_only=True)
class Dating:
    """How the splits `recent` and `older` are drawn.

    The items need three columns. `public_after` is the latest known date by which the source had said nothing at all
    on an item, or null. `earlier_label` is its class at the earliest date, or null. `lookup` is what the best simple
    lookup in the earlier data answers.

    Args:
        labels: The classes, which are equally common within each period and kind.
        kinds: The key's columns that make an item's kind.
        needs: What the input must offer, for the message if it does not.
        most: The most items in each split.
    """

    labels: Sequence[str]
    kinds: Sequence[str]
    needs: str
    most: int = MOST_RECENT

    @property
    def key(self) -> list[str]:
        """The columns that the key gains."""
        return [PUBLIC_AFTER, PERIOD, EARLIER_LABEL, LOOKUP]

    @property
    def splits(self) -> list[Split]:
        cell = [PERIOD, *self.kinds]
        recent = (
            "Items on which the source had said nothing by `public_after`, with equal classes in each period and kind"
        )
        older = "For each item of `recent`, one of its kind and class that already had that class at the earliest date"
        return [Split(RECENT, recent, self.needs, cell), Split(OLDER, older, "the split recent", cell)]

    def from_days(self, items: pl.DataFrame, published: str) -> pl.DataFrame:
        """Add the three columns, from the day on which each label was first public.

        The later half of the items is new, as far as the split has room. Their periods are as short as they can be
        without losing many to the balance. An item without a day is neither new nor old.
        """
        days = items[published].drop_nulls().sort(descending=True)
        newest = (
            items.filter(pl.col(published) >= days[min(days.len() // 2, self.most)]) if days.len() else items.clear()
        )

        def balanced_size(unit: str) -> int:
            periods = newest.with_columns(pl.col(published).dt.truncate(unit))
            return matched_size(periods, [published, *self.kinds], self.labels)

        unit = next(unit for unit in _UNITS if balanced_size(unit) >= _LEAST_SHARE_KEPT * balanced_size(_UNITS[-1]))
        start = items[published].dt.truncate(unit)
        is_new = start.is_in(newest[published].dt.truncate(unit).implode()) & (start.rank("dense") > 1)
        answers = pl.repeat(None, items.height, dtype=pl.String, eager=True)
        levels = [list(dict.fromkeys(["group", *self.kinds])), ["group"], self.kinds]
        for day in start.filter(is_new).unique():
            asked = start.eq_missing(day)
            answers.scatter(asked.arg_true(), look_up(items.filter(asked), items.filter(start < day), levels))
        return items.with_columns(
            pl.when(is_new).then(start.dt.offset_by("-1d").cast(pl.String)).alias(PUBLIC_AFTER),
            pl.when(~is_new).then("label").alias(EARLIER_LABEL),
            answers.alias(LOOKUP),
        )

    def draw(self, items: pl.DataFrame) -> pl.DataFrame:
        """Add both splits, and `period`: a recent item's `public_after`, which its counterpart takes too."""
        columns = dict.fromkeys(["source_id", "label", "group", *self.kinds, PUBLIC_AFTER, EARLIER_LABEL])
        rows = items.select(*columns).with_row_index("row")
        new = rows.drop_nulls(PUBLIC_AFTER).with_columns(pl.col(PUBLIC_AFTER).alias(PERIOD))
        recent = self._balanced(new)
        old = rows.filter(pl.col(EARLIER_LABEL) == pl.col("label"), pl.col(PUBLIC_AFTER).is_null())
        # Where a class lacks counterparts, the others lose as many.
        older = self._balanced(self._counterparts(recent, old))

        chosen, row = pl.concat([recent.select("row", PERIOD), older.select("row", PERIOD)]), pl.int_range(pl.len())
        return items.with_columns(
            row.replace_strict(chosen["row"], chosen[PERIOD], default=None, return_dtype=pl.String).alias(PERIOD),
            row.is_in(recent["row"].implode()).alias(f"in_{RECENT}"),
            row.is_in(older["row"].implode()).alias(f"in_{OLDER}"),
        )

    def _balanced(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(matched(rows, [PERIOD, *self.kinds], self.labels, self.most))

    def _counterparts(self, recent: pl.DataFrame, old: pl.DataFrame) -> pl.DataFrame:
        """Give each recent item an old one of its kind and class: of its group if one is left, and else of any."""
        cell = list(dict.fromkeys([*self.kinds, "label"]))
        waiting = recent.sort(hashed("counterpart", "source_id"))
        free = old.join(recent, on=cell, how="semi").sort(hashed("counterpart", "source_id"))
        found = []
        for alike in (list(dict.fromkeys([*cell, "group"])), cell):
            turn = pl.int_range(pl.len()).over(alike).alias("turn")
            wanted = waiting.select(*alike, PERIOD, turn, recent_row="row")
            pairs = free.with_columns(turn).join(wanted, on=[*alike, "turn"], maintain_order="left")
            waiting = waiting.filter(~pl.col("row").is_in(pairs["recent_row"].implode()))
            free = free.filter(~pl.col("row").is_in(pairs["row"].implode()))
            found.append(pairs)
        return pl.concat(found)


def look_up(items: pl.DataFrame, known: pl.DataFrame, levels: Sequence[Sequence[str]]) -> pl.Series:
    """Answer each item with the commonest label of the known items that are like it.

    Args:
        items: Those to answer.
        known: With `label`.
        levels: The columns that must agree, from the narrowest to the broadest. The first that fits decides.
    """
    answers = []
    for columns in [*levels, []]:
        on = [*columns, "everything"]
        counts = known.with_columns(everything=True).group_by(*on, "label").len()
        commonest = counts.sort("len", "label", descending=[True, False]).unique(on, keep="first")
        asked = items.with_columns(everything=True).select(on)
        answers.append(asked.join(commonest, on=on, how="left", maintain_order="left")["label"])
    return pl.select(pl.coalesce(answers).alias(LOOKUP)).to_series()
