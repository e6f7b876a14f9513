"""Comparing two releases."""

from dataclasses import dataclass
from typing import Literal

from bioblind._core.errors import InputError
from bioblind._release.changes import changed_items, compared_files
from bioblind._release.hub.opening import open_release
from bioblind._release.manifest import CARD
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument
from bioblind.cards.render import without_stamps

Bump = Literal["none", "patch", "minor", "major"]


@dataclass(frozen=True, kw_only=True)
class Diff:
    added: int
    removed: int
    relabelled: int
    reworded: int
    resplit: int
    bump: Bump
    items: dict[str, list[dict[str, str]]]
    """The items behind each count, by `source_id`, with what changed."""


def diff(old: PathArgument, new: PathArgument) -> Diff:
    """The bump is major if an item was removed, relabelled or reworded, so that scores no longer compare.

    It is minor for any other change to the rows, and patch if only the card changed.
    """
    return diff_of(open_release(old, needs=compared_files), open_release(new, needs=compared_files))


def diff_of(old: Release, new: Release) -> Diff:
    if old.manifest.dataset != new.manifest.dataset:
        raise InputError(f"Expected releases of one dataset, found {old.manifest.dataset} and {new.manifest.dataset}.")
    items = {kind: changed.to_dicts() for kind, changed in changed_items(old, new).items()}
    bump: Bump
    if items["removed"] or items["relabelled"] or items["reworded"]:
        bump = "major"
    elif old.manifest.digest != new.manifest.digest:
        bump = "minor"
    else:
        bump = "patch" if _card(old) != _card(new) else "none"
    return Diff(**{kind: len(changed) for kind, changed in items.items()}, bump=bump, items=items)


def _card(release: Release) -> str:
    return without_stamps((release.folder / CARD).read_text(encoding="utf-8"))
