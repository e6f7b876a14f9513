"""Reading predictions: tables, the logs of a harness, or the results of OpenAI's and Anthropic's batch interfaces."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import JsonValue

from bioblind._core.errors import InputError, listing
from bioblind._evaluation.scoring import logs
from bioblind._evaluation.scoring.replies import STOP_REASON
from bioblind._io.files import named_after_files
from bioblind._io.foreign import PLACE, is_json, json_records, plain, read_file
from bioblind._io.tables.cells import as_numbers, is_marked_missing
from bioblind._io.tables.layout import Layout

MODEL, FILE = "model", "file_of_predictions"

_ALWAYS = ("id", "run", "prediction", "response", STOP_REASON, MODEL)

_BATCH_COLUMNS = ("id", PLACE, "model", "response", STOP_REASON)

Answer = tuple[str | None, str, str | None]
"""The model, its text and why it stopped."""


@dataclass(frozen=True)
class Predictions:
    rows: pl.DataFrame
    """`id`, `run`, `prediction`, `response`, `STOP_REASON`, `MODEL`, `FILE`, `PLACE` and any details."""
    runs: list[dict[str, JsonValue]] = field(default_factory=list)
    """What each log records of its run."""
    warnings: list[str] = field(default_factory=list)
    retired: pl.DataFrame | None = None
    """The rows that were left out, because only an earlier release has their questions."""


def read_predictions(paths: Sequence[Path], details: Sequence[str]) -> Predictions:
    if not paths:
        raise InputError("Name at least one file of predictions.")
    files = [file for given in paths for file in _files(given)]
    read = [_read(file, details) for file in files]
    tables = [
        one.rows.with_columns((f"{file}, " + pl.col(PLACE)).alias(PLACE), pl.lit(str(file)).alias(FILE))
        for file, one in zip(files, read, strict=True)
        if one.rows.height
    ]
    warnings = [text for one in read for text in one.warnings]
    if not tables:
        raise InputError(" ".join([f"{listing(paths)}: expected predictions, found none.", *warnings]))
    rows = pl.concat([pl.DataFrame(schema=dict.fromkeys(_ALWAYS, pl.String)), *tables], how="diagonal")
    rows = rows.with_columns(pl.col("run").fill_null("").str.replace(r"[.,]0$", ""))
    if logs.TASK in rows:
        # A retry's log repeats the samples that had succeeded.
        rows = rows.filter(pl.col(logs.TASK).is_null() | pl.struct(logs.TASK, "id", "run").is_last_distinct())
    return Predictions(rows, [run for one in read for run in one.runs], warnings)


def by_model(read: Predictions) -> dict[str, Predictions]:
    """Divide predictions by model. Those that name none are called after their file."""
    files = [Path(name) for name in read.rows.filter(pl.col(MODEL).is_null())[FILE].unique()]
    called = pl.col(FILE).replace({str(file): name for name, file in named_after_files(files).items()})
    named = pl.coalesce(MODEL, called)
    return {
        str(name): Predictions(
            rows,
            [run for run in read.runs if run[MODEL] == name],
            _warnings_on(rows, read),
            None if read.retired is None else read.retired.filter(named == name),
        )
        for (name,), rows in read.rows.with_columns(named).partition_by(MODEL, as_dict=True).items()
    }


def _warnings_on(rows: pl.DataFrame, read: Predictions) -> list[str]:
    """Keep the warnings that are not on other models' files. A file of failures alone names no model."""
    others = {Path(name).name for name in set(read.rows[FILE].unique()) - set(rows[FILE].unique())}
    others -= {Path(name).name for name in rows[FILE].unique()}
    return [warning for warning in read.warnings if not any(f" {file}," in warning for file in others)]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (found := logs.logs_in(path)):
        raise InputError(
            f"{path}: expected Inspect's logs or lm-eval's samples_*.jsonl in this folder, found none. "
            "Name the files, or run lm-eval with --log_samples."
        )
    return found


def _read(path: Path, details: Sequence[str]) -> Predictions:
    try:
        return _read_by_kind(path, details)
    except RecursionError as error:  # Python parses a few more levels than it can write again
        raise InputError(f"{path}: a value is nested hundreds of levels deep. Give each reply as text.") from error


def _read_by_kind(path: Path, details: Sequence[str]) -> Predictions:
    if form := logs.inspect_format(path):
        return _of_log(*logs.read_inspect_log(path, form))
    first: dict[str, Any] = next(json_records(path), ("", {}))[1] if is_json(path) else {}
    if logs.is_lm_eval_sample(first):
        return _of_log(*logs.read_lm_eval_log(path))
    if is_batch_result(first):
        rows, warnings = read_batch(path)
        return Predictions(rows, warnings=warnings)
    return Predictions(_table(path, details))


def _of_log(rows: pl.DataFrame, run: dict[str, JsonValue]) -> Predictions:
    return Predictions(rows.with_columns(pl.lit(str(run[MODEL])).alias(MODEL)), [run])


def _table(path: Path, details: Sequence[str]) -> pl.DataFrame:
    optional = {name: [name] for name in (*_ALWAYS[1:], "confidence", *details)}
    optional[STOP_REASON] = [STOP_REASON, "finish_reason"]
    advice = "Each prediction needs the `id` of its question, not the `item_id`."
    rows = read_file(path, Layout("predictions", {"id": ["id"]}, optional, advice))
    if rows.is_empty():
        raise InputError(f"{path}: expected predictions, found none.")
    if "prediction" not in rows and "response" not in rows:
        raise InputError(f"{path}: expected a column `prediction` (a label) or `response` (raw text), found neither.")
    if "prediction" in rows and "response" in rows:
        both = rows.drop_nulls(["prediction", "response"])
        if both.height:
            raise InputError(
                f"{path}, {both[PLACE][0]}: found both a prediction and a response. Keep one of the columns."
            )
    if "confidence" in rows:
        stated = rows.filter(~is_marked_missing(pl.col("confidence")))
        faulty = stated.filter(~as_numbers(stated["confidence"]).is_between(0, 1).fill_null(False))
        if faulty.height:
            place, value = faulty[PLACE, "confidence"].row(0)
            raise InputError(f"{path}, {place}: found the confidence {value!r}, expected a number from 0 to 1.")
    return rows


def is_batch_result(record: dict[str, Any]) -> bool:
    return "custom_id" in record and not {"result", "response", "error"}.isdisjoint(record)


def read_batch(path: Path) -> tuple[pl.DataFrame, list[str]]:
    """Read the replies, and a warning about the requests that failed. OpenAI puts those in a file of their own."""
    rows, failures = [], Counter[str]()
    for place, record in json_records(path):
        try:
            outcome = _anthropic(record["result"]) if "result" in record else _openai(record)
            if isinstance(outcome, str):
                failures[outcome] += 1
            else:
                rows.append(tuple(map(plain, (record["custom_id"], place, *outcome))))
        except (LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}, {place}: expected a batch result of OpenAI or Anthropic ({error!r}).") from error
    causes = listing(f"{cause:.60} ({count:,})" for cause, count in failures.most_common())
    warnings = [f"In {path.name}, {failures.total():,} requests failed, and count as missing: {causes}."]
    return pl.DataFrame(rows, dict.fromkeys(_BATCH_COLUMNS, pl.String), orient="row"), warnings if failures else []


def _openai(record: dict[str, Any]) -> Answer | str:
    """Read OpenAI's answer, or the cause of the failure."""
    response = record.get("response") or {}
    body = response.get("body") or {}
    if error := record.get("error") or body.get("error"):
        return str(error.get("code") or error.get("message") or "error") if isinstance(error, dict) else str(error)
    if (status := response.get("status_code", HTTPStatus.OK)) != HTTPStatus.OK:
        return f"status {status}"
    if "choices" not in body:  # the Responses interface
        parts = [part for item in body["output"] if item["type"] == "message" for part in item["content"]]
        stop = "refusal" if any(part["type"] == "refusal" for part in parts) else None
        stop = stop or (body.get("incomplete_details") or {}).get("reason") or body.get("status")
        return body.get("model"), "".join(part.get("text", "") for part in parts), stop
    choice = body["choices"][0]
    message = choice["message"]
    if message.get("refusal"):
        return body.get("model"), message["refusal"], "refusal"
    calls = [call["function"]["arguments"] for call in message.get("tool_calls") or []]
    return body.get("model"), "\n".join(calls) or message.get("content") or "", choice.get("finish_reason")


def _anthropic(result: dict[str, Any]) -> Answer | str:
    if result["type"] != "succeeded":
        return str(result["type"])
    message = result["message"]
    calls = [json.dumps(block["input"]) for block in message["content"] if block["type"] == "tool_use"]
    text = "".join(block["text"] for block in message["content"] if block["type"] == "text")
    return message.get("model"), "\n".join(calls) or text, message.get("stop_reason")
