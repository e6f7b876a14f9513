"""The logs of Inspect, of lm-evaluation-harness and of our own, as tables of predictions, with what was sent."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from pydantic import JsonValue, TypeAdapter

from bioblind._core.errors import InputError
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

Log = tuple[pl.DataFrame, dict[str, JsonValue]]

# The object's first key with an object as its value is "eval".
_INSPECT_JSON = re.compile(rb'\s*\{(?:\s*"\w+"\s*:\s*(?:"[^"]*"|[\w.]+)\s*,){0,9}\s*"eval"\s*:\s*\{')
_RECORDED = TypeAdapter(dict[str, JsonValue])  # it refuses what is nested too deeply to write again

_SHORTEST_INSTRUCTION = 10

_NOT_SETTINGS = ("messages", "input", "contents", "system", "extra_headers")
_TOOL_CHOICES = ("tool_choice", "tool_config", "toolChoice")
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
                STOP_REASON: sample.output.stop_reason if sample.output.choices else None,
                PLACE: f"sample {sample.id}",
                **({PROMPT_HASH: text_hash(str(sample.input))} if recorded.get(ONCE_PER_PROMPT) else {}),
                **(_calculator_use(sample) if has_calculator else {}),
                **({} if grades is None else {ADVISOR: "asked"}),
                **{f"{ADVISOR}_{name}": plain(grades.get(name)) for name in GRADES if grades is not None},
            }
        )
    columns = dict.fromkeys((name for row in rows for name in row), pl.String)
    name = arm_name(run.eval.model, calculator=has_calculator)
    about = {"harness": "inspect", "file": path.name, "model": name, "status": run.status}
    return pl.DataFrame(rows, columns), {**about, **recorded, **as_sent(run.eval.model, recorded, answered)}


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
    """Read `sent`, `temperature` and `tool_forced`, from a request itself.

    Without one they are what the task asked for.
    """
    request = _first_request(model, samples)
    if request is None:
        temperature = recorded.get("requested_temperature")
        return {"temperature": temperature, "tool_forced": bool(recorded.get("tool_sha256")), "sent": None}
    sent = {name: value for name, value in request.items() if name not in _NOT_SETTINGS}
    if "tools" in sent:
        sent["tools"] = bool(sent["tools"])
    choices = json.dumps(list(_settings_named(sent, _TOOL_CHOICES)))
    return {
        "temperature": next(_settings_named(sent, ["temperature"]), None),
        "tool_forced": bool(_FORCES_A_CALL.search(choices)),
        "sent": sent,
    }


def request_warnings(run: Mapping[str, Any]) -> Iterator[str]:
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
    first_events = (next((event for event in sample.events if event.event == "model"), None) for sample in samples)
    return next((event.call.request for event in first_events if event and event.call), None)


def _settings_named(settings: Mapping[str, Any], names: Sequence[str]) -> Iterator[Any]:
    """Yield the settings with these names, which some providers put in a group."""
    groups = [settings, *(value for value in settings.values() if isinstance(value, dict))]
    return (group[name] for group in groups for name in names if group.get(name) is not None)
