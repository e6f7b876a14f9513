"""Items before and after redaction and blinding."""

import polars as pl

from bioblind._release.manifest import ORIGINALS
from bioblind._release.reader import Release
from bioblind.qc.leaks.masks import mask_count
from bioblind.qc.report.records import Example

UPSTREAM = "upstream"

_FIRST_ITEMS = 5000
_EACH = 2


def before_and_after(release: Release) -> list[Example]:
    """For each redacted field, the texts with the most masks in the main and in the first blinded config."""
    main, *blinded = release.manifest.headline_configs
    originals = release.read(ORIGINALS)
    examples = {}
    for field in originals.drop("item_id").columns:
        texts, *others = (
            release.read(release.table(name).path, ["item_id", field], _FIRST_ITEMS).rename({field: name})
            for name in (main, *blinded)
        )
        for other in [*others, originals.select("item_id", pl.col(field).alias(UPSTREAM))]:
            texts = texts.join(other, on="item_id", how="left", maintain_order="left")
        texts = texts.select("item_id", pl.coalesce(UPSTREAM, main), main, *blinded).drop_nulls()
        texts = texts.unique(UPSTREAM, keep="first", maintain_order=True)
        for name in (main, *blinded):
            counts = mask_count(texts[name]).clip(upper_bound=3)  # more would only favour long texts
            ranked = (
                texts.with_columns(masks=counts).filter(counts > 0).sort("masks", descending=True, maintain_order=True)
            )
            for row in ranked.head(_EACH).drop("masks").iter_rows(named=True):
                item_id = row.pop("item_id")
                examples[item_id, field] = Example(item_id=item_id, field=field, texts=row)
    return list(examples.values())
