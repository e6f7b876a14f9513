"""Choosing the items for a spot check, and what a reviewer sees of each."""

import polars as pl

from bioblind._core.hashing import hashed
from bioblind._dataset.conventions import ANSWERS
from bioblind._io.foreign import as_text
from bioblind._release.manifest import ORIGINALS
from bioblind._release.reader import Release
from bioblind.qc.leaks.masks import MASK, removed

_DIGITS = 12


def sample_items(release: Release, count: int, seed: int) -> list[str]:
    """The labels take turns. Within a label, each mask adds to an item's chance as much as the item itself has."""
    config = release.manifest.headline_configs[-1]
    shown = as_text(release.checked_rows(config, columns=release.manifest.configs[config].fields))
    inside_text = (pl.col(name).str.replace(f"^(?:{MASK})$", "").str.count_matches(MASK) for name in shown.columns)
    uniform = (hashed(f"spot check {seed}", "item_id", _DIGITS).str.to_integer(base=16) + 1) / 16**_DIGITS
    return (
        release.checked_rows(ANSWERS, columns=["item_id", "label"])
        .with_columns(weight=shown.select(1 + pl.sum_horizontal(inside_text)).to_series())
        .sort(-uniform.log() / pl.col("weight"))  # weighted sampling, after Efraimidis and Spirakis
        .sort(pl.int_range(pl.len()).over("label"), maintain_order=True)
        .head(count)
        .sort(hashed(f"sheet order {seed}", "item_id"))["item_id"]  # so that a row's place says nothing of its label
        .to_list()
    )


def side_by_side(release: Release, item_ids: list[str]) -> list[tuple[str, str, str]]:
    """Each item's main text, its blinded text and what was removed.

    Each starts with a field's name or a quotation mark, so no spreadsheet takes it for a formula or a date.
    """

    def chosen(rows: pl.DataFrame) -> dict[str, dict[str, str | None]]:
        texts = as_text(rows.filter(pl.col("item_id").is_in(item_ids)))
        return {row.pop("item_id"): row for row in texts.iter_rows(named=True)}

    manifest = release.manifest
    views = [
        chosen(release.rows(name, columns=["item_id", *manifest.configs[name].fields]))
        for name in manifest.headline_configs
    ]
    originals = chosen(release.read(ORIGINALS))
    cells = []
    for item_id in item_ids:
        main, blinded = views[0][item_id], views[-1][item_id]
        upstream = main | {name: text for name, text in originals.get(item_id, {}).items() if text is not None}
        gone = [
            part for name, text in upstream.items() for part in removed(text or "", blinded.get(name) or "") if part
        ]
        cells.append((_lines(main), _lines(blinded), ", ".join(f"\u201c{part}\u201d" for part in dict.fromkeys(gone))))
    return cells


def _lines(fields: dict[str, str | None]) -> str:
    return "\n".join(f"{name}: {text}" for name, text in fields.items() if text)
