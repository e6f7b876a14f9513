"""One item to show, on the card and in the demo."""

import polars as pl

from bioblind._dataset.conventions import GENE_MASK, TEXT_MASK
from bioblind._release.reader import Release

_FIRST_ROWS = 500


def example_item(release: Release) -> dict[str, dict[str, str]]:
    """An early item with masks to show: its non-empty fields in the main and the first blinded config."""
    configs, shown = release.manifest.configs, release.manifest.headline_configs
    rows = {name: release.read(release.table(name).path, configs[name].fields, _FIRST_ROWS) for name in shown}
    text = pl.concat_str(pl.col(pl.String))
    masks = text.str.count_matches(GENE_MASK).clip(upper_bound=2) * 2 + text.str.contains(TEXT_MASK, literal=True)
    chosen = rows[shown[-1]].select(masks.arg_max()).item()
    return {
        name: {
            field: " | ".join(value) if isinstance(value, list) else value
            for field, value in table.row(chosen, named=True).items()
            if value
        }
        for name, table in rows.items()
    }
