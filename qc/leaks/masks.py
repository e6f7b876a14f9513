"""The masks in a text, and what stood in their place."""

import difflib
import re

import polars as pl

from bioblind._dataset import GENE_MASK, TEXT_MASK

MASK = rf"\b[A-Z]{{4,}}-[U-Z]\b|{re.escape(GENE_MASK)}|{re.escape(TEXT_MASK)}"
"""Finds the masks of any dataset, such as COMPOUND-X, to count or highlight them. The scan goes by a release's own."""

_TOKEN = re.compile(rf"{MASK}|\w+|[^\w\s]")
_DENSITY_BINS = {"none": 0, "to 5%": 0.05, "to 10%": 0.1, "to 20%": 0.2, "to 30%": 0.3, "over 30%": float("inf")}


def mask_count(texts: pl.Series) -> pl.Series:
    return texts.str.count_matches(MASK)


def density(texts: pl.Series) -> dict[str, int]:
    """Count how many texts have each share of masks among their words."""
    share = mask_count(texts) / texts.str.count_matches(r"\S+").clip(lower_bound=1)
    up_to = [0, *(int((share <= most).sum()) for most in _DENSITY_BINS.values())]
    return {name: up_to[n + 1] - up_to[n] for n, name in enumerate(_DENSITY_BINS)}


def removed(before: str, after: str) -> list[str]:
    """Find the stretches of `before` that were masked or taken out."""
    old, new = (list(_TOKEN.finditer(text)) for text in (before, after))
    matcher = difflib.SequenceMatcher(None, [token[0] for token in old], [token[0] for token in new], autojunk=False)
    stretches = (
        before[old[start].start() : old[end - 1].end()].strip(" .,;")
        for change, start, end, _, _ in matcher.get_opcodes()
        if change in ("replace", "delete")
    )
    return list(filter(None, stretches))
