"""The results of OpenAI's, Anthropic's and Gemini's batch interfaces, as tables of predictions."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from bioblind._core.errors import InputError, listing
from bioblind._evaluation.scoring.replies import STOP_REASON
from bioblind._io.foreign import PLACE, plain
from bioblind._io.json_tables import Placed

Record = dict[str, Any]

_COLUMNS = ("id", PLACE, "model", "response", STOP_REASON)
_TEXT = ("text", "output_text")
_THINKING = ("thinking", "redacted_thinking", "reasoning")


class _Answer(NamedTuple):
    model: str | None
    text: str
    stop_reason: str | None


def is_batch_result(record: Record) -> bool:
    has_outcome = not {"result", "response", "error"}.isdisjoint(record)
    return has_outcome and ("custom_id" in record or ("key" in record and "id" not in record))


def read_batch(records: Iterable[Placed], path: Path) -> tuple[pl.DataFrame, list[str]]:
    """Read the replies, and a warning about the requests that failed. OpenAI puts those in a file of their own."""
    rows, failures = [], Counter[str]()
    for place, record in records:
        try:
            if cause := _failure(record):
                failures[cause] += 1
            else:
                question = record["custom_id"] if "custom_id" in record else record["key"]
                rows.append(tuple(map(plain, (question, place, *_answer(record)))))
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
            found = f"no {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"{path}, {place}: expected a batch result of OpenAI, Anthropic or Gemini, found {found!s:.200}. "
                "Give a table with the columns `id` and `response`, the model's final text."
            ) from error
    causes = listing(f"{cause:.60} ({count:,})" for cause, count in failures.most_common())
    warnings = [f"In {path.name}, {failures.total():,} requests failed, and count as missing: {causes}."]
    return pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row"), warnings if failures else []


def _failure(record: Record) -> str | None:
    if "result" in record:
        return None if record["result"]["type"] == "succeeded" else str(record["result"]["type"])
    response = record.get("response") or {}
    if error := record.get("error") or response.get("error") or (response.get("body") or {}).get("error"):
        return str(error.get("code") or error.get("message") or "error") if isinstance(error, dict) else str(error)
    status = response.get("status_code", HTTPStatus.OK)
    return None if status == HTTPStatus.OK else f"status {status}"


def _answer(record: Record) -> _Answer:
    if "result" in record:
        return _of_anthropic(record["result"]["message"])
    if "body" not in record["response"]:
        return _of_gemini(record["response"])
    body = record["response"]["body"]
    return _of_chat(body) if "choices" in body else _of_responses(body)


def _of_chat(body: Record) -> _Answer:
    choice = _only(body["choices"])
    message = {"content": choice["text"]} if "text" in choice else choice["message"]
    if message.get("refusal"):
        return _Answer(body.get("model"), message["refusal"], "refusal")
    calls = [call["function"]["arguments"] for call in message.get("tool_calls") or []]
    content = message.get("content") or ""
    text = content if isinstance(content, str) else _text_of(content)
    return _Answer(body.get("model"), "\n".join(calls) or text, choice.get("finish_reason"))


def _of_responses(body: Record) -> _Answer:
    items = _of_known_types(body["output"], ["message", "function_call", *_THINKING])
    calls = [item["arguments"] for item in items if item["type"] == "function_call"]
    messages = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
    parts = [part for message in messages for part in message["content"]]
    if refusals := [part["refusal"] for part in parts if part["type"] == "refusal"]:
        return _Answer(body.get("model"), refusals[0], "refusal")
    stop_reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    return _Answer(body.get("model"), "\n".join(calls) or _text_of(parts), stop_reason)


def _of_anthropic(message: Record) -> _Answer:
    calls = [json.dumps(block["input"]) for block in message["content"] if block["type"] == "tool_use"]
    return _Answer(message.get("model"), "\n".join(calls) or _text_of(message["content"]), message.get("stop_reason"))


def _of_gemini(response: Record) -> _Answer:
    model = response.get("modelVersion")
    if (response.get("promptFeedback") or {}).get("blockReason"):
        return _Answer(model, "", "refusal")
    candidate = _only(response["candidates"])
    parts = [part for part in (candidate.get("content") or {}).get("parts") or [] if not part.get("thought")]
    calls = [json.dumps(part["functionCall"]["args"]) for part in parts if "functionCall" in part]
    return _Answer(model, "\n".join(calls) or "".join(part["text"] for part in parts), candidate.get("finishReason"))


def _text_of(chunks: Sequence[Record]) -> str:
    known = _of_known_types(chunks, [*_TEXT, *_THINKING])
    return "".join(chunk["text"] for chunk in known if chunk["type"] in _TEXT)


def _of_known_types(parts: Sequence[Record], types: Collection[str]) -> Sequence[Record]:
    """Refuse a part that may hold the answer in a way that we cannot read, or the model would take the blame."""
    if unknown := [part["type"] for part in parts if part["type"] not in types]:
        raise ValueError(f"a part of the type {unknown[0]!r}")
    return parts


def _only(replies: Sequence[Record]) -> Record:
    if len(replies) != 1:
        raise ValueError(f"{len(replies)} replies to one request")
    return replies[0]
