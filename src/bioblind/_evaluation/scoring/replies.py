"""Reading a model's raw text, and why a reply cannot be used.

Nothing is repaired: a reply is in the stated format, or it is invalid.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NoReturn

import polars as pl

from bioblind._core.errors import listing
from bioblind._dataset.task import Reply
from bioblind._evaluation.scoring.prose import (
    LABEL_GAP,
    StatedAnswers,
    after_thinking,
    is_disowned,
    is_taken_back,
    label_key,
    own_turn,
)
from bioblind._evaluation.scoring.records import StopReason, Unusable
from bioblind._io.foreign import plain
from bioblind._io.tables.cells import as_numbers

_FENCE = "```"
_LANGUAGE = re.compile(r"^\s*json\b", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_OBJECTS = 50
_BATCH_ROWS = 10_000


STOP_REASON = "stop_reason"
USABLE = "usable"
EXPLANATION = ("explanation", "reasoning")
"""Two keys for one detail. Stored releases ask for the second."""

_REFUSED = [
    "refusal",
    "content_filter",
    "safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
    "model_armor",
]
_CUT_OFF = [
    "length",
    "max_tokens",
    "model_length",
    "max_output_tokens",
    "model_context_window_exceeded",
    "continuation",
    "reasoning_deadline_exceeded",
]
_DECLINES = r"(?i)^.{0,200}?\bI(?: (?:can ?not|can.t|won.t|will not|must decline)|(?:.m| am) (?:sorry|unable))\b"


def parse_replies(predictions: pl.DataFrame, labels: Sequence[str], form: Reply) -> pl.DataFrame:
    """Parse each prediction leniently, and mark as `strict` those that the strict parse reads too.

    `answer` is null if the reply is invalid. Columns of the table stand in for what a reply does not say.
    """
    parts = ["confidence", *form.details]
    batches = predictions.select("response").iter_slices(_BATCH_ROWS)
    parsed = pl.concat(_read_batch(batch["response"], labels, form, parts) for batch in batches)

    spelt = predictions["prediction"].str.to_lowercase().str.replace_all(LABEL_GAP, "_")
    by_spelling = {label_key(label): label for label in labels}
    given = predictions["response"].is_null()
    columns = {
        # Beside a `prediction`, an empty cell is how a table says null.
        f"reply_{name}": predictions[name].fill_null("null") if name in form.required else predictions[name]
        for name in parts
        if name in predictions
    }
    parsed = parsed.with_columns(
        *(pl.coalesce(name, pl.lit(cells)) for name, cells in columns.items()),
        answer=pl.when(given).then(spelt.replace_strict(by_spelling, default=None)).otherwise("answer"),
        strict=pl.col("strict") | given,
    )
    confidence = as_numbers(parsed["reply_confidence"])
    return parsed.with_columns(confidence=pl.when(confidence.is_between(0, 1)).then(confidence))


def where_valid(replies: pl.DataFrame, valid: pl.Expr) -> pl.DataFrame:
    """Blank what was read from invalid replies."""
    return replies.with_columns(pl.when(valid).then(pl.col("^(answer|confidence|reply_.*)$")))


def _read_batch(responses: pl.Series, labels: Sequence[str], form: Reply, parts: Sequence[str]) -> pl.DataFrame:
    reader = _Reader(labels, form, parts)
    schema = {"answer": pl.String, "strict": pl.Boolean, **{f"reply_{name}": pl.String for name in parts}}
    return pl.DataFrame(list(map(reader.read, responses.to_list())), schema, orient="row")


class _Reader:
    def __init__(self, labels: Sequence[str], form: Reply, parts: Sequence[str]) -> None:
        self.labels = {label.lower(): label for label in labels}
        self._form, self._parts = form, parts
        self._explanations = [name for name in parts if name in EXPLANATION]
        self._stated = StatedAnswers(labels)
        self._invalid = (None, False, *[None] * len(parts))
        self._decoder = json.JSONDecoder(parse_constant=_refuse, object_pairs_hook=self._without_a_second_answer)

    def read(self, response: str | None) -> tuple[object, ...]:
        text = (response or "").strip()
        reply = self._strictly(text)
        if reply is None and (rest := after_thinking(text)) != text:
            reply = self._strictly(rest)
        label = self._label_of(reply)
        is_strict = label is not None
        if not is_strict:
            reply = self._leniently(own_turn(text)) if reply is None else _lower_keys(reply)
            label = self._lenient_label_of(reply) if reply else None
        if reply is None or label is None:
            return self._invalid
        for name in self._form.required:
            if name not in reply:
                return self._invalid
            if reply[name] is None:
                reply[name] = "null"
        for name in self._explanations:
            reply[name] = reply.get(EXPLANATION[0]) or reply.get(EXPLANATION[1])
        try:
            return label, is_strict, *map(plain, map(reply.get, self._parts))
        except RecursionError:
            return self._invalid

    def _strictly(self, text: str) -> dict[str, Any] | None:
        """Read a bare label, or one object, which may stand in one fence."""
        if not self._form.required and len(text) < 100 and text.lower() in self.labels:
            return {self._form.answer: text}
        is_fenced = text.startswith(_FENCE) and text.endswith(_FENCE) and text.count(_FENCE) == 2
        content = _LANGUAGE.sub("", text[len(_FENCE) : -len(_FENCE)]).strip() if is_fenced else text
        found, end = self._object_at(content, 0)
        return found if end == len(content) else None

    def _leniently(self, text: str) -> dict[str, Any] | None:
        """Read the one answer that the objects and the statements in prose agree on, unless it is then taken back."""
        objects = self._objects_in(text)
        if objects is None:
            return None
        stated = [*((self._lenient_label_of(found), end) for found, end in objects), *self._stated.found_in(text)]
        labels = {label for label, _ in stated}
        if len(labels) != 1 or is_taken_back(text, max(end for _, end in stated)):
            return None
        return objects[-1][0] if objects else {self._form.answer: labels.pop()}

    def _objects_in(self, text: str) -> list[tuple[dict[str, Any], int]] | None:
        """List the objects that have an answer, and where each ends. None if there are too many to search."""
        objects: list[tuple[dict[str, Any], int]] = []
        position = 0
        for _ in range(_MOST_OBJECTS):
            if not (start := _OBJECT_START.search(text, position)):
                return objects
            found, end = self._object_at(text, start.start())
            found = _lower_keys(found or {})
            if self._form.answer in found and not is_disowned(text, start.start(), end):
                objects.append((found, end))
            position = max(end, start.end())
        return None

    def _label_of(self, reply: dict[str, Any] | None) -> str | None:
        answer = reply.get(self._form.answer) if reply else None
        return self.labels.get(answer.strip().lower()) if isinstance(answer, str) else None

    def _lenient_label_of(self, reply: dict[str, Any]) -> str | None:
        return self._label_of(reply) or self._stated.label_in(reply.get(self._form.answer))

    def _object_at(self, text: str, start: int) -> tuple[dict[str, Any] | None, int]:
        try:
            return self._decoder.raw_decode(text, start) if text.startswith("{", start) else (None, start)
        except (ValueError, RecursionError):
            return None, start

    def _without_a_second_answer(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        reply = dict(pairs)
        if len(reply) < len(pairs) and any(value != reply[name] for name, value in pairs):
            raise ValueError("a key has two values")
        return reply


def _lower_keys(reply: dict[str, Any]) -> dict[str, Any]:
    return {name.lower(): value for name, value in reply.items()} | reply


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def with_outcomes(replies: pl.DataFrame) -> pl.DataFrame:
    """Add `correct`, `outcome` and `USABLE`. A reply that was stopped early is unusable even if it can be read."""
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
    """Warn of the values that were given and could not be read."""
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
