"""Redaction must not become the leak: neither the number nor the places of masks may predict the label."""

import polars as pl

from bioblind._dataset.conventions import GENE_MASK, TEXT_MASK
from bioblind.qc.report.records import Score
from bioblind.qc.shortcuts.folds import binned, codes
from bioblind.qc.shortcuts.scores import AnswerKey
from bioblind.qc.shortcuts.search import whole_entries

MOST_ITEMS = 50_000

_KINDS = {"redaction": TEXT_MASK, "gene_mask": GENE_MASK}
_REMEDIES = {
    "redaction": 'Remove whole sentences, which leaves no mark. In a recipe, set redact_by = "sentence"',
    "gene_mask": 'Remove the sentences that name the gene. In a recipe, set blind_by = "sentence"',
}
_PLACES = 10


def mask_controls(texts: pl.DataFrame, key: AnswerKey) -> dict[str, Score]:
    """For each kind of mask that occurs. A field that is the same for every item says nothing, and is left out."""
    varying = [field.name for field in texts if field.n_unique() > 1]
    entries = whole_entries(texts, varying) if varying else pl.Series(dtype=pl.String)
    controls = {}
    for kind, mask in _KINDS.items():
        counts = entries.str.count_matches(mask, literal=True)
        if counts.sum():
            after_last = entries.str.split(mask).list.last().set(counts == 0, None)
            offsets = {
                "first": entries.str.find(mask, literal=True),
                "last": entries.str.len_bytes() - after_last.str.len_bytes() - len(mask),
            }
            controls[f"{kind}_count"] = key.control(binned(counts))
            for which, offset in offsets.items():
                controls[f"{which}_{kind}_place"] = key.control(codes(offset * _PLACES // entries.str.len_bytes()))
    return controls


def mask_kind(control: str) -> str:
    return next(kind for kind in _KINDS if kind in control)


def remedy_for(control: str) -> str:
    return _REMEDIES[mask_kind(control)]
