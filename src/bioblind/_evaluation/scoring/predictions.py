"""Reading predictions: tables and frames, the logs of a harness, or the results of a batch."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

import polars as pl
from pydantic import JsonValue

from bioblind._core.errors import InputError, listing
from bioblind._dataset.task import Reply
from bioblind._evaluation.scoring import logs
from bioblind._evaluation.scoring.batches import SHAPE_ERRORS, describe_fault, is_batch_result, read_batch, unwrap
from bioblind._evaluation.scoring.questions import MODEL
from bioblind._evaluation.scoring.replies import EXPLANATION, STOP_REASON
from bioblind._io.files import is_parquet, named_after_files
from bioblind._io.foreign import PLACE, as_cell, plain, read_file, read_json
from bioblind._io.in_memory import Frame, TableArgument, path_or_frame
from bioblind._io.json_tables import is_json, json_records
from bioblind._io.lists import structure_in
from bioblind._io.parquet import read_parquet
from bioblind._io.tables.cells import as_numbers, is_marked_missing
from bioblind._io.tables.layout import Layout

FILE = "file_of_predictions"

_ALWAYS = ("id", "run", "prediction", "response", STOP_REASON, MODEL)

_BLOCKED = "blocked_in_a_batch"

_CHUNK_OR_MESSAGE = r"""^\[?\s*\{\s*["'](?:type|role|choices|candidates|parts)["']\s*:"""
_OF_A_PROVIDER = {"choices", "candidates", "role", "body", "object"}
_MAY_BE_WRAPPED = (
    r"""(?s)^[\[{].*["'](?:type|role|choices|candidates|parts|text|error|block_?[rR]eason|output)["']\s*:"""
)

PredictionsArgument: TypeAlias = "TableArgument | Sequence[TableArgument] | Mapping[str, TableArgument]"


class _Origin(NamedTuple):
    place: Path | Frame
    model: str | None = None


@dataclass(frozen=True)
class Predictions:
    rows: pl.DataFrame
    """`id`, `run`, `prediction`, `response`, `STOP_REASON`, `MODEL`, `FILE`, `PLACE` and any details."""
    runs: list[dict[str, JsonValue]] = field(default_factory=list)
    """What each log records of its run."""
    warnings: list[str] = field(default_factory=list)
    retired: pl.DataFrame | None = None
    """The rows that were left out, because only an earlier release has their questions."""


def _origins_of(given: PredictionsArgument) -> list[_Origin]:
    """List the files and frames of an argument, each with the name of its model if a mapping gives one."""
    if isinstance(given, Mapping) and type(given).__name__ != "DatasetDict":
        return [_Origin(path_or_frame(table, str(name)), str(name)) for name, table in given.items()]
    if isinstance(given, list | tuple):
        return [_Origin(path_or_frame(table, f"predictions {at}")) for at, table in enumerate(given, start=1)]
    return [_Origin(path_or_frame(given, "predictions"))]


def read_predictions(given: PredictionsArgument, form: Reply) -> Predictions:
    origins = _origins_of(given)
    if not origins:
        raise InputError("Name at least one file of predictions.")
    read = [(table, _read(table, form, origin.model)) for origin in origins for table in _tables(origin.place)]
    tables = [
        one.rows.with_columns((f"{table}, " + pl.col(PLACE)).alias(PLACE), pl.lit(str(table)).alias(FILE))
        for table, one in read
        if one.rows.height
    ]
    warnings = [text for _, one in read for text in one.warnings]
    if not tables:
        places = listing(origin.place for origin in origins)
        raise InputError(" ".join([f"{places}: expected predictions, found none.", *warnings]))
    rows = pl.concat([pl.DataFrame(schema=dict.fromkeys(_ALWAYS, pl.String)), *tables], how="diagonal")
    rows = rows.with_columns(pl.col("run").fill_null("").str.replace(r"[.,]0$", ""))
    if logs.TASK in rows:
        # A retry's log repeats the samples that had succeeded.
        rows = rows.filter(pl.col(logs.TASK).is_null() | pl.struct(logs.TASK, "id", "run").is_last_distinct())
    if _BLOCKED in rows:
        rows = _assign_blocked(rows)
    return Predictions(rows, [run for _, one in read for run in one.runs], warnings)


def _assign_blocked(rows: pl.DataFrame) -> pl.DataFrame:
    """Give a batch's blocked prompts, which name no model, to the only model of their file or else of all files."""
    named = pl.col(MODEL).drop_nulls()
    only = pl.when(named.n_unique() == 1).then(named.first())
    rows = rows.with_columns(pl.coalesce(MODEL, pl.when(_BLOCKED).then(pl.coalesce(only.over(FILE), only))))
    unassigned = rows.filter(_BLOCKED, pl.col(MODEL).is_null())
    if unassigned.height and rows[MODEL].count():
        raise InputError(
            f"{unassigned[PLACE][0]}: a blocked prompt counts as a refusal, but this one does not say of which model. "
            "Join each model's file of errors to its file of replies."
        )
    return rows.drop(_BLOCKED)


def name_models(read: Predictions) -> Predictions:
    """Call the predictions that name no model after their file."""
    files = [Path(name) for name in read.rows.filter(pl.col(MODEL).is_null())[FILE].unique()]
    called = pl.col(FILE).replace({str(file): name for name, file in named_after_files(files).items()})
    named = pl.coalesce(MODEL, called)
    retired = None if read.retired is None else read.retired.with_columns(named)
    return replace(read, rows=read.rows.with_columns(named), retired=retired)


def by_model(read: Predictions, names: Iterable[str]) -> dict[str, Predictions]:
    """Divide predictions among the models that `name_models` gave them."""
    own_rows = read.rows.partition_by(MODEL, as_dict=True)
    return {
        name: Predictions(
            rows := own_rows.get((name,), read.rows.clear()),
            [run for run in read.runs if run[MODEL] == name],
            _warnings_on(rows, read) if read.warnings else [],
            None if read.retired is None else read.retired.filter(pl.col(MODEL) == name),
        )
        for name in names
    }


def _warnings_on(rows: pl.DataFrame, read: Predictions) -> list[str]:
    """Keep the warnings that are not on other models' files. A file of failures alone names no model."""
    others = {Path(name).name for name in set(read.rows[FILE].unique()) - set(rows[FILE].unique())}
    others -= {Path(name).name for name in rows[FILE].unique()}
    return [warning for warning in read.warnings if not any(f" {file}," in warning for file in others)]


def _tables(path: Path | Frame) -> Sequence[Path | Frame]:
    if isinstance(path, Frame) or not path.is_dir():
        return [path]
    if not (found := logs.logs_in(path)):
        raise InputError(
            f"{path}: expected Inspect's logs or lm-eval's samples_*.jsonl in this folder, found none. "
            "Name the files, or run lm-eval with --log_samples."
        )
    return found


def _read(path: Path | Frame, form: Reply, model: str | None) -> Predictions:
    try:
        read = _read_by_kind(path, form)
    except RecursionError as error:  # Python parses a few more levels than it can write again
        raise InputError(f"{path}: a value is nested hundreds of levels deep. Give each reply as text.") from error
    if model is None:
        return read
    runs = [run | {MODEL: model} for run in read.runs]
    return replace(read, rows=read.rows.with_columns(pl.lit(model).alias(MODEL)), runs=runs)


def _read_by_kind(path: Path | Frame, form: Reply) -> Predictions:
    if isinstance(path, Frame):
        path = _encode_chunks(path)
        return _of_table(read_file(path, _layout(form)), path, form)
    if is_parquet(path):
        return _read_by_kind(Frame(read_parquet(path), str(path)), form)
    if path.name.endswith(logs.OWN_LOG):
        return _of_log(*logs.read_own_log(path))
    if log_format := logs.inspect_format(path):
        return _of_log(*logs.read_inspect_log(path, log_format))
    if not is_json(path):
        return _of_table(read_file(path, _layout(form)), path, form)
    rest = json_records(path)
    first = list(islice(rest, 1))
    records = chain(first, rest)
    if any(logs.is_lm_eval_sample(record) for _, record in first):
        return _of_log(*logs.read_lm_eval_log(records, path))
    if any(is_batch_result(record) for _, record in first):
        rows, warnings = read_batch(records, path)
        return Predictions(rows.with_columns(pl.col(MODEL).is_null().alias(_BLOCKED)), warnings=warnings)
    return _of_table(read_json(records, path, _layout(form)), path, form)


def _encode_chunks(frame: Frame) -> Frame:
    """Write each list of structs as JSON, since polars cannot cast one to text."""
    lists = (column for column in frame.rows if column.dtype == pl.List(pl.Struct))
    texts = (pl.Series(column.name, map(as_cell, column.to_list()), pl.String) for column in lists)
    return Frame(frame.rows.with_columns(texts), frame.name)


def _of_log(rows: pl.DataFrame, run: dict[str, JsonValue]) -> Predictions:
    return Predictions(rows.with_columns(pl.lit(str(run[MODEL])).alias(MODEL)), [run])


def _layout(form: Reply) -> Layout:
    optional = {name: [name] for name in (*_ALWAYS[1:], "confidence", *form.details)}
    optional[STOP_REASON] = [STOP_REASON, "finish_reason"]
    optional |= {name: list(EXPLANATION) for name in form.details if name in EXPLANATION}
    advice = "Each prediction needs the `id` of its question, not the `item_id`."
    return Layout("predictions", {"id": ["id"]}, optional, advice)


def _of_table(rows: pl.DataFrame, path: Path | Frame, form: Reply) -> Predictions:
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
    if "response" in rows:
        rows = _unwrap_responses(rows, form, path)
        _require_text(rows.drop_nulls("response"), form, path)
    if "confidence" in rows:
        stated = rows.filter(~is_marked_missing(pl.col("confidence")))
        faulty = stated.filter(~as_numbers(stated["confidence"]).is_between(0, 1).fill_null(False))
        if faulty.height:
            place, value = faulty[PLACE, "confidence"].row(0)
            raise InputError(f"{path}, {place}: found the confidence {value!r}, expected a number from 0 to 1.")
    return Predictions(rows)


def _unwrap_responses(rows: pl.DataFrame, form: Reply, origin: Path | Frame) -> pl.DataFrame:
    """Replace each response that is a provider's object by its final text, and take its stop reason."""
    # Searching every ordinary reply would be slow.
    our_keys = "|".join(map(re.escape, [form.answer, *EXPLANATION]))
    is_ordinary = pl.col("response").str.contains(rf'^\{{\s*"(?:{our_keys})"')
    unusual = rows.select("response").with_row_index().filter(~is_ordinary)
    suspects = unusual.filter(pl.col("response").str.contains(_MAY_BE_WRAPPED))["index"].to_list()
    suspects = [at for at in suspects if not _has_answer(structure_in(rows["response"][at]), form)]
    if not suspects:
        return rows
    nested = read_file(origin, replace(_layout(form), keeps_structure=True))
    texts = rows["response"].to_list()
    stops: list[str | None] = [None] * rows.height
    for at in suspects:
        reply = structure_in(nested["response"][at])
        try:
            _, texts[at], stops[at] = map(plain, unwrap(reply))
        except SHAPE_ERRORS as error:
            fields = reply if isinstance(reply, dict) else {}
            is_a_providers = _OF_A_PROVIDER & fields.keys() or isinstance(fields.get("error"), dict)
            if is_a_providers or re.match(_CHUNK_OR_MESSAGE, texts[at]):
                raise InputError(
                    f"{origin}, {rows[PLACE][at]}: expected a model's text, or a reply of OpenAI, Anthropic or Gemini, "
                    f"found {describe_fault(error)}. Take the final text out of the response."
                ) from error
    stated = rows.get_column(STOP_REASON, default=pl.Series([None] * rows.height, dtype=pl.String))
    return rows.with_columns(
        pl.Series("response", texts, pl.String), stated.fill_null(pl.Series(stops, dtype=pl.String)).alias(STOP_REASON)
    )


def _has_answer(parsed: object, form: Reply) -> bool:
    return isinstance(parsed, dict) and form.answer in (str(key).lower() for key in parsed)


def _require_text(rows: pl.DataFrame, form: Reply, origin: Path | Frame) -> None:
    """Refuse responses that are all objects of an unknown shape. Scoring them as invalid would blame the model."""
    parsed = map(structure_in, rows["response"])
    if rows.height and all(isinstance(one, list | dict) and not _has_answer(one, form) for one in parsed):
        place, response = rows[PLACE, "response"].row(0)
        raise InputError(
            f"{origin}, {place}: expected a model's text or an object with the key {form.answer!r} as the response, "
            f"found {response!r:.80}. {rows.height:,} rows have this shape. Take the final text out of them."
        )
