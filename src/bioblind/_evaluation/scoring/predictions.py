"""Reading predictions: a table, or the logs of a harness."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from pydantic import JsonValue

from bioblind._core.errors import InputError
from bioblind._evaluation.scoring import logs
from bioblind._evaluation.scoring.outcomes import STOP_REASON
from bioblind._io.foreign import PLACE, read_file
from bioblind._io.tables import Layout
from bioblind._io.tables.cells import as_numbers

_ALWAYS = ("id", "run", "prediction", "response", STOP_REASON)


@dataclass(frozen=True)
class Predictions:
    rows: pl.DataFrame
    """`id`, `run`, `prediction`, `response` and `PLACE`, and the optional columns that were found."""
    runs: list[dict[str, JsonValue]] = field(default_factory=list)
    """What each log records of its run."""


def read_predictions(paths: Sequence[Path], details: Sequence[str]) -> Predictions:
    tables, runs = [], []
    for path in [file for given in paths for file in _files(given)]:
        if log := logs.read_log(path):
            rows, run = log
            runs.append(run)
        else:
            rows = _table(path, details)
        if rows.is_empty():
            raise InputError(f"{path}: expected predictions, found none.")
        tables.append(rows.with_columns((f"{path}, " + pl.col(PLACE)).alias(PLACE)))
    rows = pl.concat([pl.DataFrame(schema=dict.fromkeys(_ALWAYS, pl.String)), *tables], how="diagonal")
    return Predictions(rows.with_columns(pl.col("run").fill_null("").str.replace(r"[.,]0$", "")), runs)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(file for pattern in logs.FILE_PATTERNS for file in path.rglob(pattern))
    if not found:
        raise InputError(
            f"{path}: expected Inspect's .eval logs or lm-eval's samples_*.jsonl in this folder, found none. "
            "Name the files, or run lm-eval with --log_samples."
        )
    return found


def _table(path: Path, details: Sequence[str]) -> pl.DataFrame:
    optional = {name: [name] for name in (*_ALWAYS[1:], "confidence", *details)}
    optional[STOP_REASON] = [STOP_REASON, "finish_reason"]
    advice = "Each prediction needs the `id` of its question, not the `item_id`."
    rows = read_file(path, Layout("predictions", {"id": ["id"]}, optional, advice, has_line_breaks=True))
    if rows.height and "prediction" not in rows and "response" not in rows:
        raise InputError(f"{path}: expected a column `prediction` (a label) or `response` (raw text), found neither.")
    if "prediction" in rows and "response" in rows:
        both = rows.drop_nulls(["prediction", "response"])
        if both.height:
            raise InputError(
                f"{path}, {both[PLACE][0]}: found both a prediction and a response. Keep one of the columns."
            )
    if "confidence" in rows:
        stated = rows.drop_nulls("confidence")
        faulty = stated.filter(~as_numbers(stated["confidence"]).is_between(0, 1).fill_null(False))
        if faulty.height:
            place, value = faulty[PLACE, "confidence"].row(0)
            raise InputError(f"{path}, {place}: found the confidence {value!r}, expected a number from 0 to 1.")
    return rows
