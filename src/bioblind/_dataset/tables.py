"""The tables that a release is made of: configs, splits and the key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

Purpose = Literal["main", "blinded", "variant", "leaky_control"]


@dataclass(frozen=True, eq=False)
class Config:
    """One view of the items. Each field is an expression over the items' columns."""

    name: str
    purpose: Purpose
    description: str
    fields: Mapping[str, pl.Expr]
    prompt: str | None
    hides_full_name: bool = False
    """Whether a blinded config must lack the gene's full names altogether, and not only their members."""
    crowd: int | None = None
    """The fewest genes that must share each prompt."""
    needs: str | None = None
    """What the input must offer. If this is set, a null field leaves the config out and is no defect."""


@dataclass(frozen=True)
class Split:
    """A subset of `test`: the items whose `column` is true. It is left out if there are none."""

    name: str
    description: str
    needs: str
    matched_on: Sequence[str] = ()
    """Key columns within whose values the classes are equal, so they must carry no signal."""
    recommended: bool = False
    """Whether this is the split to spend model calls on."""

    @property
    def column(self) -> str:
        return f"in_{self.name}"


@dataclass(frozen=True)
class Tables:
    configs: Sequence[Config]
    splits: Sequence[Split] = ()
    key: Sequence[str] = ()
    """The key's columns after `item_id`, `source_id`, `label` and `group`."""
    originals: Mapping[str, str] = field(default_factory=dict)
    """For each redacted field, the column with upstream's text. Reports and spot checks show what was removed."""
