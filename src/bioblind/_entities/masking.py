"""Redacting and blinding the texts of items that are about named things."""

from functools import partial
from typing import Literal

import polars as pl

from bioblind._core.frames import for_each_distinct
from bioblind._core.settings import Strict
from bioblind._dataset import FAMILY, GENE_MASK, JOINT, LOOKALIKE, each_name
from bioblind._entities.question import GeneQuestion
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.label_language import Redactor, without_sentences
from bioblind.redaction.lookalikes import draw_lookalikes
from bioblind.redaction.policy import BlindingPolicy, LabelLanguagePolicy
from bioblind.redaction.swapping import draw_swaps

CONTEXT = "whole context"
"""The column that joins an item's blinded context."""

_FIRST_NONCHARACTER = 0xFDD0

Unit = Literal["word", "sentence"]


class GenePolicy(Strict):
    """How the texts of a gene table are redacted and blinded."""

    label_language: LabelLanguagePolicy
    redact_by: Unit = "word"
    """A word becomes a mask. A sentence is removed whole, and leaves no mark."""
    blind_by: Unit = "word"
    """A sentence that names the gene is removed from the main config too, so that both show the same evidence."""
    blinding: BlindingPolicy = BlindingPolicy()


class Masker:
    """The masker of a table's items, each known by its `catalogue_id`. `names` lists those of every member."""

    def __init__(self, names: pl.DataFrame, asked: GeneQuestion, policy: GenePolicy) -> None:
        self._asked, self._policy = asked, policy
        self._masks = list(asked.masks.values())
        self._redactor = Redactor(policy.label_language)
        self._blinder = Blinder(names, policy.blinding)
        self._longest_name = dict(names.group_by("gene").agg(pl.col("name").str.len_chars().max()).rows())

    def with_texts(self, items: pl.DataFrame) -> pl.DataFrame:
        """Add `redacted <text>` and `blinded <text>` for each text, and `CONTEXT`. A context loses no sentence."""
        asked = self._asked
        redacted = {
            **{text: self._redactor.redact_column(text) for text in asked.context},
            **{text: for_each_distinct(self._for_main, "catalogue_id", text) for text in asked.texts},
        }
        for text, column in redacted.items():
            items = items.with_columns(column.alias(f"redacted {text}"))
            blinded = for_each_distinct(self._blinded, "catalogue_id", f"redacted {text}")
            items = items.with_columns(blinded.alias(f"blinded {text}"))
        context = [pl.col(f"blinded {text}") for text in asked.context] or [pl.lit("")]
        return items.with_columns(pl.concat_str(context, separator=JOINT).alias(CONTEXT))

    def with_drawn_lookalikes(self, items: pl.DataFrame, catalogue: pl.DataFrame | None) -> pl.DataFrame:
        """Add each item's look-alike, which needs one for every member, and its family within its context."""
        members = [pl.col(name) for name in self._asked.each("id of member")]
        drawn = draw_lookalikes(pl.concat(items.select(members)), catalogue, self._blinder, self._redactor)

        def joined(column: pl.Series) -> pl.Expr:
            parts = (ids.replace_strict(drawn["gene"], column, default=None, return_dtype=pl.String) for ids in members)
            return pl.concat_str(parts, separator=JOINT).alias(column.name)

        items = items.with_columns(map(joined, drawn.drop("gene")))
        return items.with_columns(pl.concat_str(FAMILY, CONTEXT, separator=" ").str.strip_chars())

    def with_given_lookalikes(self, items: pl.DataFrame) -> pl.DataFrame:
        """Add the look-alikes that the table gives. They come without full names, so the items show none either."""

        def if_fair(item: str, name: str) -> str:
            return name if self.needs_no_mask(item, name) else ""

        given = pl.concat_str(self._asked.each("given lookalike"), separator=JOINT).fill_null("")
        fair = for_each_distinct(if_fair, "catalogue_id", given).replace("", None)
        no_family = pl.lit(None, pl.String).alias(FAMILY)
        return items.with_columns(fair.alias(LOOKALIKE), no_family, own_name=pl.lit(""), lookalike_name=pl.lit(""))

    def swapped_names(self, items: pl.DataFrame) -> pl.Expr:
        """Make the column `swapped_gene`, with another's name for each member."""
        # Line feeds give each member a key of its own, while a lone member's stays the item's id.
        places = [pl.col("catalogue_id") + "\n" * at for at in range(self._asked.members)]
        names = each_name(pl.col("gene"), self._asked.members)
        everyone = pl.concat(
            items.select(gene=place, symbol=name, pool=pl.lit("")) for place, name in zip(places, names, strict=True)
        )
        swaps = draw_swaps(everyone, lambda place, name: self.needs_no_mask(place.rstrip("\n"), name))
        donors = (place.replace_strict(swaps["gene"], swaps["swapped_gene"]) for place in places)
        return pl.concat_str(donors, separator=JOINT).alias("swapped_gene")

    def needs_no_mask(self, item: str, text: str) -> bool:
        return self._redactor.redact(text) == text and self._blinded(item, text) == text

    def _for_main(self, item: str, text: str) -> str:
        redact = self._redactor.redact
        redacted = without_sentences(text, redact) if self._policy.redact_by == "sentence" else redact(text)
        if self._policy.blind_by == "sentence":
            return without_sentences(redacted, partial(self._blinded, item))
        return redacted

    def _blinded(self, item: str, text: str) -> str:
        """Give each member its own mask. Only a gene's full name has a kind that may stay."""
        members = item.split(JOINT) if self._asked.members > 1 else [item]
        masks = {}
        # The longest goes first, since one name may hold another. A mask waits as a character that no name has.
        for at in sorted(range(len(members)), key=lambda at: -self._longest_name.get(members[at], 0)):
            blinded = self._blinder.blind(members[at], text, full_names=self._asked.entity != "gene")
            if blinded != text:
                text = blinded.replace(GENE_MASK, chr(_FIRST_NONCHARACTER + at))
                masks[_FIRST_NONCHARACTER + at] = self._masks[at]
        return text.translate(masks) if masks else text
