"""A dataset as one value: its task, its method, its checks and its card."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import polars as pl
from pydantic import JsonValue

from bioblind._core.settings import Strict
from bioblind._dataset.conventions import NAMES_SCHEMA
from bioblind._dataset.rules import Rules
from bioblind._dataset.selection import Selection
from bioblind._dataset.tables import Tables
from bioblind._dataset.task import Checks, Task
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources import Source

PolicyT = TypeVar("PolicyT", bound=Strict)
OptionsT = TypeVar("OptionsT", bound=Strict)


class NoOptions(Strict):
    pass


@dataclass(frozen=True)
class Inputs(Generic[PolicyT, OptionsT]):
    snapshot: Snapshot
    policy: PolicyT
    options: OptionsT
    rules: Rules


@dataclass(frozen=True)
class Draft:
    """A builder's candidate items, before the leak scan, and how they are to be shown."""

    selection: Selection
    """Its rows have `source_id`, `label`, `group` and whatever the tables read."""
    tables: Tables
    names: pl.DataFrame = field(default_factory=NAMES_SCHEMA.to_frame)
    """Every name of every gene, as upstream lists them: what the leak scan looks for."""
    arrange: Callable[[pl.DataFrame], pl.DataFrame] = lambda items: items
    """Adds the columns that depend on which other items there are, such as splits, crowds and swapped genes.

    It runs again whenever the leak scan removes items.
    """
    facts: Mapping[str, JsonValue] = field(default_factory=dict)
    """Figures for the dataset's card."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """What this input cannot give, each with what it needs."""
    task: Task | None = None
    """Replaces the dataset's, where the labels or the test of recall depend on the input."""


@dataclass(frozen=True)
class Method(Generic[PolicyT, OptionsT]):
    """From sources to a draft."""

    sources: Sequence[Source]
    draft: Callable[[Inputs[PolicyT, OptionsT]], Draft]
    policy: PolicyT
    """The default, which --policy replaces."""
    options: type[OptionsT]
    reasons: Mapping[str, str] = field(default_factory=dict)
    """What each reason for dropping a row means."""

    @property
    def roles(self) -> list[str]:
        return list(dict.fromkeys(source.role for source in self.sources))


@dataclass(frozen=True)
class Dataset:
    name: str
    task: Task
    method: Method[Any, Any]
    checks: Checks
    card: str
    """A Jinja template that extends "base.md"."""
