"""A reply that is nested about as deep as Python can recurse is scored, or refused by name."""

import json
import sys

import polars as pl
import pytest

import bioblind
from bioblind._dataset.task import Reply as Form
from bioblind._evaluation.scoring.predictions import read_predictions
from tests.servers.chat import Chat
from tests.support import cli, keyed

REPLY = '{"answer": "unclear", "confidence": DEEP, "mechanism": DEEP}'
RECORDS = {
    "response": '{"id": "q", "response": DEEP}',
    "row": '{"id": "q", "response": "unclear"}\n[DEEP]',
    "openai": '{"custom_id": "q", "response": {"body": {"choices": [{"message": {"content": DEEP}}]}}}',
    "anthropic": '{"custom_id": "q", "result": {"type": "succeeded", "message": '
    '{"content": [{"type": "tool_use", "input": DEEP}]}}}',
    "label": '{"doc": {"id": "q", "labels": [DEEP], "bioblind": {}}, "filtered_resps": [[0]]}',
    "lm-eval": '{"doc": {"id": "q", "labels": ["a"], "bioblind": {"split": DEEP}}, "filtered_resps": [[0]]}',
}


def nested(text, depth):
    return text.replace("DEEP", "[" * depth + "1" + "]" * depth)


def depths():
    """Which of them fail depends on how deep the stack already is."""
    return range(sys.getrecursionlimit() - 150, sys.getrecursionlimit() + 10)


@pytest.mark.parametrize("kind", RECORDS)
def test_a_deep_record_is_read_or_its_file_is_named(tmp_path, kind):
    file, refusals = tmp_path / "deep.jsonl", []
    for depth in depths():
        file.write_text(nested(RECORDS[kind], depth))
        try:
            assert read_predictions([file], Form()).rows["id"].to_list() == ["q"]
        except bioblind.InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(message.startswith(str(file)) for message in refusals)


@pytest.mark.parametrize("command", ["score", "compare"])
def test_deep_text_is_scored_and_shown_on_the_page(built, tmp_path, command):
    question = keyed(built("genage"), "main")["id"][0]
    replies = [{"id": question, "run": depth, "response": nested(REPLY, depth)} for depth in depths()]
    pl.DataFrame(replies).write_ndjson(tmp_path / "deep.jsonl")
    assert cli(command, built("genage"), tmp_path / "deep.jsonl", "--out", tmp_path / "out").exit_code == 0
    assert "[" * 800 in next(tmp_path.glob("out/scores*.html")).read_text()


class DeepChat(Chat):
    has_tools = True

    def message_for(self, asked):
        reply = nested(REPLY, depths()[20 * self.finished.total() % len(depths())])
        if "tools" not in asked:
            return {"content": reply}, "stop"
        function = {"name": asked["tools"][0]["function"]["name"], "arguments": reply}
        return {"tool_calls": [{"id": "call", "type": "function", "function": function}]}, "tool_calls"


@pytest.mark.parametrize("arm", [[], ["--tool"], ["--calculator", "--items", 1]])
@pytest.mark.slow
def test_a_deep_reply_costs_a_run_nothing(built, tmp_path, monkeypatch, arm):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect"))
    server = DeepChat({})
    options = ["--model", "openai-api/local/deep", "--base-url", server.url, "--config", "main", "--items", 8, *arm]
    result = cli("run", built("genage"), *options, "--out", tmp_path / "run", "--json")
    server.stop()
    (scores,) = json.loads(result.stdout)["models"].values()
    assert (scores["configs"]["main"]["missing"], scores["configs"]["main"]["accuracy"]) == (0, 0)


@pytest.mark.parametrize("depth", [150, 500, 1000])
def test_a_json_log_with_a_deep_tool_call_is_scored_or_named(built, tmp_path, monkeypatch, depth):
    from inspect_ai.log import read_eval_log, write_eval_log

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect"))
    bioblind.run(built("genage"), "mockllm/model", tmp_path / "run", configs=["main"], items=1)
    file = tmp_path / "log.json"
    write_eval_log(read_eval_log(next(tmp_path.rglob("*.eval"))), file, format="json")
    log = json.loads(file.read_text())
    call = {"id": "call", "function": "submit_answer", "arguments": "ARGUMENTS"}
    log["samples"][0]["output"]["choices"][0]["message"]["tool_calls"] = [call]
    file.write_text(json.dumps(log).replace('"ARGUMENTS"', nested(REPLY, depth)))
    result = cli("score", built("genage"), file, "--out", tmp_path / "out")
    assert result.exit_code == 0 or (result.exit_code == 2 and "log.json" in result.stderr)
