"""Redacting and blinding a table's texts, by word or by sentence."""

from collections.abc import Iterable
from functools import partial
from typing import Literal

import polars as pl

from bioblind._core.frames import for_each_distinct
from bioblind._core.settings import Strict
from bioblind._dataset.rules import Rules
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.label_language import Redactor
from bioblind.redaction.policy import BlindingPolicy, LabelLanguagePolicy
from bioblind.redaction.sentences import without_sentences

Unit = Literal["word", "sentence"]


class GenePolicy(Strict):
    label_language: LabelLanguagePolicy
    redact_by: Unit = "word"
    """A word becomes a mask. A sentence is removed whole, and leaves no mark."""
    blind_by: Unit = "word"
    """A sentence that names the gene is removed from the main config too, so that both show the same evidence."""
    blinding: BlindingPolicy = BlindingPolicy()


class Masker:
    def __init__(self, names: pl.DataFrame, policy: GenePolicy, rules: Rules) -> None:
        self._policy = policy
        self._redactor = Redactor(policy.label_language)
        self._blinder = Blinder(names, policy.blinding, rules)

    def with_texts(self, items: pl.DataFrame, texts: Iterable[str]) -> pl.DataFrame:
        """Adds `redacted <text>` and `blinded <text>` for each."""
        for text in texts:
            items = items.with_columns(
                for_each_distinct(self._for_main, "catalogue_id", text).alias(f"redacted {text}")
            )
            items = items.with_columns(
                self._blinder.blind_column("catalogue_id", f"redacted {text}").alias(f"blinded {text}")
            )
        return items

    def redacted(self, text: str) -> str:
        if self._policy.redact_by == "sentence":
            return without_sentences(text, self._redactor.redact)
        return self._redactor.redact(text)

    def needs_no_mask(self, gene: str, text: str) -> bool:
        return self._redactor.redact(text) == text and not self._blinder.names_the_gene(gene, text)

    def _for_main(self, gene: str, text: str) -> str:
        redacted = self.redacted(text)
        if self._policy.blind_by == "sentence":
            return without_sentences(redacted, partial(self._blinder.blind, gene))
        return redacted
