"""The entries that one record gives: the whole of its evidence, and the two halves of each possible pair."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from bioblind.authoring import Blinder, blind_variant, text_hash, variant_names
from bioblind.builders.clingen.criteria import distance, panel_class, total
from bioblind.builders.clingen.pairs import criteria_of, lean_of, possible_pairs, sure_class, without
from bioblind.builders.clingen.passages import Passage

SCHEMA = pl.Schema(
    {
        **dict.fromkeys(["record", "source_id", "label", "evidence", "blinded", "kinds", "pair"], pl.String()),
        **dict.fromkeys(["points", "margin", "lean", "gap"], pl.Int64()),
        "follows_prompt": pl.Boolean(),
    }
)

_CODING_POSITION = re.compile(r"c\.(\d+)")
_NEAR_CODONS = 5  # a frameshift's first changed residue may lie a little further on


def own_names(variant: str, expressions: str, summary: str) -> list[str]:
    """List a variant's changes. Many records give the protein's only in the summary, which opens with it."""
    names = variant_names(f"{variant}, {expressions}")
    codons = {(int(found[1]) + 2) // 3 for name in names if (found := _CODING_POSITION.match(name))}
    first = next((name for name in variant_names(summary) if name.startswith("p.")), "")
    position = re.search(r"\d+", first)
    is_own = position and (not codons or any(abs(int(position[0]) - codon) <= _NEAR_CODONS for codon in codons))
    return list(dict.fromkeys([*names, first])) if is_own else names


@dataclass(frozen=True)
class Curation:
    """A record's passages, as they are and blinded."""

    record: str
    passages: Sequence[Passage]
    blinded: Sequence[Passage]

    @classmethod
    def of(cls, row: dict[str, Any], passages: Sequence[Passage], blinder: Blinder) -> "Curation":
        texts = (blinder.blind(row["group"], blind_variant(passage.text, row["names"])) for passage in passages)
        blinded = [passage._replace(text=text) for passage, text in zip(passages, texts, strict=True)]
        return cls(row["record"], passages, blinded)

    def entries(self) -> Iterator[dict[str, Any]]:
        """Give the whole entry, and then the halves of each pair, in the columns of `SCHEMA`."""
        yield self._entry()
        in_both_configs = set(possible_pairs(self.passages)) & set(possible_pairs(self.blinded))
        for withheld in sorted(in_both_configs):
            kept, lost = halves = [self._entry(place) for place in withheld]
            gains = [len(kept[text]) - len(lost[text]) for text in ("evidence", "blinded")]
            shared = {
                "pair": text_hash(kept["source_id"], lost["source_id"])[:16],
                "margin": min(kept["margin"], lost["margin"]),
                "lean": lean_of(*gains),
                "gap": max(map(abs, gains)),
            }
            yield from (half | shared for half in halves)

    def _entry(self, withheld: int | None = None) -> dict[str, Any]:
        shown, blinded, source_id = self.passages, self.blinded, self.record
        if withheld is not None:
            source_id += "-without-" + "-".join(criterion.code for criterion in shown[withheld].criteria)
            shown, blinded = without(shown, withheld), without(blinded, withheld)
        criteria = criteria_of(shown)
        return {
            "record": self.record,
            "source_id": source_id,
            "label": panel_class(criteria),
            "evidence": _as_list(shown),
            "blinded": _as_list(blinded),
            "kinds": " ".join(sorted(criterion.kind.name for criterion in criteria)),
            "points": total(criteria),
            "margin": distance(total(criteria)),
            "follows_prompt": sure_class(shown) is not None,
        }


def _as_list(passages: Sequence[Passage]) -> str:
    return "\n".join(f"- {passage.text}" for passage in passages)
