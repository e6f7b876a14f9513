"""The editions of the rules by which rows are made.

A change that would give a stored release other rows needs a new edition, with a switch here. `build` follows the
latest edition, and `rebuild` the one that the manifest names.
"""

from dataclasses import dataclass

from bioblind._core.errors import InputError


@dataclass(frozen=True)
class Rules:
    edition: int

    @classmethod
    def of(cls, edition: int) -> "Rules":
        if not 1 <= edition <= LATEST_RULES.edition:
            raise InputError(f"Expected rules from 1 to {LATEST_RULES.edition}, found {edition}. Upgrade bioblind.")
        return cls(edition)

    @property
    def hides_members(self) -> bool:
        """In blinded text a full name keeps only its kind, and ClinVar shows no condition."""
        return self.edition >= 2

    @property
    def reads_any_affix(self) -> bool:
        """A symbol is found after any prefix in another case (huFOXO3), and not only after the listed ones."""
        return self.edition >= 2

    @property
    def spares_function_words(self) -> bool:
        """An alias that says what a protein does (catalase) is evidence, and no name."""
        return self.edition >= 2

    @property
    def checks_masks(self) -> bool:
        """The number and the places of masks must not predict the label."""
        return self.edition >= 2

    @property
    def has_crowds(self) -> bool:
        return self.edition >= 2

    @property
    def matches_within_gene(self) -> bool:
        return self.edition >= 2


LATEST_RULES = Rules(2)
