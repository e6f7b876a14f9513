"""Errata: a maintainer's table of items to drop or to relabel, applied to a builder's items."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from bioblind._core.errors import InputError, listing, nearest
from bioblind._core.progress import log
from bioblind._dataset import OTHER_IDS
from bioblind._dataset.selection import Selection
from bioblind._dataset.task import Task
from bioblind._io.foreign import read_file
from bioblind._io.rendering import one_line
from bioblind._io.tables.cells import require
from bioblind._io.tables.layout import Layout, header_key
from bioblind._release.manifest import Erratum

ERRATUM = "erratum"
"""The reason under which the funnel counts the items that errata drop."""
COLUMNS = ("source_id", "label", "reason")

_LAYOUT = Layout("a table of errata", {name: [name] for name in COLUMNS}, advice="An empty label drops the item.")
_SHIELDED = re.compile(r"^'(?=[-=+@])")  # so that a spreadsheet takes a cell for text


def read_errata(path: Path) -> list[Erratum]:
    rows = read_file(path, _LAYOUT).with_columns(pl.col("source_id").str.replace(r"^(\d+)[.,]0$", "$1"))
    source_id = pl.col("source_id")
    require(rows, source_id.is_not_null(), "source_id", path, "an item's source_id, as the key gives it")
    require(rows, source_id.is_first_distinct(), "source_id", path, "an item that no earlier row names")
    require(rows, pl.col("reason").is_not_null(), "reason", path, "a reason, which the card prints")
    return [
        Erratum(source_id=_SHIELDED.sub("", item), label=label and _SHIELDED.sub("", label), reason=one_line(reason))
        for item, label, reason in rows.select(COLUMNS).iter_rows()
    ]


def merged(earlier: Iterable[Erratum], given: Iterable[Erratum]) -> list[Erratum]:
    """Carry on every earlier erratum, since an absent item may return. Only those on new items have no outcome."""
    by_item = {erratum.source_id: erratum for erratum in earlier}
    for erratum in given:
        known = by_item.get(erratum.source_id)
        by_item[erratum.source_id] = erratum.model_copy(update={"outcome": known and known.outcome})
    return [by_item[source_id] for source_id in sorted(by_item)]


def apply_errata(selection: Selection, errata: Sequence[Erratum], task: Task) -> tuple[Selection, list[Erratum]]:
    """Drop and relabel items. Return the errata too, each with its outcome."""
    if not errata:
        return selection, []
    source_id = pl.col("source_id")
    errata = _under_source_ids(errata, selection.kept)
    named = selection.kept.filter(source_id.is_in([erratum.source_id for erratum in errata]))
    upstream = dict(named["source_id", "label"].rows())
    if unknown := [new.source_id for new in errata if new.outcome is None and new.source_id not in upstream]:
        meant = nearest(unknown[0], selection.kept["source_id"].to_list())
        raise InputError(
            f"These new errata match no item: {listing(map(repr, unknown), 20)}. Give each item's source_id as the key "
            f"has it{f', such as {meant!r}' if meant else ''}, or remove the row."
        )
    judged = [_judged(erratum, upstream.get(erratum.source_id), task.labels) for erratum in errata]
    if stale := [erratum.source_id for erratum in judged if erratum.outcome == "stale"]:
        log.warning("These errata do nothing while the item is gone or has that label: %s.", listing(stale, 20))

    reasons = {erratum.source_id: erratum.reason for erratum in judged if erratum.outcome == "dropped"}
    corrections = {erratum.source_id: erratum.label for erratum in judged if erratum.outcome == "corrected"}
    has_pairs = task.clean is not None and task.clean.basis == "pairs"
    if corrections and (task.columns.choices or task.reply.required or has_pairs):
        raise InputError(
            f"The errata on {listing(corrections)} change a label, but the rest of this dataset's key follows from it, "
            "and would then contradict it. Leave the label empty, which drops the item."
        )
    selection = selection.with_columns(
        **{
            column: source_id.replace_strict(corrections, default=pl.col(column), return_dtype=pl.String)
            for column in ("label", *task.columns.restating_label)
        }
    )
    return selection.drop(ERRATUM, source_id.is_in(list(reasons)), source_id.replace(reasons)), judged


def _under_source_ids(errata: Sequence[Erratum], items: pl.DataFrame) -> list[Erratum]:
    """Give each erratum its item's `source_id`, where it has another id of that item. A new one replaces an older."""
    if OTHER_IDS not in items:
        return list(errata)
    wanted = {erratum.source_id for erratum in errata} - set(items["source_id"])
    others = items.select(OTHER_IDS, "source_id").explode(OTHER_IDS).filter(pl.col(OTHER_IDS).is_in(wanted)).unique()
    if not (shared := others.filter(pl.col(OTHER_IDS).is_duplicated()).sort(pl.all())).is_empty():
        meant = shared.filter(pl.col(OTHER_IDS) == shared[OTHER_IDS][0])["source_id"]
        raise InputError(
            f"The erratum on {shared[OTHER_IDS][0]!r} fits several items: {listing(map(repr, meant))}. Name one."
        )
    renamed = dict(others.rows())
    by_item = {
        renamed.get(erratum.source_id, erratum.source_id): erratum
        for erratum in sorted(errata, key=lambda erratum: erratum.outcome is None)
    }
    return [by_item[item].model_copy(update={"source_id": item}) for item in sorted(by_item)]


def _judged(erratum: Erratum, was: str | None, labels: Sequence[str]) -> Erratum:
    label = None if erratum.label is None else label_among(erratum.label, labels)
    if erratum.label is not None and label is None:
        raise InputError(
            f"The erratum on {erratum.source_id} has the label {erratum.label!r}, expected "
            f"{f'one of {listing(labels)}, or ' if labels else ''}an empty one, which drops the item."
        )
    outcome = "stale" if was in (None, label) else "corrected" if label else "dropped"
    return erratum.model_copy(update={"label": label, "outcome": outcome, "was": was})


def label_among(typed: str, labels: Sequence[str]) -> str | None:
    """Find the label that a person has typed, in any case and punctuation."""
    alike = [label for label in labels if header_key(label) == header_key(typed)]
    return typed if typed in labels else alike[0] if len(alike) == 1 and header_key(typed) else None


def withheld(errata: Sequence[Erratum]) -> list[Erratum]:
    """Say only that there are errata, for a copy without the key. Which items they correct would reveal labels."""
    return [Erratum(source_id="", label=None, reason="", outcome="withheld")] if errata else []
