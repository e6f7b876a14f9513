"""Having Inspect ask one model a list of questions. Its clients, retries and scheduling do the work."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NoReturn

import polars as pl
from inspect_ai import eval as evaluate
from inspect_ai.log import (
    EvalLog,
    EvalSample,
    RecoveryNotAvailable,
    read_eval_log,
    read_eval_log_sample_summaries,
    recover_eval_log,
    write_eval_log,
)
from inspect_ai.model import Model, ModelOutput, ModelUsage, get_model, get_model_info
from inspect_ai.solver import Generate, Solver, TaskState, solver
from rich.text import Text

from bioblind._core.errors import InputError, listing
from bioblind._evaluation.harnesses.in_process import report_progress
from bioblind._evaluation.harnesses.inspect_tasks import task_for
from bioblind._evaluation.harnesses.settings import Settings, service_of
from bioblind._evaluation.scoring.logs import first_model_event, read_inspect_log
from bioblind._evaluation.scoring.questions import PROMPT_HASH
from bioblind._io.rendering import one_line
from bioblind._release.reader import Release

_MOST_RETRIES = 8
_MOST_FAILED_SAMPLES = 10
_FIRST_REPLIES = 10
_ERROR_CODE = re.compile(r'"code": "(\w+)"')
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
    earlier_logs = set(folder.glob("*.eval"))
    is_resumed = any(not one.error for path in earlier_logs for one in read_eval_log_sample_summaries(path))
    # The first prompts are on different items, so that one item which a model refuses cannot stop the run.
    first = (
        [] if is_resumed else questions.filter(pl.col("item_id").is_first_distinct())["id"][:_FIRST_REPLIES].to_list()
    )
    questions = questions.sort(~pl.col("id").is_in(first), maintain_order=True)
    task = task_for(release, questions, recorded, tool=settings.tool, calculator=settings.calculator)
    refusals = _Refusals(set(first))
    try:
        with redirect_stdout(sys.stderr), _restore_environment():  # stdout is for the result alone
            client = _client(model, settings)
            outcomes = evaluate(
                task,
                client,
                solver=[task.solver, _counted(model, questions.height), _stop_if_refused(refusals.add)],
                log_dir=str(folder),
                log_format="eval",
                display="none",
                fail_on_error=min(_MOST_FAILED_SAMPLES, questions.height),
                max_retries=_MOST_RETRIES,
                max_tokens=_output_limit(model, client, settings),
                temperature=settings.temperature,
                reasoning_effort=settings.reasoning_effort,
                system_message=settings.system,
                max_connections=settings.max_connections,
                ctl_server=False,
            )
    finally:
        for path in set(folder.glob("*.eval")) - earlier_logs:
            _hide_secrets(str(path), settings)
    if not outcomes or outcomes[0].status == "cancelled":  # Inspect swallows Ctrl-C
        raise KeyboardInterrupt
    (outcome,) = outcomes
    if refusals.are_all:
        _fail_as_refused(model, Path(outcome.location))
    if outcome.status != "success":
        flag = "--tool" if settings.tool else "--calculator" if settings.calculator else None
        advice = f" It may not accept tools: leave out {flag}." if flag else ""
        raise InputError(f"{model} failed: {_cause(outcome, settings)}{advice}")


@contextmanager
def _restore_environment() -> Iterator[None]:
    """Undo Inspect's loading of a .env file, which could send the next model to an endpoint that is not recorded."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def _output_limit(model: str, client: Model, settings: Settings) -> int | None:
    """Keep our default limit within what the model is known to allow."""
    limit = settings.output_limit(model)
    if limit is None or settings.max_tokens or not (known := get_model_info(client)):
        return limit
    return min(limit, known.output_tokens or limit, (known.context_length or 2 * limit) // 2)


@dataclass
class _Refusals:
    """Whether the provider has refused the first prompts, and answered none."""

    awaited: set[str]
    only_refusals: bool = True
    are_all: bool = False

    def add(self, state: TaskState) -> bool:
        self.only_refusals &= bool(state.output.choices) and state.output.stop_reason == "content_filter"
        is_last = self.awaited == {state.sample_id}
        self.awaited.discard(str(state.sample_id))
        self.are_all = self.only_refusals and (self.are_all or is_last)
        return self.are_all


@solver
def _stop_if_refused(are_all_refused: Callable[[TaskState], bool]) -> Solver:
    async def check(state: TaskState, generate: Generate) -> TaskState:
        if are_all_refused(state):
            raise RuntimeError("The first replies were all refused.")  # Inspect stops after a few errors
        return state

    return check


def _fail_as_refused(model: str, path: Path) -> NoReturn:
    """Give the provider's reasons, and rename the log so that its refusals are neither scored nor reused."""
    samples = read_eval_log(path, resolve_attachments=True).samples or []
    reasons = sorted({_refusal_category(sample) for sample in samples if sample.output.choices})
    path.rename(f"{path}.refused")
    raise InputError(
        f"{model} refused all of its first prompts, so no more were sent. The provider's category: "
        f"{listing(filter(None, reasons), 3) or 'none given'}. Choose another model, or ask the provider for access."
    )


def _refusal_category(sample: EvalSample) -> str:
    """Find a refusal's category, or else the code of its error, or else its explanation."""
    details, event = sample.output.choices[0].stop_details, first_model_event(sample)
    if details and details.category:
        return details.category
    if event and event.call and (code := _ERROR_CODE.search(json.dumps(event.call.response))):
        return code[1]
    return one_line(details.explanation or details.type or "")[:200] if details else ""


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
        arguments.setdefault("do_sample", bool(settings.temperature))  # it refuses to sample at a temperature of 0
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
