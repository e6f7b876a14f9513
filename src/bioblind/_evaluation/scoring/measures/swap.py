"""Does the answer follow the gene whose name was swapped in?"""

import polars as pl
from pydantic import JsonValue

from bioblind._evaluation.scoring.measures.assessment import Assessment


def assess(replies: pl.DataFrame, key: pl.DataFrame) -> Assessment:
    """Only items whose two genes have different labels can tell. Without the name, some answers agree by chance."""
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
