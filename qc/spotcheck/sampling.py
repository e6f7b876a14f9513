"""Choosing the items of a spot check, and writing out what a model is shown of each."""

from collections.abc import Sequence

import polars as pl

from bioblind._core.hashing import hashed
from bioblind._dataset import ANSWERS, LOOKALIKE, OLDER, PAIR
from bioblind._io.foreign import as_text
from bioblind._release.manifest import ORIGINALS
from bioblind._release.reader import Release
from bioblind.qc.leaks.masks import MASK, removed

_DIGITS = 12
_WEIGHT_OF_A_LOOKALIKE = 2


def sample_items(release: Release, count: int, seed: int, split: str | None) -> list[str]:
    """Draw the items for a sheet: from a split, or else from those that `run` asks, and the others only to fill it.

    The labels take turns. Within a label, each mask adds to an item's chance, and so does a look-alike.
    """
    config = release.manifest.headline_configs[-1]
    shown = as_text(release.checked_rows(config, columns=release.manifest.configs[config].fields))
    inside_text = (pl.col(name).str.replace(f"^(?:{MASK})$", "").str.count_matches(MASK) for name in shown.columns)
    uniform = (hashed(f"spot check {seed}", "item_id", _DIGITS).str.to_integer(base=16) + 1) / 16**_DIGITS
    manifest, key = release.manifest, release.checked_rows(ANSWERS)
    asked = {manifest.recommended_split, manifest.clean_split, manifest.clean_split and OLDER} & manifest.splits.keys()
    members = pl.concat(release.rows(ANSWERS, str(name), ["item_id"]) for name in ([split] if split else asked))
    is_member = pl.col("item_id").is_in(members["item_id"].implode())
    for_lookalike = _WEIGHT_OF_A_LOOKALIKE * pl.col(LOOKALIKE).is_not_null() if LOOKALIKE in key else 0
    return (
        key.with_columns(weight=for_lookalike + pl.lit(shown.select(1 + pl.sum_horizontal(inside_text)).to_series()))
        .filter(is_member | (split is None))
        .sort(-uniform.log() / pl.col("weight"))  # weighted sampling, after Efraimidis and Spirakis
        .filter(pl.coalesce(f"^{PAIR}$", "item_id").is_first_distinct())  # a row shows both halves
        .sort(~is_member, pl.int_range(pl.len()).over(is_member, "label"), maintain_order=True)
        .head(count)
        .sort(hashed(f"sheet order {seed}", "item_id"))["item_id"]  # so that a row's place says nothing of its label
        .to_list()
    )


def side_by_side(release: Release, item_ids: list[str]) -> list[tuple[str, str, str]]:
    """Give each item's main text, its blinded text and what was removed.

    Each starts with a field's name or a quotation mark, so no spreadsheet takes it for a formula or a date.
    """
    views = [_fields_in(release, name, item_ids) for name in release.manifest.headline_configs]
    originals = _by_item(release.read(ORIGINALS), item_ids)
    cells = []
    for item_id in item_ids:
        main, blinded = views[0][item_id], views[-1][item_id]
        upstream = main | {name: text for name, text in originals.get(item_id, {}).items() if text is not None}
        gone = [
            part for name, text in upstream.items() for part in removed(text or "", blinded.get(name) or "") if part
        ]
        cells.append((_lines(main), _lines(blinded), ", ".join(f"\u201c{part}\u201d" for part in dict.fromkeys(gone))))
    return cells


def name_test_steps(release: Release, item_ids: list[str]) -> list[str]:
    """Write out each step of the name test in which an item is asked. A later step lists only what it changes."""
    shown: dict[str, list[str]] = {item_id: [] for item_id in item_ids}
    before: dict[str, dict[str, str | None]] = {}
    for step in release.manifest.name_test:
        asked = release.asked_items(step.config)
        for item_id, fields in _fields_in(release, step.config, asked.filter(asked.is_in(item_ids)).to_list()).items():
            changed = {name: text for name, text in fields.items() if text != before.get(item_id, {}).get(name)}
            shown[item_id].append(f"{step.title}\n{_lines(changed)}")
            before[item_id] = fields
    return ["\n\n".join(steps) for steps in shown.values()]


def other_halves(release: Release, item_ids: list[str]) -> list[str]:
    """Give the main text of the other half of each item's evidence pair, if it has one."""
    if PAIR not in release.columns(ANSWERS):
        return [""] * len(item_ids)
    halves = release.rows(ANSWERS, columns=["item_id", PAIR])
    both = halves.filter(pl.col("item_id").is_in(item_ids)).join(halves, on=PAIR, suffix="_other")
    others = dict(both.filter(pl.col("item_id") != pl.col("item_id_other")).drop(PAIR).rows())
    texts = _fields_in(release, release.manifest.main_config, list(others.values()))
    return [_lines(texts[others[item_id]]) if item_id in others else "" for item_id in item_ids]


def _fields_in(release: Release, config: str, item_ids: Sequence[str]) -> dict[str, dict[str, str | None]]:
    return _by_item(release.rows(config, columns=["item_id", *release.manifest.configs[config].fields]), item_ids)


def _by_item(rows: pl.DataFrame, item_ids: Sequence[str]) -> dict[str, dict[str, str | None]]:
    texts = as_text(rows.filter(pl.col("item_id").is_in(item_ids)))
    return {row.pop("item_id"): row for row in texts.iter_rows(named=True)}


def _lines(fields: dict[str, str | None]) -> str:
    return "\n".join(f"{name}: {text}" for name, text in fields.items() if text)
