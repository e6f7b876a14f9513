"""Someone's table as items: what a model reads, which option is right, and the names that the text must lack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from bioblind._core.hashing import hashed
from bioblind._core.intervals import Codes
from bioblind.qc.published import POSITION

OPTIONS = "options"


@dataclass(frozen=True)
class TableItems:
    """The rows of all three frames correspond."""

    rows: pl.DataFrame
    """`item_id` (where the row is, for people), `POSITION`, `label` and `group`. With options, also `OPTIONS` and
    `answer`, which is the right one's place, or null if the label names none.
    """
    texts: pl.DataFrame
    """What a model reads, apart from the options."""
    features: pl.DataFrame
    names: pl.DataFrame | None
    """By `item_id`, the names that its texts must lack. None if nobody gave any."""
    has_positions: bool = True
    """False if the table holds an answer and its distractors. Then the options' order, and the label, are our own."""

    @property
    def has_options(self) -> bool:
        return OPTIONS in self.rows

    @property
    def shown(self) -> pl.DataFrame:
        """The texts, and the options as one more."""
        if not self.has_options:
            return self.texts
        name = next(name for name in (OPTIONS, "all options", "the options as one text") if name not in self.texts)
        return self.texts.with_columns(self.rows[OPTIONS].list.join("\n").alias(name))

    def take(self, places: Sequence[int] | pl.Series | Codes) -> "TableItems":
        features = self.features[places] if self.features.width else self.features
        return replace(self, rows=self.rows[places], texts=self.texts[places], features=features)

    def answered(self) -> "TableItems":
        """Leave out the questions whose right option is unknown."""
        return self.take(self.rows["answer"].is_not_null().arg_true()) if self.has_options else self

    def in_hash_order(self, salt: str = "fold") -> "TableItems":
        """Shuffle the items by a hash of their positions.

        Folds follow a row's position and not its line, which a title or an empty row would move.
        """
        return self.take(self.rows.select(hashed(salt, pl.format("row {}", POSITION)).arg_sort()).to_series())

    def renumbered(self) -> "TableItems":
        """Number the rows as if they, in this order, were the whole table."""
        return replace(self, rows=self.rows.drop(POSITION).with_row_index(POSITION))
