"""A second model, which sees the label and grades the solver's reply."""

from string import Template
from typing import Any

from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolFunction, ToolInfo, ToolParams

from bioblind._dataset.prompts import read_template
from bioblind._evaluation.scoring.advisor import ADVISOR, GRADES, valid_grades
from bioblind._evaluation.scoring.logs import response_of

TOOL = "submit_grades"
PROMPT = Template(read_template(__package__, "advisor.txt"))
SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        name: {"type": "string", "description": meaning, "enum": choices} for name, (meaning, choices) in GRADES.items()
    },
    "required": list(GRADES),
}


@scorer(metrics=[mean()], name=ADVISOR)
def advisor(model: str) -> Scorer:
    """Its score is the quality of the reasoning. A reply that it fails to grade is still scored against the key."""
    tool = ToolInfo(name=TOOL, description="Submit the grades.", parameters=ToolParams(**SCHEMA))
    grader = get_model(model, config=GenerateConfig(temperature=0))

    async def grade(state: TaskState, target: Target) -> Score:
        prompt = PROMPT.substitute(question=state.input_text, label=target.text, reply=response_of(state.output))
        try:
            output = await grader.generate(prompt, tools=[tool], tool_choice=ToolFunction(TOOL))
        except Exception as error:  # whatever a provider raises must not cost the solver its sample
            return Score(value=float("nan"), explanation=f"The advisor failed: {error}")
        calls = output.message.tool_calls or []
        grades = valid_grades(calls[0].arguments) if len(calls) == 1 else {}
        return Score(value=float(grades.get("reasoning_quality", "nan")), metadata=grades)

    return grade
