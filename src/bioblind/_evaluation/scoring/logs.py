"""The logs of Inspect, of lm-evaluation-harness and of our own, as tables of predictions, with what was sent."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from pydantic import JsonValue, TypeAdapter

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import text_hash
from bioblind._evaluation.scoring.advisor import ADVISOR, GRADES
from bioblind._evaluation.scoring.calculator import CALCULATOR, CALLS, FAILED_CALLS, arm_name
from bioblind._evaluation.scoring.questions import ONCE_PER_PROMPT, PROMPT_HASH
from bioblind._evaluation.scoring.replies import STOP_REASON
from bioblind._io.files import is_parquet, zip_members
from bioblind._io.foreign import PLACE, plain
from bioblind._io.json_tables import Placed
from bioblind._io.text import read_text, start_of

if TYPE_CHECKING:
    from inspect_ai.event import ModelEvent
    from inspect_ai.log import EvalSample
    from inspect_ai.model import ModelOutput


PROVENANCE = "bioblind"
"""The key under which a run records the release's digest and the hashes of its prompts and tools."""

REPEAT = "repeat"
"""The key under which `run` records which of its repeats a log holds."""


SHOTS = "shots"
"""The key under which a run records how many labelled examples stood before each question."""

TASK = "inspect_task"
"""The column with the id that an Inspect log shares with its retries."""

OWN_LOG = ".journal.jsonl"
"""Ends the name of our own log. Its first line describes the run, and each other holds a reply."""

LIKELIHOODS = "likelihoods"
"""The column with each label's log-likelihood, as JSON."""

SERVED = "served_models"
"""The key under which a run shows what the server called the models that replied."""

Log = tuple[pl.DataFrame, dict[str, JsonValue]]

# The object's first key with an object as its value is "eval".
_INSPECT_JSON = re.compile(rb'\s*\{(?:\s*"\w+"\s*:\s*(?:"[^"]*"|[\w.]+)\s*,){0,9}\s*"eval"\s*:\s*\{')
_RECORDED = TypeAdapter(dict[str, JsonValue])  # it refuses what is nested too deeply to write again

_SHORTEST_INSTRUCTION = 10

_NOT_SETTINGS = ("messages", "input", "contents", "system", "extra_headers")
_TOOL_CHOICES = ("tool_choice", "tool_config", "toolChoice")
_EFFORTS = ("reasoning_effort", "effort", "thinking_level", "thinkingLevel")
_THINKING_BUDGETS = ("budget_tokens", "thinking_budget", "thinkingBudget")
_FORCES_A_CALL = re.compile(r'"(?:name|required|any)"', re.IGNORECASE)


def inspect_format(path: Path) -> str | None:
    """Tell which format of Inspect's log a file has. None if it is no such log."""
    members = zip_members(path)
    if "header.json" in members or "_journal/start.json" in members:
        return "eval"
    is_text = not members and not is_parquet(path)
    return "json" if is_text and _INSPECT_JSON.match(start_of(path)) else None


def logs_in(folder: Path) -> list[Path]:
    """List a folder's logs in the order in which they were written. Inspect starts each name with the time."""
    json_logs = filter(inspect_format, folder.rglob("*.json"))
    return sorted([*folder.rglob("*.eval"), *folder.rglob("samples_*.jsonl"), *folder.rglob(f"*{OWN_LOG}"), *json_logs])


def is_lm_eval_sample(record: dict[str, Any]) -> bool:
    return "doc" in record and "filtered_resps" in record


def response_of(output: "ModelOutput") -> str:
    """Take the arguments of the model's tool call, or else its text.

    Two calls are not one object, and so are invalid.
    """
    calls = output.message.tool_calls if output.choices else None
    return "\n".join(json.dumps(call.arguments, ensure_ascii=False) for call in calls) if calls else output.completion


def read_inspect_log(path: Path, form: Any) -> Log:
    try:
        from inspect_ai.log import read_eval_log
    except ImportError as error:
        raise InputError(f"{path} is a log of Inspect, which is not installed. Install the extra `inspect`.") from error
    try:
        run = read_eval_log(path, resolve_attachments=True, format=form)
    except Exception as error:  # it passes on whatever its zip and JSON readers raise
        raise InputError(f"{path}: Inspect cannot read this log ({error}). Run the task again.") from error
    answered = [sample for sample in run.samples or [] if sample.error is None]
    recorded = (run.eval.metadata or {}).get(PROVENANCE, {})
    has_calculator = CALCULATOR in recorded
    rows = []
    for sample in answered:
        grades = (sample.scores[ADVISOR].metadata or {}) if ADVISOR in (sample.scores or {}) and sample.scores else None
        rows.append(
            {
                "id": str(sample.id),
                TASK: run.eval.task_id,
                "run": str(recorded.get(REPEAT, sample.epoch)),
                "response": plain(response_of(sample.output)),
                STOP_REASON: _stop_reason(run.eval.model, sample),
                PLACE: f"sample {sample.id}",
                **({PROMPT_HASH: text_hash(str(sample.input))} if recorded.get(ONCE_PER_PROMPT) else {}),
                **(_calculator_use(sample) if has_calculator else {}),
                **({} if grades is None else {ADVISOR: "asked"}),
                **{f"{ADVISOR}_{name}": plain(grades.get(name)) for name in GRADES if grades is not None},
            }
        )
    columns = dict.fromkeys((name for row in rows for name in row), pl.String)
    name = arm_name(run.eval.model, calculator=has_calculator)
    about: dict[str, Any] = {"harness": "inspect", "file": path.name, "model": name, "status": run.status}
    about |= _as_served(run.eval.model, answered, run.eval.created)
    return pl.DataFrame(rows, columns), {**about, **recorded, **as_sent(run.eval.model, recorded, answered)}


def _stop_reason(model: str, sample: "EvalSample") -> str | None:
    """Read why a reply ended. Inspect gives no reason for hf/ models, whose tokens show a cut, or for Model Armor."""
    if not sample.output.choices:
        return None
    event, usage = first_model_event(sample), sample.output.usage
    if model.startswith("hf/") and event and usage and usage.output_tokens >= (event.config.max_tokens or math.inf):
        return "max_tokens"
    if sample.output.stop_reason == "unknown" and event and event.call and "MODEL_ARMOR" in str(event.call.response):
        return "content_filter"
    return sample.output.stop_reason


def first_model_event(sample: "EvalSample") -> "ModelEvent | None":
    return next((event for event in sample.events if event.event == "model"), None)


def _as_served(model: str, samples: Sequence["EvalSample"], started: str) -> dict[str, Any]:
    """Read which models replied, the day of the last reply, and the tokens that were billed."""
    # A blocked prompt has no usage, and Inspect gives it the name that was asked for.
    served = (sample.output for sample in samples if sample.output.usage or sample.output.stop_reason == "stop")
    usages = [usage for sample in samples if (usage := sample.model_usage.get(model)) and usage.total_tokens]
    cached = sum((usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0) for usage in usages)
    last = max(datetime.fromisoformat(time) for time in [started, *(one.completed_at for one in samples)] if time)
    return {
        SERVED: sorted({output.model for output in served if output.model}),
        "date": last.astimezone(UTC).date().isoformat(),
        "input_tokens": cached + sum(usage.input_tokens for usage in usages) if usages else None,
        "output_tokens": sum(usage.output_tokens for usage in usages) if usages else None,
    }


def _calculator_use(sample: "EvalSample") -> dict[str, str]:
    results = [message for message in sample.messages if message.role == "tool"]
    return {CALLS: str(len(results)), FAILED_CALLS: str(sum(result.error is not None for result in results))}


def read_own_log(path: Path) -> Log:
    *whole_lines, _cut_short = read_text(path).split("\n")
    try:
        about, *replies = map(json.loads, whole_lines)
        rows = [
            {name: plain(value) for name, value in reply.items()} | {"run": str(about[REPEAT]), PLACE: f"line {line}"}
            for line, reply in enumerate(replies, start=2)
        ]
        return pl.DataFrame(rows), {"file": path.name, "model": about["model"], **_RECORDED.validate_python(about)}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: expected a log that `bioblind run` wrote ({error}). Remove it.") from error


def read_lm_eval_log(samples: Iterable[Placed], path: Path) -> Log:
    """Read lm-eval's samples as predictions.

    The prediction is the likeliest label, and the confidence its share of all the labels' likelihood.
    """
    rows, recorded, shots = [], {}, 0
    for place, sample in samples:
        try:
            question = sample["doc"]
            likelihoods = np.array([float(response[0]) for response in sample["filtered_resps"]])
            confidence = 1 / np.exp(likelihoods - likelihoods.max()).sum()
            label = question["labels"][likelihoods.argmax()]
            rows.append((plain(question["id"]), plain(label), str(confidence), place))
            shots = max(shots, _shots_before(question["prompt"], sample["arguments"]["gen_args_0"]["arg_0"]))
            recorded = _RECORDED.validate_python(question[PROVENANCE])
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}, {place}: expected a sample of a task that `bioblind lm-eval` wrote.") from error
    table = pl.DataFrame(rows, dict.fromkeys(["id", "prediction", "confidence", PLACE], pl.String), orient="row")
    # lm-eval names the folder of its logs after the model.
    about = {"harness": "lm-eval", "file": path.name, "model": path.resolve().parent.name}
    return table, {**about, **recorded, SHOTS: shots}


def _shots_before(prompt: str, sent: str) -> int:
    """Count the examples that were sent with a prompt. Its samples do not say, but each repeats the instructions."""
    lines = prompt.splitlines()
    return (
        max((sent.count(line) // prompt.count(line) for line in lines if len(line) >= _SHORTEST_INSTRUCTION), default=1)
        - 1
    )


def as_sent(model: str, recorded: Mapping[str, Any], samples: Sequence["EvalSample"]) -> dict[str, Any]:
    """Read `sent`, `temperature`, `reasoning_effort` and `tool_forced`, from a request itself.

    Without one the temperature and the tool are what the task asked for, and no effort is known to have been sent.
    """
    request = _first_request(model, samples)
    requested = recorded.get("reasoning_effort")
    if request is None:
        return {
            "temperature": recorded.get("requested_temperature"),
            "requested_reasoning_effort": requested,
            "reasoning_effort": None,
            "tool_forced": bool(recorded.get("tool_sha256")),
            "sent": None,
        }
    sent = {name: value for name, value in request.items() if name not in _NOT_SETTINGS}
    if "tools" in sent:
        sent["tools"] = bool(sent["tools"])
    choices = json.dumps(list(_settings_named(sent, _TOOL_CHOICES)))
    # Some providers take an effort as a budget of tokens, or as a switch.
    is_translated = [*_settings_named(sent, _THINKING_BUDGETS)] or "disabled" in _settings_named(sent, ["type"])
    return {
        "requested_reasoning_effort": requested,
        "reasoning_effort": next(_settings_named(sent, _EFFORTS), requested if is_translated else None),
        "temperature": next(_settings_named(sent, ["temperature"]), None),
        "tool_forced": bool(_FORCES_A_CALL.search(choices)),
        "sent": sent,
    }


def request_warnings(run: Mapping[str, Any]) -> Iterator[str]:
    if len(run.get(SERVED, [])) > 1:
        yield f"The server says that several models replied: {listing(run[SERVED])}."
    if run.get("requested_reasoning_effort") and not run["reasoning_effort"]:
        yield "The provider was sent no reasoning effort, so --reasoning-effort had no effect on this model."
    if not run.get("sent"):
        return
    if run["temperature"] is None:
        yield "The provider was sent no temperature, so this model's replies may differ from run to run."
    if run.get("tool_sha256") and not run["tool_forced"]:
        yield "The provider was not told to force the tool, so this model was free to reply in text."
    if run["tool_forced"] and run["model"].startswith("anthropic/"):
        yield "Anthropic's models do not think before a forced tool call. To let this one think, ask without the tool."


def _first_request(model: str, samples: Sequence["EvalSample"]) -> Mapping[str, Any] | None:
    """Find a request that this model was sent.

    Inspect keeps only a few. An advisor's are another model's, and the mock makes none.
    """
    if model.startswith("mockllm/"):
        return None
    return next((event.call.request for event in map(first_model_event, samples) if event and event.call), None)


def _settings_named(settings: Mapping[str, Any], names: Sequence[str]) -> Iterator[Any]:
    """Yield the settings with these names, which some providers put in a group."""
    yield from (settings[name] for name in names if settings.get(name) is not None)
    for group in settings.values():
        if isinstance(group, dict):
            yield from _settings_named(group, names)
