"""Why a reply cannot be used: it was refused, cut off or malformed."""

import polars as pl

from bioblind._core.errors import listing
from bioblind._evaluation.scoring.figures import StopReason, Unusable

STOP_REASON = "stop_reason"
USABLE = "usable"

_REFUSED = ["refusal", "content_filter", "safety"]
_CUT_OFF = ["length", "max_tokens", "model_length", "max_output_tokens", "model_context_window_exceeded"]
_DECLINES = r"(?i)^.{0,200}?\bI(?: (?:can ?not|can.t|won.t|will not|must decline)|(?:.m| am) (?:sorry|unable))\b"


def with_outcomes(replies: pl.DataFrame) -> pl.DataFrame:
    """Adds `correct`, `outcome` and `USABLE`. A reply that was stopped early is unusable even if it can be read."""
    stop, is_invalid = pl.col(STOP_REASON).str.to_lowercase(), pl.col("answer").is_null()
    declines = pl.when(is_invalid).then(pl.coalesce("response", "prediction")).str.contains(_DECLINES)
    outcome = pl.coalesce(
        pl.when(stop.is_in(_REFUSED)).then(pl.lit("refused")),
        pl.when(is_cut_off()).then(pl.lit("cut_off")),
        pl.when(declines).then(pl.lit("refused")),
        pl.when(is_invalid).then(pl.lit("malformed")),
    )
    return replies.with_columns(
        outcome.is_null().alias(USABLE), outcome=outcome, correct=pl.col("answer").eq_missing(pl.col("label"))
    )


def is_cut_off() -> pl.Expr:
    return pl.col(STOP_REASON).str.to_lowercase().is_in(_CUT_OFF).fill_null(False)


def unreadable_warning(cells: pl.Series, what: str) -> list[str]:
    """For the values that were given and could not be read."""
    if cells.is_empty():
        return []
    examples = listing((f"{cell!r:.40}" for cell in cells.unique().sort()), 5)
    return [f"{cells.len():,} {what} could not be read, such as {examples}."]


def unusable_counts(replies: pl.DataFrame) -> Unusable:
    counts = dict(replies["outcome"].value_counts().rows())
    return Unusable(
        refused=counts.get("refused", 0), cut_off=counts.get("cut_off", 0), malformed=counts.get("malformed", 0)
    )


def stop_reasons(replies: pl.DataFrame) -> dict[str, StopReason]:
    stated = replies.select(STOP_REASON, USABLE).drop_nulls()
    counts = stated.group_by(STOP_REASON).agg(n=pl.len(), unusable=(~pl.col(USABLE)).sum()).sort(STOP_REASON)
    return {reason: StopReason(n=n, unusable=unusable) for reason, n, unusable in counts.iter_rows()}
