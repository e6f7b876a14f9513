"""What changed between two releases, item by item."""

from collections.abc import Iterable

import polars as pl

from bioblind._dataset.conventions import ANSWERS
from bioblind._release.manifest import CARD, DROPPED
from bioblind._release.reader import Release

_UNLISTED = "not in the source, or in a part of it that is only counted"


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
