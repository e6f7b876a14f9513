"""What a log says was sent, where a provider drops or changes a setting."""

import json

import pytest

import bioblind
from tests.servers.chat import Chat, calls_to


class ToolChat(Chat):
    has_tools = True

    def message_for(self, asked):
        self.asked = asked
        return calls_to("submit_answer", {"answer": "unclear"})


@pytest.fixture
def asked(built, tmp_path, monkeypatch):
    """Ask a model through the tool. Gives its scores and the request that arrived."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect"))
    server = ToolChat({})

    def ask(model, **arguments):
        options = {"configs": ["main"], "items": 1, "tool": True, "base_url": server.url, "model_args": arguments}
        return bioblind.run(built("genage"), model, tmp_path / "run", **options).models[model], server.asked

    yield ask
    server.stop()


def warns(scores, text):
    return any(text in warning for warning in scores.warnings)


@pytest.mark.parametrize(("model", "temperature"), [("openai/gpt-4o", 0), ("openai/o3", None)])
def test_the_temperature_is_the_one_that_arrived(asked, model, temperature):
    scores, request = asked(model, api_key="none", responses_api=False)
    assert scores.runs[0]["temperature"] == request.get("temperature") == temperature
    assert (scores.runs[0]["requested_temperature"], scores.runs[0]["tool_forced"]) == (0, True)
    assert warns(scores, "no temperature") == (temperature is None)
    assert not warns(scores, "tool")


@pytest.mark.parametrize(
    ("choice", "is_forced"),
    [
        ({"tool_choice": {"type": "tool", "name": "submit_answer"}}, True),
        ({"tool_choice": {"type": "auto"}}, False),
        ({}, False),
    ],
)
def test_a_tool_that_was_not_forced_or_that_stops_thinking_is_named(built, asked, tmp_path, choice, is_forced):
    """The three requests that Inspect's Anthropic provider can make of a forced call, put into a JSON log."""
    from inspect_ai.log import read_eval_log, write_eval_log

    asked("openai-api/local/model")
    log = read_eval_log(next(tmp_path.rglob("*.eval")), resolve_attachments=True)
    log.eval.model = "anthropic/claude"
    event = next(event for event in log.samples[0].events if event.event == "model")
    event.call.request = {"model": "claude", "messages": [], "tools": [{"name": "submit_answer"}], **choice}
    write_eval_log(log, tmp_path / "log.json", format="json")
    assert "temperature" not in json.loads((tmp_path / "log.json").read_text())["eval"]["metadata"]["bioblind"]
    scores = bioblind.score(built("genage"), tmp_path / "log.json")
    assert (scores.runs[0]["temperature"], scores.runs[0]["tool_forced"]) == (None, is_forced)
    assert (warns(scores, "do not think"), warns(scores, "not told to force")) == (is_forced, not is_forced)


@pytest.mark.parametrize(("given", "samples"), [({}, False), ({"do_sample": True}, True)])
def test_a_local_model_does_not_sample_unless_told_to(built, tmp_path, monkeypatch, given, samples):
    def get_model(_name, **arguments):
        raise RuntimeError(f"do_sample={arguments['do_sample']}")

    monkeypatch.setattr("bioblind._evaluation.harnesses.inspect_backend.get_model", get_model)
    with pytest.raises(bioblind.InputError, match=f"do_sample={samples}"):
        bioblind.run(built("genage"), "hf/any/model", tmp_path, model_args=given)
