"""The Inspect task, with its solvers and scorers: `inspect eval bioblind/release -T release=out/genage`."""

import json
from collections.abc import Mapping
from string import Template
from typing import Any

import polars as pl
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, grouped, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.tool import ToolDef, ToolError, ToolFunction, ToolInfo, ToolParams

from bioblind._core.hashing import text_hash
from bioblind._dataset import TEST
from bioblind._dataset.prompts import read_template
from bioblind._dataset.task import Reply
from bioblind._evaluation.harnesses.arithmetic import ExpressionError, calculate
from bioblind._evaluation.scoring.advisor import ADVISOR, GRADES, valid_grades
from bioblind._evaluation.scoring.calculator import CALCULATOR
from bioblind._evaluation.scoring.logs import PROVENANCE, response_of
from bioblind._evaluation.scoring.questions import (
    provenance,
    question_task,
    questions_to_ask,
    tool_schema,
)
from bioblind._evaluation.scoring.replies import parse_replies
from bioblind._io.foreign import plain
from bioblind._release.hub.opening import open_release
from bioblind._release.reader import Release

TOOL = "submit_answer"

MOST_TURNS = 20
"""Five vertices take 15, at one call each for two means and a percentage."""

_CALCULATOR_DESCRIPTION = "Evaluate arithmetic exactly. You may call this before you give your reply."

_GRADING_TOOL = "submit_grades"
_ADVISOR_PROMPT = Template(read_template(__package__, "advisor.txt"))
_GRADES_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        name: {"type": "string", "description": meaning, "enum": choices} for name, (meaning, choices) in GRADES.items()
    },
    "required": list(GRADES),
}


@task(name="release")
def release_task(
    release: str, configs: str | list[str] = "", split: str = TEST, advisor: str | None = None, tool: bool = False
) -> Task:
    """Ask a release's questions, by default in the main and the first blinded config.

    `advisor` names a model to grade the replies, and `tool` forces each reply through the dataset's tool.
    """
    opened = open_release(release)
    question_task(opened)
    listed = [config.strip() for config in (configs.split(",") if isinstance(configs, str) else configs)]
    chosen = list(dict.fromkeys(filter(None, listed))) or opened.manifest.headline_configs
    recorded = provenance(opened, chosen, split)
    return task_for(opened, questions_to_ask(opened, chosen, split), recorded, tool=tool, advisor=advisor)


def task_for(
    release: Release,
    questions: pl.DataFrame,
    recorded: Mapping[str, object],
    *,
    tool: bool,
    calculator: bool = False,
    advisor: str | None = None,
) -> Task:
    """Make a task from what `questions_to_ask` gives. The log keeps `recorded`."""
    declared = release.manifest.task
    samples = [
        Sample(row["prompt"], target=row["label"], id=row["id"], metadata={"config": row["config"]})
        for row in questions.iter_rows(named=True)
    ]
    schema = tool_schema(release) if tool else None
    recorded = {"requested_temperature": 0, **recorded, "tool_sha256": schema and _schema_hash(schema)}
    answer = answer_by_tool(schema) if schema else generate()
    if calculator:
        answer = answer_with_calculator()
        recorded[CALCULATOR] = {"most_turns": MOST_TURNS}
    scorers = [strict_label(list(declared.labels), declared.reply.answer, list(declared.reply.required))]
    if advisor:
        scorers.append(advisor_scorer(advisor))
        recorded["advisor"] = {
            "model": advisor,
            "prompt_sha256": text_hash(_ADVISOR_PROMPT.template),
            "tool_sha256": _schema_hash(_GRADES_SCHEMA),
        }
    return Task(
        samples,
        solver=answer,
        scorer=scorers,
        config=GenerateConfig(temperature=0),
        metadata={PROVENANCE: recorded},
    )


@solver
def answer_by_tool(schema: dict[str, Any]) -> Solver:
    """Force one tool call. Nothing runs it: its arguments are the reply."""
    tool = ToolInfo(name=TOOL, description="Submit the reply.", parameters=ToolParams(**schema))

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.output = await get_model().generate(state.messages, tools=[tool], tool_choice=ToolFunction(TOOL))
        state.messages.append(state.output.message)
        return state

    return solve


@scorer(metrics=[grouped(accuracy(), "config")])
def strict_label(labels: list[str], answer_key: str, required: list[str]) -> Scorer:
    """Score the label for Inspect's own display. `bioblind score` gives the same accuracy, and all the rest."""
    form = Reply(answer=answer_key, required=required)

    async def judge(state: TaskState, target: Target) -> Score:
        reply = pl.DataFrame(
            {"response": [plain(response_of(state.output))], "prediction": pl.Series([None], dtype=pl.String)}
        )
        answer, strict = parse_replies(reply, labels, form).select("answer", "strict").row(0)
        return Score(
            value=CORRECT if strict and answer == target.text else INCORRECT, answer=answer if strict else None
        )

    return judge


def _schema_hash(schema: Mapping[str, object]) -> str:
    return text_hash(json.dumps(schema, sort_keys=True))


async def _calculator(expression: str) -> str:
    try:
        return calculate(expression)
    except ExpressionError as error:
        raise ToolError(str(error)) from error


@solver
def answer_with_calculator() -> Solver:
    parameters = {"expression": "Decimal numbers, + - * / and round brackets, such as 100 * (2.5 - 2) / 2."}
    tool = ToolDef(_calculator, name=CALCULATOR, description=_CALCULATOR_DESCRIPTION, parameters=parameters).as_tool()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.tools = [tool]
        for _ in range(MOST_TURNS):
            state = await generate(state, tool_calls="single")
            if not state.output.message.tool_calls:
                return state
        state.tool_choice = "none"
        return await generate(state, tool_calls="none")

    return solve


@scorer(metrics=[mean()], name=ADVISOR)
def advisor_scorer(model: str) -> Scorer:
    """Have a second model, which sees the label, grade each reply.

    Its score is the quality of the reasoning. A reply that it fails to grade is still scored against the key.
    """
    tool = ToolInfo(name=_GRADING_TOOL, description="Submit the grades.", parameters=ToolParams(**_GRADES_SCHEMA))
    grader = get_model(model, config=GenerateConfig(temperature=0))

    async def grade(state: TaskState, target: Target) -> Score:
        prompt = _ADVISOR_PROMPT.substitute(
            question=state.input_text, label=target.text, reply=response_of(state.output)
        )
        try:
            output = await grader.generate(prompt, tools=[tool], tool_choice=ToolFunction(_GRADING_TOOL))
        except Exception as error:  # whatever a provider raises must not cost the solver its sample
            return Score(value=float("nan"), explanation=f"The advisor failed: {error}")
        calls = output.message.tool_calls or []
        grades = valid_grades(calls[0].arguments) if len(calls) == 1 else {}
        return Score(value=float(grades.get("reasoning_quality", "nan")), metadata=grades)

    return grade
