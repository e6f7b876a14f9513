"""The logs of Inspect and of lm-evaluation-harness, as tables of predictions."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from pydantic import JsonValue

from bioblind._core.errors import InputError
from bioblind._core.progress import log
from bioblind._evaluation.scoring.advisor import ADVISOR, GRADES
from bioblind._evaluation.scoring.outcomes import STOP_REASON
from bioblind._io.files import is_parquet, zip_members
from bioblind._io.foreign import PLACE, json_records, plain
from bioblind._io.text import text_blocks

if TYPE_CHECKING:
    from inspect_ai.model import ModelOutput

FILE_PATTERNS = ("*.eval", "samples_*.jsonl")
PROVENANCE = "bioblind"
"""The key under which a run records the release's digest and the hashes of its prompts and tools."""

Log = tuple[pl.DataFrame, dict[str, JsonValue]]

_INSPECT_JSON = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":')


def read_log(path: Path) -> Log | None:
    """None if the file is no harness's log."""
    members = zip_members(path)
    if "header.json" in members or "_journal/start.json" in members:
        return _inspect_log(path, "eval")
    if members or is_parquet(path):
        return None
    start = next(text_blocks(path), b"")
    if _INSPECT_JSON.match(start):
        return _inspect_log(path, "json")
    return _lm_eval_log(path) if re.match(rb'\{"doc_id":', start) else None


def response_of(output: "ModelOutput") -> str:
    """The arguments of the model's tool call, or else its text. Two calls are not one object, and so are invalid."""
    calls = output.message.tool_calls if output.choices else None
    return "\n".join(json.dumps(call.arguments, ensure_ascii=False) for call in calls) if calls else output.completion


def _inspect_log(path: Path, form: Any) -> Log:
    try:
        from inspect_ai.log import read_eval_log
    except ImportError as error:
        raise InputError(f"{path} is a log of Inspect, which is not installed. Install the extra `inspect`.") from error
    try:
        run = read_eval_log(path, resolve_attachments=True, format=form)
    except Exception as error:  # it passes on whatever its zip and JSON readers raise
        raise InputError(f"{path}: Inspect cannot read this log ({error}). Run the task again.") from error
    answered = [sample for sample in run.samples or [] if sample.error is None]
    if run.status != "success" or len(answered) < len(run.samples or []):
        log.warning("In %s, some samples failed or did not run. They count as missing.", path.name)
    rows = []
    for sample in answered:
        grades = (sample.scores[ADVISOR].metadata or {}) if ADVISOR in (sample.scores or {}) and sample.scores else None
        rows.append(
            {
                "id": str(sample.id),
                "run": str(sample.epoch),
                "response": plain(response_of(sample.output)),
                STOP_REASON: sample.output.stop_reason if sample.output.choices else None,
                PLACE: f"sample {sample.id}",
                **({} if grades is None else {ADVISOR: "asked"}),
                **{f"{ADVISOR}_{name}": plain(grades.get(name)) for name in GRADES if grades is not None},
            }
        )
    columns = dict.fromkeys((name for row in rows for name in row), pl.String)
    recorded = (run.eval.metadata or {}).get(PROVENANCE, {})
    return pl.DataFrame(rows, columns), {"harness": "inspect", "file": path.name, "model": run.eval.model, **recorded}


def _lm_eval_log(path: Path) -> Log:
    """The prediction is the likeliest label, and the confidence its share of all the labels' likelihood."""
    rows, recorded = [], {}
    for place, sample in json_records(path):
        try:
            question = sample["doc"]
            likelihoods = np.array([float(response[0]) for response in sample["filtered_resps"]])
            confidence = 1 / np.exp(likelihoods - likelihoods.max()).sum()
            rows.append((question["id"], question["labels"][likelihoods.argmax()], str(confidence), place))
            recorded = question[PROVENANCE]
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path}, {place}: expected a sample of a task that `bioblind lm-eval` wrote.") from error
    table = pl.DataFrame(rows, dict.fromkeys(["id", "prediction", "confidence", PLACE], pl.String), orient="row")
    # lm-eval names the folder of its logs after the model.
    return table, {"harness": "lm-eval", "file": path.name, "model": path.resolve().parent.name, **recorded}
