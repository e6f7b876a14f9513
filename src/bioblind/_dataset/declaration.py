"""A dataset as one value: its task, its method, its tables, its checks and its card."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

import polars as pl
from pydantic import JsonValue

from bioblind._core.errors import InputError, listing
from bioblind._core.settings import Strict
from bioblind._dataset import KEY_COLUMNS, NAMES_SCHEMA
from bioblind._dataset.selection import Selection
from bioblind._dataset.task import Checks, Task
from bioblind._snapshots.pinning import Snapshot
from bioblind._sources import Source

Purpose = Literal["main", "blinded", "lookalike", "variant", "leaky_control"]
"""A blinded config and a look-alike's must not name the item's gene. The others may."""
HIDES_THE_GENE = ("blinded", "lookalike")

PolicyT = TypeVar("PolicyT", bound=Strict)
OptionsT = TypeVar("OptionsT", bound=Strict)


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
    asked_where: str | None = None
    """A column of the key. Items in which it is null have a row in this config, but are not asked or scored."""
    identity: Sequence[str] = ()
    """In a step of the name test, the fields in which it may differ from the other steps."""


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
    labels: Sequence[str] = ()
    """For `standard_draft`, the classes that a matched split has equally often."""
    most: int | None = None
    """Likewise, the most items that it has."""

    @property
    def column(self) -> str:
        return f"in_{self.name}"


@dataclass(frozen=True)
class Tables:
    """The configs, the splits and the key that a release is made of."""

    configs: Sequence[Config]
    splits: Sequence[Split] = ()
    key: Sequence[str] = ()
    """The key's columns after `item_id`, `source_id`, `label` and `group`."""
    originals: Mapping[str, str] = field(default_factory=dict)
    """For each redacted field, the column with upstream's text. Reports and spot checks show what was removed."""


class NoOptions(Strict):
    """The policy or the options of a dataset that has none."""


@dataclass(frozen=True)
class Inputs(Generic[PolicyT, OptionsT]):
    """What a dataset's `draft` function is given."""

    snapshot: Snapshot
    policy: PolicyT
    options: OptionsT
    previewed: int | None = None
    """In a preview, how many items are shown. A draft may then leave out the others."""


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
    labels: Sequence[str] = ()
    """The classes, if the task lists none because the input decides them."""


@dataclass(frozen=True)
class Method(Generic[PolicyT, OptionsT]):
    """How a dataset is made: its sources, the function that drafts it, and its settings."""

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
    """All that `bioblind.build` needs to know about a dataset."""

    name: str
    task: Task
    method: Method[Any, Any]
    checks: Checks
    card: str
    """A Jinja template that extends "base.md"."""


def require_consistent(dataset: Dataset, draft: Draft) -> None:
    if fault := next(_faults(dataset, draft), None):
        raise InputError(f"The dataset {dataset.name!r} is declared wrongly: {fault}.")


def _faults(dataset: Dataset, draft: Draft) -> Iterator[str]:
    task, tables, items = dataset.task, draft.tables, draft.selection.kept
    if not re.fullmatch(r"\w[\w.-]*", dataset.name):
        yield "its name may have only letters, digits, dots, hyphens and underscores"
    if absent := [name for name in ("source_id", "label", "group") if items.schema.get(name) != pl.String]:
        yield f"its items need text in the columns {listing(absent)}"
    mains = [config for config in tables.configs if config.purpose == "main"]
    if len(mains) != 1:
        yield f"it needs one config with the purpose main, and has {len(mains)}"
    if task.labels and (unknown := set(items["label"].unique()) - set(task.labels)):
        yield f"its items have the labels {listing(sorted(map(repr, unknown)))}, not {listing(task.labels)}"

    key, columns = {*KEY_COLUMNS, *tables.key}, task.columns
    declared = [columns.gene, columns.swapped_gene, columns.choice_sizes, *columns.slices]
    matched_on = [name for split in tables.splits for name in split.matched_on]
    if absent := [name for name in [*declared, *matched_on] if name is not None and name not in key]:
        yield f"the key lacks the columns {listing(absent)}"
    if absent := [name for name in dataset.checks.baselines if name not in {*key, *mains[0].fields}]:
        yield f"the baselines {listing(absent)} are neither in the key nor in the main config"

    names = {*(config.name for config in tables.configs), *(task.recall.configs if task.recall else ())}
    for expectation in dataset.checks.questions:
        listed = [*expectation.get("only_in", []), *expectation.get("not_in", [])]
        if unknown := set(listed) - names:
            yield f"an expectation names the configs {listing(sorted(unknown))}, but it has {listing(sorted(names))}"
    if any({"only_in", "not_in"} & expectation.keys() for expectation in dataset.checks.answers):
        yield "an expectation on the key has only_in or not_in, which are for questions"

    if any(config.purpose == "blinded" for config in tables.configs):
        if columns.gene is None:
            yield "it has a blinded config, so its task must say which column holds the gene"
        elif columns.gene in items:
            genes = items.select(gene=pl.col(columns.gene).unique())
            if (nameless := genes.join(draft.names, on="gene", how="anti")["gene"].sort()).len():
                yield f"the scan would have no names to look for, for the genes {listing(nameless)}"
