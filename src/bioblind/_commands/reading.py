"""Reading releases: verifying one, loading its questions with their answers, and comparing two."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import polars as pl

from bioblind._core.errors import InputError
from bioblind._dataset import ANSWERS, TEST
from bioblind._release.freezing import as_arrow
from bioblind._release.hub.opening import open_release
from bioblind._release.integrity import faults_of
from bioblind._release.manifest import CARD, DROPPED
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import PathArgument
from bioblind.cards.render import without_stamps

if TYPE_CHECKING:
    from datasets import Dataset


Bump = Literal["none", "patch", "minor", "major"]

_UNLISTED = "not in the source, or in a part of it that is only counted"


@dataclass(frozen=True, kw_only=True)
class Verification:
    passed: bool
    dataset: str
    version: str
    digest: str
    key_digest: str
    faults: dict[str, str]
    """Each file that differs from the manifest, and how."""


def verify(release: PathArgument) -> Verification:
    """Check every file against its hash, and every table's rows against the digests."""
    opened = open_release(release, with_key=False)
    faults, manifest = faults_of(opened), opened.manifest
    return Verification(
        passed=not faults,
        dataset=manifest.dataset,
        version=manifest.version,
        digest=manifest.digest,
        key_digest=manifest.key_digest,
        faults=faults,
    )


def load(release: PathArgument, config: str = "main", split: str = TEST) -> "Dataset":
    """Load a config's rows joined to the key, after checking both against the release's digest.

    A key column with the name of a field, such as the unmasked `gene`, gets the prefix `key_`.
    """
    from datasets import Dataset

    opened = open_release(release, needs=lambda found: {found.table(name, split).path for name in (config, ANSWERS)})
    rows = opened.checked_rows(config, split)
    if config != ANSWERS:
        key = opened.checked_rows(ANSWERS, split)
        key = key.rename({name: f"key_{name}" for name in key.columns if name in rows and name != "item_id"})
        rows = rows.join(key, on="item_id", maintain_order="left")
    return Dataset(as_arrow(rows))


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
    """List the items that changed between two releases, and the version bump that follows.

    The bump is major if an item was removed, relabelled or reworded, so that scores no longer compare.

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


def compared_files(release: Release) -> Iterable[str]:
    yield from (CARD, DROPPED)
    yield from (release.table(ANSWERS, split).path for split in release.manifest.splits)
    yield from (release.table(config).path for config in release.manifest.headline_configs)


def changed_items(old: Release, new: Release) -> dict[str, pl.DataFrame]:
    configs = [name for name in old.manifest.headline_configs if name in new.manifest.configs]
    before, after = _items(old, configs), _items(new, configs)
    named = ["source_id", *(["gene"] if "gene" in before and "gene" in after else [])]
    both = after.join(before, on="item_id", suffix="_old")
    reasons = new.read(DROPPED).unique("source_id", keep="first", maintain_order=True)
    removed = before.join(after, on="item_id", how="anti").join(reasons, on="source_id", how="left")
    reworded_in = pl.concat_list(pl.when(_differs(f"{name} id")).then(pl.lit(name)) for name in configs)
    changes = {
        "added": after.join(before, on="item_id", how="anti").select(*named, "label"),
        "removed": removed.select(*named, pl.col("reason").fill_null(_UNLISTED)),
        "relabelled": both.filter(_differs("label")).select(*named, old="label_old", new="label"),
        "reworded": both.select(*named, configs=reworded_in.list.join(", ")).filter(pl.col("configs") != ""),
        "resplit": both.filter(_differs("splits")).select(*named, old="splits_old", new="splits"),
    }
    return {kind: items.sort(pl.col("source_id").str.len_bytes(), "source_id") for kind, items in changes.items()}


def _differs(column: str) -> pl.Expr:
    return pl.col(column).ne_missing(pl.col(f"{column}_old"))


def _items(release: Release, configs: list[str]) -> pl.DataFrame:
    release.require_intact(release.file_faults(name for name in compared_files(release) if name != CARD))
    member_of = [
        pl.when(pl.col("item_id").is_in(release.rows(ANSWERS, split)["item_id"].implode())).then(pl.lit(split))
        for split in sorted(release.manifest.splits)
    ]
    # All configs have the key's row order, and an `id` changes exactly when its prompt does.
    ids = [release.rows(name, columns=["id"])["id"].alias(f"{name} id") for name in configs]
    return release.rows(ANSWERS).with_columns(*ids, splits=pl.concat_list(member_of).list.join(", "))
