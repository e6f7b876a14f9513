"""Dividing a dataset into a published and a held-out release, and finding the one that belongs to the other."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from bioblind._core.errors import InputError
from bioblind._core.hashing import hashed
from bioblind._dataset.declaration import Draft
from bioblind._dataset.task import Columns
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import MANIFEST, Erratum, Manifest, Side, read_manifest
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument

DEFAULT_SHARE = 0.2
OTHER_PART = "other_part"
"""The reason under which a part's funnel counts the items of the other."""

_DIGITS = 12


def is_held_out(columns: Columns, share: float) -> pl.Expr:
    """Tell an item's side by the hash of its unit's id alone, so that it stays there as the dataset grows."""
    drawn = hashed("holdout", columns.unit or "source_id", _DIGITS).str.to_integer(base=16)
    return drawn.lt(share * 16**_DIGITS)


def part_of(draft: Draft, is_member: pl.Expr, gene: str | None, others: pl.Series) -> Draft:
    """Keep one side of a draft, with no trace of the `source_id` of any of the `others`."""
    whole = draft.selection
    items = whole.kept.filter(is_member)
    if items.is_empty():
        raise InputError(f"Of the {whole.kept.height:,} items, chance left none in one part. Leave out --holdout.")
    if "swapped_item_id" in items:
        donor = pl.col("swapped_item_id")
        items = items.with_columns(pl.when(donor.is_in(items["item_id"].implode())).then(donor))
    selection = replace(
        whole,
        kept=items,
        dropped=whole.dropped.filter(~pl.col("source_id").is_in(others.implode()).fill_null(False)),
        counts={**whole.counts, OTHER_PART: whole.kept.height - items.height},
    )
    names = draft.names.filter(pl.col("gene").is_in(items[gene].implode())) if gene else draft.names
    return replace(draft, selection=selection, names=names)


def chosen_share(is_wanted: bool, share: float | None, previous: Manifest | None) -> float | None:
    """Settle the share to hold out. It is the previous version's, so that no item changes sides."""
    if share is not None and not 0 < share < 1:
        raise InputError(f"Expected a share to hold out between 0 and 1, such as {DEFAULT_SHARE}, found {share}.")
    if previous is None:
        if share is not None and not is_wanted:
            raise InputError("--holdout-share needs --holdout, with a folder for the held-out part.")
        return (share or DEFAULT_SHARE) if is_wanted else None
    if previous.holdout and previous.holdout.side == "held_out":
        raise InputError("--previous is a held-out part. Give the published one.")
    before = previous.holdout_share
    if before is None and (is_wanted or share):
        raise InputError(f"Version {previous.version} held nothing out, so its items are public. Leave out --holdout.")
    if share not in (None, before):
        raise InputError(f"Version {previous.version} held out {before}, and another share would move items. Keep it.")
    return before


def all_errata(manifest: Manifest, holdout: PathArgument | None) -> Sequence[Erratum]:
    """List a release's errata. Those on held-out items stand only in that part, which must then be in `holdout`."""
    if not (manifest.holdout and manifest.holdout.other_errata):
        return manifest.errata
    other = read_manifest(Path(holdout)) if holdout is not None and Path(holdout, MANIFEST).is_file() else None
    if other is None or other.digest != manifest.holdout.other_digest:
        raise InputError(
            f"Version {manifest.version} has errata that only its held-out part lists, and they would be lost. "
            "Give --holdout a folder that holds that part, or a copy of it."
        )
    return other.errata


def folders_of(side: Side, own: Path, other: Path | None) -> dict[Side, Path]:
    """Say where each part goes, if `own` is for this side."""
    other_side: Side = "held_out" if side == "published" else "published"
    return {side: own} | ({other_side: other} if other else {})


def require_apart(out: Path, holdout: Path) -> None:
    first, second = out.resolve(), holdout.resolve()
    if first.is_relative_to(second) or second.is_relative_to(first):
        raise InputError(f"The held-out part needs a folder of its own, apart from {out}. Choose another --holdout.")


def open_holdout(name: PathArgument | None, published: Release) -> Release | None:
    """Open the held-out part of a release, if one is named."""
    if name is None:
        return None
    part, held_out = published.manifest.holdout, open_release(name)
    if part is None or part.side != "published":
        raise InputError("--holdout needs the published part of a release that was built with it. Leave it out.")
    if held_out.manifest.digest != part.other_digest:
        raise InputError(f"{name} is not the held-out part of this version of {published.manifest.dataset}.")
    return held_out
