"""What ClinVar's review statuses and classifications mean, in its old and new wordings."""

import re
from typing import Annotated, Literal

from pydantic import Field

from bioblind._core.settings import Strict

Class = Literal["pathogenic", "benign", "uncertain", "conflicting", "other"]

_NONE_GIVEN = (
    "-",
    "no assertion provided",
    "no classification provided",
    "no interpretation for the single variant",
    "no classification for the single variant",
    "no classifications from unflagged records",
)
_STARS = {
    "practice guideline": 4,
    "reviewed by expert panel": 3,
    "criteria provided, multiple submitters, no conflicts": 2,
    "criteria provided, single submitter": 1,
    "criteria provided, conflicting classifications": 1,
    "criteria provided, conflicting interpretations": 1,
    "no assertion criteria provided": 0,
    **dict.fromkeys(_NONE_GIVEN, 0),
}
_TERMS: dict[Class, tuple[str, ...]] = {
    "pathogenic": ("pathogenic", "likely pathogenic"),
    "benign": ("benign", "likely benign"),
    "uncertain": ("uncertain significance", "vus-high", "vus-mid", "vus-low"),
    "conflicting": (
        "conflicting classifications of pathogenicity",
        "conflicting interpretations of pathogenicity",
        "conflicting data from submitters",
    ),
    "other": (
        *("established risk allele", "likely risk allele", "uncertain risk allele", "risk factor", "low penetrance"),
        *("drug response", "association", "association not found", "protective", "affects", "confers sensitivity"),
        *("other", "not provided", *_NONE_GIVEN),
    ),
}
_CLASSES = {term: meaning for meaning, terms in _TERMS.items() for term in terms}


class Vocabulary(Strict):
    """A policy's additions to the wordings above."""

    stars: dict[str, Annotated[int, Field(ge=0, le=4)]] = Field(default_factory=dict)
    classes: dict[str, Class] = Field(default_factory=dict)

    def stars_of(self, status: str) -> int | None:
        return {**_STARS, **{_plain(name): stars for name, stars in self.stars.items()}}.get(_plain(status))

    def class_of(self, classification: str) -> Class | None:
        """None if any term is unknown. Secondary terms, as in "Pathogenic; risk factor", do not change the class."""
        known = {**_CLASSES, **{_plain(term): meaning for term, meaning in self.classes.items()}}
        whole = _plain(classification)
        terms = [whole] if whole in known else [term.strip() for term in re.split("[/,;|]", whole)]
        if not all(term in known for term in terms):
            return None
        meanings = {known[term] for term in terms} - {"other"}
        return "conflicting" if len(meanings) > 1 else next(iter(meanings), "other")


def _plain(wording: str) -> str:
    return " ".join(wording.lower().replace("_", " ").split())
