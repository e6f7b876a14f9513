"""Reading a model's raw text. Nothing is repaired: a reply is in the stated format, or it is invalid."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

import polars as pl

from bioblind._core.sharing import shared_jobs
from bioblind._dataset.task import Reply
from bioblind._evaluation.scoring.prose import StatedAnswers, after_thinking, label_key
from bioblind._io.foreign import plain
from bioblind._io.tables.cells import as_numbers

_FENCE = "```"
_LANGUAGE = re.compile(r"^\s*json\b", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_OBJECTS = 50
_BATCH_ROWS = 10_000
_FEWEST_REPLIES_TO_SHARE = 80_000  # fewer are read before a second process has started


def parse_replies(predictions: pl.DataFrame, labels: Sequence[str], form: Reply) -> pl.DataFrame:
    """For each prediction, what the lenient parse reads, and as `strict` whether the strict one reads it too.

    `answer` is null if the reply is invalid. Columns of the table stand in for what a reply does not say.
    """
    parts = ["confidence", *form.details]
    batches = predictions.select("response").iter_slices(_BATCH_ROWS)
    jobs = [partial(_read_batch, batch["response"], labels, form, parts) for batch in batches]
    is_worth_sharing = predictions["response"].count() >= _FEWEST_REPLIES_TO_SHARE
    parsed = pl.concat(shared_jobs(jobs) if is_worth_sharing else (job() for job in jobs))

    spelt = predictions["prediction"].str.to_lowercase().str.replace_all(r"[\s-]+", "_")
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
    """An invalid reply says nothing, whatever else could be read from it."""
    return replies.with_columns(pl.when(valid).then(pl.col("^(answer|confidence|reply_.*)$")))


def _read_batch(responses: pl.Series, labels: Sequence[str], form: Reply, parts: Sequence[str]) -> pl.DataFrame:
    reader = _Reader(labels, form, parts)
    schema = {"answer": pl.String, "strict": pl.Boolean, **{f"reply_{name}": pl.String for name in parts}}
    return pl.DataFrame(list(map(reader.read, responses.to_list())), schema, orient="row")


class _Reader:
    def __init__(self, labels: Sequence[str], form: Reply, parts: Sequence[str]) -> None:
        self.labels = {label.lower(): label for label in labels}
        self._form, self._parts = form, parts
        self._stated = StatedAnswers(labels)
        self._invalid = (None, False, *[None] * len(parts))
        self._decoder = json.JSONDecoder(parse_constant=_refuse, object_pairs_hook=self._without_a_second_answer)

    def read(self, response: str | None) -> tuple[object, ...]:
        text = (response or "").strip()
        reply = self._strictly(text)
        if reply is None and (rest := after_thinking(text)) != text:
            text, reply = rest, self._strictly(rest)
        is_strict = reply is not None
        reply = reply or self._leniently(text)
        label = self._label_of(reply)
        if reply is None or label is None or any(name not in reply for name in self._form.required):
            return self._invalid
        nulls = {name: "null" for name in self._form.required if reply[name] is None}
        try:
            return label, is_strict, *map(plain, map((reply | nulls).get, self._parts))
        except RecursionError:
            return self._invalid

    def _strictly(self, text: str) -> dict[str, Any] | None:
        """A bare label, or one object, which may stand in one fence."""
        if not self._form.required and len(text) < 100 and text.lower() in self.labels:
            return {self._form.answer: text}
        is_fenced = text.startswith(_FENCE) and text.endswith(_FENCE) and text.count(_FENCE) == 2
        content = _LANGUAGE.sub("", text[len(_FENCE) : -len(_FENCE)]).strip() if is_fenced else text
        found, end = self._object_at(content, 0)
        return found if end == len(content) else None

    def _leniently(self, text: str) -> dict[str, Any] | None:
        """The last object in the prose, unless another disagrees. Without any, the answer that the prose states."""
        objects, position = [], 0
        for _ in range(_MOST_OBJECTS):
            if not (start := _OBJECT_START.search(text, position)):
                break
            found, end = self._object_at(text, start.start())
            if found is not None and self._form.answer in found:
                objects.append(found)
            position = max(end, start.end())
        else:
            return None
        if objects:
            return objects[-1] if len(set(map(self._label_of, objects))) == 1 else None
        stated = self._stated.only_one_in(text)
        return None if stated is None else {self._form.answer: stated}

    def _label_of(self, reply: dict[str, Any] | None) -> str | None:
        answer = reply.get(self._form.answer) if reply else None
        return self.labels.get(answer.strip().lower()) if isinstance(answer, str) else None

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


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
