"""report.html: the report as one page that needs nothing from outside."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from markupsafe import Markup, escape

from bioblind._io.pages import render_page
from bioblind._io.writing import write_record, write_text
from bioblind.qc import gate
from bioblind.qc.leaks.masks import MASK, removed
from bioblind.qc.report.records import Report
from bioblind.qc.shortcuts import overlap

_LONGEST_TEXT = 900


def write_report(report: Report, folder: Path) -> None:
    filters: dict[str, Callable[..., object]] = {
        "marked": _marked,
        "masks": _with_masks_marked,
        "removed": removed,
    }
    page = render_page(__package__, "report.html", filters, report=report, gate=gate, near_ratio=overlap.NEAR_RATIO)
    write_record(report, folder / "report.json")
    write_text(page, folder / "report.html")


def _with_masks_marked(text: str) -> Markup:
    return _marked(text, re.findall(MASK, text), "mask")


def _marked(text: str, matches: Sequence[str] = (), style: str = "leak") -> Markup:
    """The text, escaped, with the matches highlighted. A long text is cut to the stretch around the first."""
    spellings = sorted(set(filter(None, matches)), key=lambda match: (-len(match), match))
    pattern = "|".join(re.escape(match).replace(r"\ ", "[ _]") for match in spellings)
    whole_words = re.compile(rf"(?<![^\W_])({pattern or '(?!)'})(?![^\W_])")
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
