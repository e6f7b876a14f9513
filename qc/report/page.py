"""report.html: the report as one page that needs nothing from outside, with items before and after masking."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl
from markupsafe import Markup, escape

from bioblind._dataset import ANSWERS, LOOKALIKE
from bioblind._io.foreign import as_text
from bioblind._io.rendering import render_page
from bioblind._io.writing import write_record, write_text
from bioblind._release.manifest import ORIGINALS
from bioblind._release.reader import Release
from bioblind.qc import gate
from bioblind.qc.leaks.masks import MASK, mask_count, removed
from bioblind.qc.report.records import Example, Report
from bioblind.qc.shortcuts import overlap
from bioblind.qc.shortcuts.choices import METHODS
from bioblind.qc.shortcuts.scores import clearest_first

_LONGEST_TEXT = 900

UPSTREAM = "upstream"

_FIRST_ITEMS = 5000
_EACH = 2


def write_report(report: Report, folder: Path) -> None:
    filters: dict[str, Callable[..., object]] = {
        "marked": _marked,
        "masks": _with_masks_marked,
        "removed": removed,
        "clearest_first": clearest_first,
    }
    template = "report.html" if report.digest else "table.html"
    page = render_page(
        __package__, template, filters, report=report, gate=gate, near_ratio=overlap.NEAR_RATIO, methods=METHODS
    )
    write_record(report, folder / "report.json")
    write_text(page, folder / "report.html")


def _with_masks_marked(text: str) -> Markup:
    return _marked(text, re.findall(MASK, text), "mask")


def _marked(text: str, matches: Sequence[str] = (), style: str = "leak") -> Markup:
    """Escape a text and highlight the matches. A long one is cut to the stretch around the first."""
    spellings = sorted(set(filter(None, matches)), key=lambda match: (-len(match), match))
    pattern = "|".join(re.escape(match).replace(r"\ ", "[ _]") for match in spellings)
    whole_words = re.compile(rf"(?<![A-Za-z0-9])({pattern or '(?!)'})(?![A-Za-z0-9])")
    if len(text) > _LONGEST_TEXT:
        first = whole_words.search(text)
        start = max(0, first.start() - _LONGEST_TEXT // 2) if first else 0
        text = (
            "\u2026" * bool(start)
            + text[start : start + _LONGEST_TEXT]
            + "\u2026" * (start + _LONGEST_TEXT < len(text))
        )
    mark = Markup('<mark class="{}">{}</mark>')
    return Markup().join(
        mark.format(style, part) if n % 2 else escape(part) for n, part in enumerate(whole_words.split(text))
    )


def whole_item(release: Release) -> dict[str, str]:
    """Write out one early item in every config. One with a look-alike goes first."""
    configs = release.manifest.question_configs
    key = release.read(release.table(ANSWERS).path, rows=_FIRST_ITEMS)
    place = key[LOOKALIKE].is_not_null().arg_max() or 0 if LOOKALIKE in key else 0
    rows = {name: release.read(release.table(name).path, config.fields, place + 1) for name, config in configs.items()}
    return {
        name: "\n".join(f"{field}: {text}" for field, text in as_text(shown.tail(1)).row(0, named=True).items() if text)
        for name, shown in rows.items()
    }


def before_and_after(release: Release) -> list[Example]:
    """Choose each redacted field's texts with the most masks, in the main and in the first blinded config."""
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
