"""Having Inspect ask one model a list of questions. Its clients, retries and scheduling do the work."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from itertools import count
from pathlib import Path

import polars as pl
from inspect_ai import eval as evaluate
from inspect_ai.log import EvalLog, RecoveryNotAvailable, read_eval_log, recover_eval_log, write_eval_log
from inspect_ai.model import Model, ModelOutput, ModelUsage, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from rich.text import Text

from bioblind._core.errors import InputError
from bioblind._evaluation.harnesses.in_process import report_progress
from bioblind._evaluation.harnesses.inspect_tasks import task_for
from bioblind._evaluation.harnesses.settings import Settings, service_of
from bioblind._evaluation.scoring.logs import read_inspect_log
from bioblind._evaluation.scoring.questions import PROMPT_HASH
from bioblind._io.rendering import one_line
from bioblind._release.reader import Release

_MOST_RETRIES = 8
_MOST_FAILED_SAMPLES = 10
_COLOURED_TRACEBACK = re.compile(r'"traceback_ansi":"(?:[^"\\]|\\.)*"')


def answered_in(folder: Path, settings: Settings, *, recover: bool) -> set[str]:
    """Collect the hashes of the prompts that the folder's logs have replies to.

    `recover` first adds what a killed run had not yet written.
    """
    answered: set[str] = set()
    for path in sorted(folder.glob("*.eval")):
        if recover and read_eval_log(path, header_only=True).status == "started":
            with suppress(RecoveryNotAvailable):
                recover_eval_log(str(path), overwrite=True)
            _hide_secrets(str(path), settings)
        rows, _ = read_inspect_log(path, "eval")
        answered.update(rows.get_column(PROMPT_HASH, default=pl.Series()))
    return answered


def ask(
    model: str,
    settings: Settings,
    release: Release,
    questions: pl.DataFrame,
    recorded: Mapping[str, object],
    folder: Path,
) -> None:
    task = task_for(release, questions, recorded, tool=settings.tool, calculator=settings.calculator)
    with redirect_stdout(sys.stderr):  # stdout is for the result alone
        (outcome,) = evaluate(
            task,
            _client(model, settings),
            solver=[task.solver, _counted(model, questions.height)],
            log_dir=str(folder),
            log_format="eval",
            display="none",
            fail_on_error=min(_MOST_FAILED_SAMPLES, questions.height),
            max_retries=_MOST_RETRIES,
            max_tokens=settings.max_tokens,
            temperature=settings.temperature,
            reasoning_effort=settings.reasoning_effort,
            system_message=settings.system,
            max_connections=settings.max_connections,
            ctl_server=False,
        )
    _hide_secrets(outcome.location, settings)
    if outcome.status == "cancelled":
        raise KeyboardInterrupt
    if outcome.status != "success":
        flag = "--tool" if settings.tool else "--calculator" if settings.calculator else None
        advice = f" It may not accept tools: leave out {flag}." if flag else ""
        raise InputError(f"{model} failed: {_cause(outcome, settings)}{advice}")


def _hide_secrets(location: str, settings: Settings) -> None:
    """Write a log again if it holds a key."""
    written = read_eval_log(location).model_dump_json()
    if (hidden := settings.hide_secrets(written)) != written:
        plain = _COLOURED_TRACEBACK.sub('"traceback_ansi":""', hidden)  # colour codes may cut a key into pieces
        write_eval_log(EvalLog.model_validate_json(plain), location)


def _client(model: str, settings: Settings) -> Model:
    provider = model.partition("/")[0]
    arguments = dict(settings.model_args)
    if provider == "hf":
        arguments.setdefault("do_sample", settings.temperature > 0)  # it refuses to sample at a temperature of 0
    if provider == "mockllm":
        arguments.setdefault("custom_outputs", mock_output)
    if provider == "openai-api":
        # Most local servers need no key, but the client insists on one.
        arguments.setdefault("api_key", os.environ.get(f"{service_of(model)}_API_KEY", "none"))
    try:
        return get_model(model, base_url=settings.base_url, memoize=False, **arguments)
    except Exception as error:  # each provider has errors of its own for a missing key, package or model
        cause = settings.hide_secrets(Text.from_markup(str(error)).plain)
        raise InputError(f"{model} cannot be used: {one_line(cause)}") from None


@solver
def _counted(model: str, total: int) -> Solver:
    replies = count(1)

    async def report(state: TaskState, generate: Generate) -> TaskState:
        report_progress(model, next(replies), total)
        return state

    return report


def _cause(outcome: EvalLog, settings: Settings) -> str:
    """Extract the provider's message, before which Inspect puts the whole request."""
    message = one_line(settings.hide_secrets(outcome.error.message) if outcome.error else outcome.status)
    return message if len(message) <= 400 else f"...{message[-400:]}"


def mock_output(*_request: object) -> ModelOutput:
    """Reply for Inspect's mock model, which would otherwise download a tokenizer to count tokens."""
    output = ModelOutput.from_content("mockllm", "Default output from mockllm/model")
    output.usage = ModelUsage()
    return output
