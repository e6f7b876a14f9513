"""The results of OpenAI's, Anthropic's and Gemini's batch interfaces, and their replies, as predictions."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from pydantic.alias_generators import to_camel

from bioblind._core.errors import InputError, listing
from bioblind._evaluation.scoring.replies import STOP_REASON
from bioblind._io.foreign import PLACE, plain
from bioblind._io.json_tables import Placed

Record = dict[str, Any]

_COLUMNS = ("id", PLACE, "model", "response", STOP_REASON)
_TEXT = ("text", "output_text")
_THINKING = ("thinking", "redacted_thinking", "reasoning")
_WITHOUT_AN_ANSWER = (*_THINKING, "current_time_reminder", "reasoning_deadline", "configuration_update")
# The errors that Inspect counts as replies.
_BLOCKS = ("invalid_prompt", "content_policy_violation", "content_filter", "bio_policy", "cyber_policy")
_TOO_LONG = "context_length_exceeded"

SHAPE_ERRORS = (LookupError, TypeError, AttributeError, ValueError, RecursionError)
"""What reading a provider's object raises, if it has an unknown shape."""


class _Answer(NamedTuple):
    model: str | None
    text: str
    stop_reason: str | None


def is_batch_result(record: Record) -> bool:
    has_outcome = not {"result", "response", "error"}.isdisjoint(record)
    return has_outcome and ("custom_id" in record or ("key" in record and "id" not in record))


def describe_fault(error: Exception) -> str:
    return f"no {error}" if isinstance(error, KeyError) else f"{error!s:.200}"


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
        except SHAPE_ERRORS as error:
            raise InputError(
                f"{path}, {place}: expected a batch result of OpenAI, Anthropic or Gemini, "
                f"found {describe_fault(error)}. "
                "Give a table with the columns `id` and `response`, the model's final text."
            ) from error
    causes = listing(f"{cause:.60} ({count:,})" for cause, count in failures.most_common())
    warnings = [f"In {path.name}, {failures.total():,} requests failed, and count as missing: {causes}."]
    return pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row"), warnings if failures else []


def _failure(record: Record) -> str | None:
    if "result" in record:
        return None if record["result"]["type"] == "succeeded" else str(record["result"]["type"])
    if error := _error_in(record):
        return None if _of_error(error) else str(error.get("code") or error.get("message") or "error")
    status = (record.get("response") or {}).get("status_code", HTTPStatus.OK)
    return None if status == HTTPStatus.OK else f"status {status}"


def _error_in(record: Record) -> Record:
    response = record.get("response") or {}
    error = record.get("error") or response.get("error") or (response.get("body") or {}).get("error") or {}
    return error if isinstance(error, dict) else {"message": error}


def _of_error(error: Record) -> _Answer | None:
    """Read a prompt that was blocked or too long as the model's reply. Any other error is none."""
    message, kind = str(error.get("message") or ""), error.get("type")
    if error.get("code") == _TOO_LONG:
        return _Answer(None, message, "model_length")
    if error.get("code") in _BLOCKS or kind in _BLOCKS or (kind == "invalid_request_error" and "blocked" in message):
        return _Answer(None, message, "content_filter")
    return None


def _answer(record: Record) -> _Answer:
    if "result" in record:
        return _of_message(record["result"]["message"])
    return _of_error(_error_in(record)) or unwrap(record["response"])


def unwrap(reply: Any) -> _Answer:
    """Read a provider's whole reply, one message, or a list of content chunks. Raises one of `SHAPE_ERRORS`."""
    match reply:
        case {"error": dict(error)} if stopped := _of_error(error):
            return stopped
        case {"body": body}:
            return unwrap(body)
        case {"choices": _}:
            return _of_chat(reply)
        case {"candidates": _} | {"promptFeedback": _} | {"prompt_feedback": _}:
            return _of_gemini(reply)
        case {"role": "model", "parts": _}:
            return _of_gemini({"candidates": [{"content": reply}]})
        case {"role": "assistant", "content": _} | {"role": "assistant", "tool_calls": _}:
            return _of_message(reply)
        case {"message": {"role": "assistant"} as message}:
            return _of_message({"stop_reason": reply.get("finish_reason") or reply.get("done_reason"), **message})
        case [*_, {"type": "message" | "function_call"}]:
            return _of_responses({"output": reply})
        case [*_, {"role": _}]:
            return unwrap(_only([message for message in reply if message["role"] == "assistant"]))
        case [{"type": _}, *_]:
            return _of_message({"content": reply})
        case [_, *_]:
            return _of_gemini({"candidates": [{"content": {"parts": reply}}]})
        case {"type": _}:
            return _of_message({"content": [reply]})
    return _of_responses(reply)


def _of_chat(body: Record) -> _Answer:
    choice = _only(body["choices"])
    message = {"content": choice["text"]} if "text" in choice else choice["message"]
    return _of_message({**message, "model": body.get("model"), "stop_reason": choice.get("finish_reason")})


def _of_message(message: Record) -> _Answer:
    """Read a message as OpenAI or Anthropic writes it."""
    if message.get("refusal"):
        return _Answer(message.get("model"), message["refusal"], "refusal")
    content = message.get("content") or []
    chunks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    calls = [call["function"]["arguments"] for call in message.get("tool_calls") or []]
    calls += [json.dumps(chunk["input"]) for chunk in chunks if chunk["type"] == "tool_use"]
    return _Answer(message.get("model"), "\n".join(calls) or _text_of(chunks), message.get("stop_reason"))


def _of_responses(body: Record) -> _Answer:
    items = _of_known_types(body["output"], ["message", "function_call", *_WITHOUT_AN_ANSWER])
    calls = [item["arguments"] for item in items if item["type"] == "function_call"]
    messages = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
    parts = [part for message in messages for part in message["content"]]
    if refusals := [part["refusal"] for part in parts if part["type"] == "refusal"]:
        return _Answer(body.get("model"), refusals[0], "refusal")
    stop_reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    return _Answer(body.get("model"), "\n".join(calls) or _text_of(parts), stop_reason)


def _of_gemini(response: Record) -> _Answer:
    """Read Gemini's reply, whose keys are in camel case from its server and in snake case from its Python client."""
    model = _field(response, "model_version")
    if _field(_field(response, "prompt_feedback") or {}, "block_reason"):
        return _Answer(model, "", "refusal")
    candidate = _only(response["candidates"])
    parts = [part for part in (candidate.get("content") or {}).get("parts") or [] if not part.get("thought")]
    calls = [json.dumps(call["args"]) for part in parts if (call := _field(part, "function_call"))]
    text = "\n".join(calls) or "".join(part["text"] for part in parts)
    return _Answer(model, text, _field(candidate, "finish_reason"))


def _field(record: Record, name: str) -> Any:
    return record.get(name) or record.get(to_camel(name))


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
