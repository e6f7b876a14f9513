"""What a task may ask `score` to report beyond the label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl
from pydantic import JsonValue

from bioblind._evaluation.scoring.measures import percentages, variant_calls
from bioblind._evaluation.scoring.records import Assessment


@dataclass(frozen=True)
class Measure:
    assess: Callable[[pl.DataFrame, pl.DataFrame], Assessment]
    """Takes the replies and the whole key. A reply has the key's columns, `config`, `run`, `answer` (null if it is
    invalid), `shown_<field>` and, as text, `reply_<detail>`.
    """
    shown: Sequence[str] = ()
    """The question's fields that it reads."""
    repeated: Sequence[str] = ()
    """The configs that it compares if they are asked several times."""


def _assess_swaps(replies: pl.DataFrame, key: pl.DataFrame) -> Assessment:
    """Measure how often the answer follows the gene whose name was swapped in.

    Only items whose two genes have different labels can tell. Without the name, some answers agree by chance.
    """
    donors = key.select(swapped_item_id="item_id", swapped_label="label")
    telling = replies.join(donors, on="swapped_item_id").filter(pl.col("label") != pl.col("swapped_label"))
    swapped = telling.filter(config="counterfactual_swapped")
    if swapped.is_empty():
        return Assessment({})
    nameless = telling.filter(config="counterfactual").join(swapped, on="item_id", how="semi")
    figures: dict[str, JsonValue] = {
        "n": swapped.height,
        "follows_swapped_label": _share_answering(swapped, "swapped_label"),
        "follows_own_label": _share_answering(swapped, "label"),
        "follows_swapped_label_in_counterfactual": _share_answering(nameless, "swapped_label"),
    }
    return Assessment({"counterfactual_swapped": {"swap": figures}})


def _share_answering(replies: pl.DataFrame, column: str) -> float | None:
    share: float | None = replies.select(pl.col("answer").eq_missing(pl.col(column)).mean()).item()
    return share


MEASURES = {
    None: Measure(lambda _replies, _key: Assessment({})),
    "swap": Measure(_assess_swaps),
    "variant_calls": Measure(variant_calls.assess, shown=["gene"]),
    "percentages": Measure(percentages.assess, repeated=percentages.CONFIGS),
}
