"""Reading a model's raw text. Nothing is repaired: a reply is in the stated format, or it is invalid."""

import json
import re
from collections.abc import Sequence
from typing import Any, NoReturn

import polars as pl

from bioblind._dataset.task import Reply
from bioblind._io.foreign import plain
from bioblind._io.tables.cells import as_numbers

_FENCE = "```"
_LANGUAGE = re.compile(r"\s*json\b", re.IGNORECASE)
_BATCH_ROWS = 10_000


def parse_replies(predictions: pl.DataFrame, labels: Sequence[str], form: Reply) -> pl.DataFrame:
    """For each prediction, what the lenient parse reads, and as `strict` whether the strict one reads it too.

    `answer` is null if the reply is invalid. Columns of the table stand in for what a reply does not say.
    """
    parts = ["confidence", *form.details]
    reader = _Reader(labels, form, parts)
    schema = {"answer": pl.String, "strict": pl.Boolean, **{f"reply_{name}": pl.String for name in parts}}
    batches = (list(map(reader.read, batch["response"].to_list())) for batch in predictions.iter_slices(_BATCH_ROWS))
    parsed = pl.concat(pl.DataFrame(batch, schema, orient="row") for batch in batches)

    spelt = predictions["prediction"].str.to_lowercase().str.replace_all(r"[\s-]+", "_")
    given = predictions["response"].is_null()
    columns = {
        # Beside a `prediction`, an empty cell is how a table says null.
        f"reply_{name}": predictions[name].fill_null("null") if name in form.required else predictions[name]
        for name in parts
        if name in predictions
    }
    parsed = parsed.with_columns(
        *(pl.coalesce(name, pl.lit(cells)) for name, cells in columns.items()),
        answer=pl.when(given).then(spelt.replace_strict(reader.labels, default=None)).otherwise("answer"),
        strict=pl.col("strict") | given,
    )
    confidence = as_numbers(parsed["reply_confidence"])
    return parsed.drop("reply_confidence").with_columns(
        confidence=pl.when(confidence.is_between(0, 1)).then(confidence)
    )


def where_valid(replies: pl.DataFrame, valid: pl.Expr) -> pl.DataFrame:
    """An invalid reply says nothing, whatever else could be read from it."""
    return replies.with_columns(pl.when(valid).then(pl.col("^(answer|confidence|reply_.*)$")))


class _Reader:
    def __init__(self, labels: Sequence[str], form: Reply, parts: Sequence[str]) -> None:
        self.labels = {label.lower(): label for label in labels}
        self._form, self._parts = form, parts
        self._invalid = (None, False, *[None] * len(parts))
        self._decoder = json.JSONDecoder(parse_constant=_refuse, object_pairs_hook=self._without_a_second_answer)

    def read(self, response: str | None) -> tuple[object, ...]:
        text, strict = (response or "").strip(), True
        if not self._form.required and len(text) < 100 and text.lower() in self.labels:
            return self.labels[text.lower()], True, *self._invalid[2:]
        reply = self._object(text)
        if reply is None and text.count(_FENCE) == 2:
            before, block, after = text.split(_FENCE)
            language = _LANGUAGE.match(block)
            reply, strict = self._object(block[language.end() if language else 0 :].strip()), not (before or after)
        answer = reply.get(self._form.answer) if reply else None
        label = self.labels.get(answer.strip().lower()) if isinstance(answer, str) else None
        if reply is None or label is None:
            return self._invalid
        for name in self._form.required:
            if name not in reply:
                return self._invalid
            if reply[name] is None:
                reply[name] = "null"
        return label, strict, *map(plain, map(reply.get, self._parts))

    def _object(self, text: str) -> dict[str, Any] | None:
        try:
            found, end = self._decoder.raw_decode(text) if text.startswith("{") else (None, 0)
        except (ValueError, RecursionError):
            return None
        return found if end == len(text) else None

    def _without_a_second_answer(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        reply = dict(pairs)
        if len(reply) < len(pairs) and any(value != reply[name] for name, value in pairs):
            raise ValueError("a key has two values")
        return reply


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
