"""The entries that one record gives: the whole of its evidence, and the two halves of each possible pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from bioblind.authoring import Blinder, blind_variant, text_hash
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
        if not (in_main := set(possible_pairs(self.passages))):
            return
        in_both_configs = in_main.intersection(possible_pairs(self.blinded))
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
