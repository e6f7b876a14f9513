"""What changed between two releases of a dataset, and the version that follows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from bioblind._core.errors import InputError
from bioblind._dataset import ANSWERS
from bioblind._release.errata import ERRATUM
from bioblind._release.manifest import CARD, DROPPED, Change, parsed_version
from bioblind._release.reader import Release

Bump = Literal["none", "patch", "minor", "major"]

_UNLISTED = "not in the source, or in a part of it that is only counted"


@dataclass(frozen=True, kw_only=True)
class Diff:
    added: int
    removed: int
    relabelled: int
    reworded: int
    """In the main config, the first blinded one, or any step of the name test."""
    resplit: int
    bump: Bump
    configs: dict[str, dict[str, int]]
    """For each config that both have, how many items were `reworded`."""
    errata: list[dict[str, Any]]
    """Those of the new release that the old one lacks, or in which they had another outcome."""
    items: dict[str, list[dict[str, str]]]
    """The items behind each count, by `source_id`, with what changed."""


def compared_files(release: Release) -> Iterable[str]:
    yield from (CARD, DROPPED)
    yield from (release.table(ANSWERS, split).path for split in release.manifest.splits)
    yield from (release.table(config).path for config in release.manifest.question_configs)


def require_one_dataset(old: str, new: str) -> None:
    if old != new:
        raise InputError(f"Expected releases of one dataset, found {old} and {new}.")


def diff_of_rows(old: Release, new: Release) -> Diff:
    """Compare the rows of two releases, and not their cards."""
    require_one_dataset(old.manifest.dataset, new.manifest.dataset)
    configs = [name for name in new.manifest.question_configs if name in old.manifest.configs]
    scored = set(old.manifest.default_configs)
    before, after = _items(old, configs), _items(new, configs)
    both = after.join(before, on="item_id", suffix="_old")
    items = _changed_items(before, after, both, new, [name for name in configs if name in scored])

    breaks_scores = items["removed"] or items["relabelled"] or items["reworded"] or not scored <= set(configs)
    earlier_errata = {erratum.source_id: erratum for erratum in old.manifest.errata}
    return Diff(
        **{kind: len(changed) for kind, changed in items.items()},
        bump="major" if breaks_scores else "minor" if old.manifest.digest != new.manifest.digest else "none",
        configs={name: {"reworded": both.filter(_differs(f"{name} id")).height} for name in configs},
        errata=[
            erratum.model_dump() for erratum in new.manifest.errata if erratum != earlier_errata.get(erratum.source_id)
        ],
        items=items,
    )


def _changed_items(
    before: pl.DataFrame, after: pl.DataFrame, both: pl.DataFrame, new: Release, configs: Sequence[str]
) -> dict[str, list[dict[str, str]]]:
    named = ["source_id", *(["gene"] if "gene" in before and "gene" in after else [])]
    dropped = new.read(DROPPED).unique("source_id", keep="first", maintain_order=True)
    removed = before.join(after, on="item_id", how="anti").join(dropped, on="source_id", how="left", suffix="_dropped")
    errata = {
        erratum.source_id: f"{ERRATUM}: {erratum.reason}"
        for erratum in new.manifest.errata
        if erratum.outcome != "stale"
    }
    by_erratum = pl.col("source_id").replace_strict(errata, default=None, return_dtype=pl.String)
    reworded_in = pl.concat_list(pl.when(_differs(f"{name} id")).then(pl.lit(name)) for name in configs)
    changes = {
        "added": after.join(before, on="item_id", how="anti").select(*named, "label"),
        "removed": removed.select(*named, reason=pl.coalesce(by_erratum, "reason", pl.lit(_UNLISTED))),
        "relabelled": both.filter(_differs("label")).select(
            *named, old="label_old", new="label", reason=by_erratum.fill_null("upstream")
        ),
        "reworded": both.select(*named, configs=reworded_in.list.join(", ")).filter(pl.col("configs") != ""),
        "resplit": both.filter(_differs("splits")).select(*named, old="splits_old", new="splits"),
    }
    return {
        kind: items.sort(pl.col("source_id").str.len_bytes(), "source_id").to_dicts() for kind, items in changes.items()
    }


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
    key = release.rows(ANSWERS).select("item_id", "source_id", "label", "^gene$")
    return key.with_columns(*ids, splits=pl.concat_list(member_of).list.join(", "))


def next_version(last: str, bump: Bump) -> str:
    major, minor, patch = parsed_version(last)
    if bump == "major":
        return f"{major + 1}.0.0"
    return f"{major}.{minor + 1}.0" if bump == "minor" else f"{major}.{minor}.{patch + 1}"


def with_history(release: Release, previous: Release, version: str | None) -> Release:
    """Record what changed since the previous release, after that one's own history. This sets any unset version."""
    found, last = diff_of_rows(previous, release.with_file_hashes()), previous.manifest.version
    version = version or next_version(last, found.bump)
    counts = {kind: len(found.items[kind]) for kind in ("added", "removed", "relabelled", "reworded")}
    change = Change(version=version, previous=last, bump="patch" if found.bump == "none" else found.bump, **counts)
    return release.updated(version=version, history=[change, *previous.manifest.history])
