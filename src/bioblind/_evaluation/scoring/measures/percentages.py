"""The percentage and its range beside the verdict, and whether the order of the cell types matters."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import polars as pl
from pydantic import JsonValue

from bioblind._evaluation.scoring.metrics import CLUSTERS, interval_of_mean, mean_of
from bioblind._evaluation.scoring.records import Assessment
from bioblind._evaluation.scoring.replies import USABLE, unreadable_warning
from bioblind._io.tables.cells import as_numbers, is_marked_missing

_PERCENT, _RANGE = "standardized_change_percent", "percentage_range"
_TOLERANCE = 0.05 + 1e-9  # in points; a reply that is exactly 0.05 off passes

CONFIGS = MAIN, REORDERED = ("main", "reordered")
OTHER = "_2"
"""Ends the columns of a pair's second reply."""


def assess(replies: pl.DataFrame, _key: pl.DataFrame) -> Assessment:
    if replies["answer"].count() and not replies[f"reply_{_PERCENT}"].count():
        effects = order_effects(replies, {"verdict": _same_verdict()})
        warnings = ["The predictions give no percentages, so only the verdict is scored.", *order_warning(effects)]
        return Assessment({REORDERED: {"order": {**effects}}} if effects else {}, warnings)
    percent = pl.col(f"reply_{_PERCENT}")
    ends = pl.col(f"reply_{_RANGE}").str.strip_chars("[]() ").str.replace(r", | to ", ";").str.split(";")
    low, high = (_number(ends.list.get(end, null_on_oob=True)) for end in (0, 1))
    judged = replies.with_columns(
        stated=_number(percent), says_null=percent.is_not_null() & is_marked_missing(percent)
    ).with_columns(
        verdict=pl.col("answer").eq_missing(pl.col("label")),
        percentage=pl.when(pl.col("percent").is_null())
        .then(pl.col("says_null").fill_null(False))
        .otherwise(_near(pl.col("stated"), _exact("percent"))),
        range=_near(low, _exact("range_low")) & _near(high, _exact("range_high")) & (ends.list.len() == 2),
    )
    scores = judged.group_by("config", maintain_order=True).agg(
        (pl.col("verdict") & pl.col("percentage")).mean().alias("verdict_and_percentage"),
        pl.col("verdict", "percentage", "range").mean(),
    )
    figures: dict[str, dict[str, JsonValue]] = {row.pop("config"): {"right": row} for row in scores.to_dicts()}
    same = _same_verdict() & _same_percentage()
    pairs = judged.filter(config=MAIN).join(judged.filter(config=REORDERED), on=["item_id", "run"], suffix=OTHER)
    if pairs.height:
        figures[REORDERED]["consistency"] = {"n": pairs.height, "same_as_main": pairs.select(same.mean()).item()}
    if effects := order_effects(judged, {"verdict": _same_verdict(), "verdict_and_percentage": same}):
        figures[REORDERED]["order"] = {**effects}
    wrong = (pl.when(~pl.col(part)).then(pl.lit(f"wrong {part}")) for part in ("percentage", "range"))
    remarks = judged.select(pl.concat_str(wrong, separator=", ", ignore_nulls=True)).to_series()
    percents = judged.filter(pl.col("stated").is_null() & ~is_marked_missing(percent))[f"reply_{_PERCENT}"]
    ranges = judged.filter((low.is_null() | high.is_null()) & ~is_marked_missing(pl.col(f"reply_{_RANGE}")))
    warnings = [
        *unreadable_warning(percents, "percentages, which count as wrong,"),
        *unreadable_warning(ranges[f"reply_{_RANGE}"], "ranges, which count as wrong,"),
        *order_warning(effects),
    ]
    return Assessment(figures, warnings, remarks, judged["verdict"] & judged["percentage"] & judged["range"])


def _same_verdict() -> pl.Expr:
    return (pl.col("answer") == pl.col(f"answer{OTHER}")).fill_null(False)


def _same_percentage() -> pl.Expr:
    both_null = pl.col("says_null") & pl.col(f"says_null{OTHER}")
    return both_null | _near(pl.col("stated"), pl.col(f"stated{OTHER}"))


def _number(text: pl.Expr) -> pl.Expr:
    """Parse a percentage, with or without its sign."""
    return text.str.strip_chars(" %").map_batches(as_numbers, return_dtype=pl.Float64).fill_nan(None)


def _exact(column: str) -> pl.Expr:
    return pl.col(column).map_elements(lambda text: float(Fraction(text)), return_dtype=pl.Float64)


def _near(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    return ((first - second).abs() <= _TOLERANCE).fill_null(False)


def order_effects(replies: pl.DataFrame, agreements: Mapping[str, pl.Expr]) -> dict[str, dict[str, Any]]:
    """Compute the figures for each way in which two replies can agree. Empty unless both configs were repeated.

    A repeat's rate is the mean of the two configs' own. So the excess is zero on average exactly when the answers
    have the same distribution in both orders, however noisy they are.
    """
    usable = replies.filter(USABLE, pl.col("config").is_in(CONFIGS))
    # Every pair spans two runs, so that a model which drifts between runs moves both rates alike.
    pairs = usable.join(usable, on="item_id", suffix=OTHER, maintain_order="left").filter(
        pl.col("run") < pl.col(f"run{OTHER}")
    )
    found = {name: _effect(pairs, agrees) for name, agrees in agreements.items()}
    return {name: effect for name, effect in found.items() if effect}


def _effect(pairs: pl.DataFrame, agrees: pl.Expr) -> dict[str, Any] | None:
    changed, is_repeat = pl.col("changed"), pl.col("config") == pl.col(f"config{OTHER}")
    in_main, in_reordered = (changed.filter(is_repeat, pl.col("config") == name).mean() for name in CONFIGS)
    items = (
        pairs.with_columns(changed=~agrees)
        .group_by("item_id", maintain_order=True)
        .agg(
            CLUSTERS.first(),
            reordering=changed.filter(~is_repeat).mean(),
            repeat=(in_main + in_reordered) / 2,
        )
        .with_columns(excess=pl.col("reordering") - pl.col("repeat"))
        .drop_nulls("excess")
    )
    if items.is_empty():
        return None
    return {
        "n": items.height,
        "reordering_changes": mean_of(items["reordering"]),
        "repeat_changes": mean_of(items["repeat"]),
        "excess": mean_of(items["excess"]),
        "ci95": interval_of_mean(items, "excess", lowest=-1)["ci95"],
    }


def order_warning(effects: Mapping[str, Mapping[str, Any]]) -> list[str]:
    return [
        f"The order of the cell types matters: reordering changes the {name.replace('_and_', ' or ')} "
        f"{effect['reordering_changes']:.1%} of the time, and a repeat {effect['repeat_changes']:.1%}."
        for name, effect in effects.items()
        if effect["ci95"][0] > 0
    ]
