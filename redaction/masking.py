"""One dataset's blinding and redaction together, for items about one named thing or several."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from bioblind._dataset import GENE_MASK, GENE_MASKS, JOINT
from bioblind.redaction.blinding import Blinder
from bioblind.redaction.label_language import Redactor
from bioblind.redaction.variant_names import blind_variant

_FIRST_NONCHARACTER = 0xFDD0


class Masker:
    """The one judge of what needs a mask.

    Args:
        blinder: Knows the names of each gene, or other named thing.
        redactor: Knows the label language, if there is any.
        masks: The mask of each field that holds a name. With several, an item's key joins those of its members.
        full_names: Whether full names go whole, and not only their members.
        changes: If the named things are variants, the changes of each in HGVS notation.
    """

    def __init__(
        self,
        blinder: Blinder,
        redactor: Redactor | None = None,
        *,
        masks: Mapping[str, str] = GENE_MASKS,
        full_names: bool = False,
        changes: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.changes = changes
        self.blinder, self.redactor, self.masks, self.full_names = blinder, redactor, masks, full_names
        self.redact = lru_cache(2**14)(redactor.redact) if redactor else str

    def needs_mask(self, item: str, text: str) -> bool:
        """Tell whether a text has label language or names the item. If so, it may not stand in a blinded config."""
        return self.redact(text) != text or self.blind(item, text) != text

    def blind(self, item: str, text: str) -> str:
        """Give each of an item's members its own mask."""
        members = item.split(JOINT) if len(self.masks) > 1 else [item]
        masked = list(zip(members, self.masks.values(), strict=True))
        if len(masked) > 1:  # one name may hold another
            masked.sort(key=lambda pair: -self.blinder.longest_name(pair[0]))
        waiting = {}
        for placeholder, (member, mask) in enumerate(masked, _FIRST_NONCHARACTER):
            blinded = text if self.changes is None else blind_variant(text, self.changes.get(member, ()), GENE_MASK)
            blinded = self.blinder.blind(member, blinded, full_names=self.full_names)
            if blinded != text:  # a mask waits as a character that no name has
                text, waiting[placeholder] = blinded.replace(GENE_MASK, chr(placeholder)), mask
        return text.translate(waiting) if waiting else text
